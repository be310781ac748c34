// SPDX-License-Identifier: GPL-2.0
/* Handing an item back when its deadline passes, wherever in the backlog it waits. */
#include <halfsync_compat.h>

#include "deadlines.h"

#define DEADLINE_MODE	HRTIMER_MODE_ABS_PINNED_HARD
/* Items that expire close together share an interrupt. */
#define SLACK_NS	(50 * NSEC_PER_USEC)

static struct halfsync_item *item_of(const struct rb_node *node)
{
	return rb_entry_safe(node, struct halfsync_item, out_of_order);
}

static bool is_earlier(struct rb_node *a, const struct rb_node *b)
{
	return item_of(a)->deadline_ns < item_of(b)->deadline_ns;
}

/* Most items start in time, so the timer is left to fire in vain rather than moved later. */
static noinline void arm(struct hsq_shard *shard, u64 deadline_ns)
{
	struct hsq_deadlines *deadlines = &shard->deadlines;
	u64 when_ns = min_t(u64, max(deadline_ns, ktime_get_ns()), KTIME_MAX - SLACK_NS) + SLACK_NS;

	if (shard->queue->config.clock || (deadlines->armed_ns && deadlines->armed_ns <= when_ns))
		return;
	deadlines->armed_ns = when_ns;
	hrtimer_start(&deadlines->timer, deadlines->armed_ns, DEADLINE_MODE);
}

void hsq_deadline_add(struct hsq_shard *shard, struct halfsync_item *item)
{
	struct hsq_deadlines *deadlines = &shard->deadlines;
	struct list_head *list = &deadlines->in_order;

	item->is_in_order = list_empty(list) || item->deadline_ns >=
			    list_last_entry(list, struct halfsync_item, in_order)->deadline_ns;
	if (likely(item->is_in_order))
		hsq_link(&item->in_order, list);
	else
		rb_add_cached(&item->out_of_order, &deadlines->out_of_order, is_earlier);
	if (unlikely(!deadlines->armed_ns || item->deadline_ns < deadlines->armed_ns - SLACK_NS))
		arm(shard, item->deadline_ns);
}

static struct halfsync_item *earliest(struct hsq_deadlines *deadlines)
{
	struct halfsync_item *a = item_of(rb_first_cached(&deadlines->out_of_order));
	struct halfsync_item *b;

	b = list_first_entry_or_null(&deadlines->in_order, struct halfsync_item, in_order);
	return !b || (a && a->deadline_ns < b->deadline_ns) ? a : b;
}

/* Drops at most @most overdue items. Returns the next to expire, if any. */
struct halfsync_item *hsq_expire(struct hsq_shard *shard, u32 most)
{
	const struct halfsync_queue_config *config = &shard->queue->config;
	u64 now_ns = hsq_deadline_clock(config);
	struct halfsync_item *item;

	lockdep_assert_held(&shard->lock);
	while ((item = earliest(&shard->deadlines)) && item->deadline_ns < now_ns && most--) {
		hsq_take_back(shard, item);
		shard->stats.expired++;
		config->ops.drop(config->data, item, -ETIMEDOUT);
	}
	return item;
}

static enum hrtimer_restart deadline_passed(struct hrtimer *timer)
{
	struct hsq_shard *shard = container_of(timer, struct hsq_shard, deadlines.timer);
	unsigned long flags = hsq_lock(shard);
	struct halfsync_item *next = hsq_expire(shard, HALFSYNC_MAX_FETCH);

	shard->deadlines.armed_ns = 0;
	if (next)
		arm(shard, next->deadline_ns);
	hsq_unlock(shard, flags);
	return HRTIMER_NORESTART;
}

void hsq_deadlines_init(struct hsq_shard *shard)
{
	INIT_LIST_HEAD(&shard->deadlines.in_order);
	hrtimer_setup(&shard->deadlines.timer, deadline_passed, CLOCK_MONOTONIC, DEADLINE_MODE);
}
