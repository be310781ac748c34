/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HSQ_WAITS_H
#define HSQ_WAITS_H

#include "shard.h"

void hsq_wake_waiters(struct hsq_shard *shard);
int hsq_drain(struct halfsync_queue *queue, int state);

#endif /* HSQ_WAITS_H */
