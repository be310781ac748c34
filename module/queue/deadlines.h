/* SPDX-License-Identifier: GPL-2.0 */
/* Items that must start by a certain time. */
#ifndef HSQ_DEADLINES_H
#define HSQ_DEADLINES_H

#include "shard.h"

void hsq_deadlines_init(struct hsq_shard *shard);
void hsq_deadline_add(struct hsq_shard *shard, struct halfsync_item *item);
struct halfsync_item *hsq_expire(struct hsq_shard *shard, u32 most);

static inline u64 hsq_deadline_clock(const struct halfsync_queue_config *config)
{
	return config->clock ? config->clock(config->data) : ktime_get_ns();
}

#endif /* HSQ_DEADLINES_H */
