/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HSQ_DEADLINES_H
#define HSQ_DEADLINES_H

#include <halfsync.h>
#include <linux/hrtimer.h>

/**
 * struct hsq_deadlines - a shard's waiting items that have one, under its lock
 * @tree: ordered by deadline
 * @last: its last node
 * @armed_ns: when @timer will fire, or 0
 * @timer: drops those that are overdue
 */
struct hsq_deadlines {
	struct rb_root_cached tree;
	struct rb_node *last;
	u64 armed_ns;
	struct hrtimer timer;
};

void hsq_deadlines_init(struct hsq_shard *shard);
u64 hsq_deadline_clock(const struct hsq_shard *shard);
void hsq_deadline_add(struct hsq_shard *shard, struct halfsync_item *item);
void hsq_deadline_remove(struct hsq_shard *shard, struct halfsync_item *item);
struct halfsync_item *hsq_expire(struct hsq_shard *shard, u32 most);

#endif /* HSQ_DEADLINES_H */
