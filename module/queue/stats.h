/* SPDX-License-Identifier: GPL-2.0 */
/* What a queue shows of itself. */
#ifndef HSQ_STATS_H
#define HSQ_STATS_H

#include "shard.h"

void hsq_note_wait(struct hsq_waits *waits, s64 ns);
void hsq_debugfs_add(struct halfsync_queue *queue);
void hsq_debugfs_remove(struct halfsync_queue *queue);

#endif /* HSQ_STATS_H */
