/* SPDX-License-Identifier: GPL-2.0 */
/* Taking items from the device. But for the first, these need the shard's lock. */
#ifndef HSQ_SOURCE_H
#define HSQ_SOURCE_H

#include "shard.h"

void hsq_source_init(struct hsq_shard *shard);
u32 hsq_fetch(struct hsq_shard *shard);
u32 hsq_poll(struct hsq_shard *shard);
void hsq_hold(struct hsq_shard *shard);

#endif /* HSQ_SOURCE_H */
