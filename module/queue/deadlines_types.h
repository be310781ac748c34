/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HSQ_DEADLINES_TYPES_H
#define HSQ_DEADLINES_TYPES_H

#include <halfsync.h>
#include <linux/hrtimer.h>
#include <linux/rbtree.h>

/**
 * struct hsq_deadlines - a shard's waiting items that have one, under its lock
 * @in_order: those whose deadline was the latest so far, as most are; earliest first
 * @out_of_order: the others
 * @armed_ns: when @timer will fire, or 0
 * @timer: drops those that are overdue
 */
struct hsq_deadlines {
	struct list_head in_order;
	struct rb_root_cached out_of_order;
	u64 armed_ns;
	struct hrtimer timer;
};

static inline void hsq_deadline_remove(struct hsq_deadlines *deadlines, struct halfsync_item *item)
{
	if (likely(item->is_in_order))
		__list_del(item->in_order.prev, item->in_order.next);
	else
		rb_erase_cached(&item->out_of_order, &deadlines->out_of_order);
}

#endif /* HSQ_DEADLINES_TYPES_H */
