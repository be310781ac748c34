// SPDX-License-Identifier: GPL-2.0
/* Handing an item back when its deadline passes, wherever in the backlog it waits. */
#include <halfsync_compat.h>
#include <linux/rbtree.h>

#include "admit.h"

#define DEADLINE_MODE	HRTIMER_MODE_ABS_PINNED_HARD
/* Items that expire close together share an interrupt. */
#define SLACK_NS	(50 * NSEC_PER_USEC)

static struct halfsync_item *item_of(const struct rb_node *node)
{
	return rb_entry_safe(node, struct halfsync_item, by_deadline);
}

static bool is_earlier(struct rb_node *a, const struct rb_node *b)
{
	return item_of(a)->deadline_ns < item_of(b)->deadline_ns;
}

u64 hsq_deadline_clock(const struct hsq_shard *shard)
{
	const struct halfsync_queue_config *config = &shard->queue->config;

	return config->clock ? config->clock(config->data) : ktime_get_ns();
}

/* Most items start in time, so the timer is left to fire in vain rather than moved later. */
static void arm(struct hsq_shard *shard, u64 deadline_ns)
{
	struct hsq_deadlines *deadlines = &shard->deadlines;

	deadline_ns = min_t(u64, deadline_ns, KTIME_MAX - SLACK_NS);
	if (shard->queue->config.clock ||
	    (deadlines->armed_ns && deadlines->armed_ns <= deadline_ns + SLACK_NS))
		return;
	deadlines->armed_ns = max(deadline_ns, ktime_get_ns()) + SLACK_NS;
	hrtimer_start(&deadlines->timer, deadlines->armed_ns, DEADLINE_MODE);
}

void hsq_deadline_add(struct hsq_shard *shard, struct halfsync_item *item)
{
	struct hsq_deadlines *deadlines = &shard->deadlines;
	struct rb_node *node = &item->by_deadline, *last = deadlines->last;

	/* Deadlines mostly come in order, and then need no search. */
	if (last && !is_earlier(node, last)) {
		rb_link_node(node, last, &last->rb_right);
		rb_insert_color_cached(node, &deadlines->tree, false);
		deadlines->last = node;
	} else {
		rb_add_cached(node, &deadlines->tree, is_earlier);
		deadlines->last = last ?: node;
		arm(shard, item->deadline_ns);
	}
}

void hsq_deadline_remove(struct hsq_shard *shard, struct halfsync_item *item)
{
	struct hsq_deadlines *deadlines = &shard->deadlines;

	if (deadlines->last == &item->by_deadline)
		deadlines->last = rb_prev(deadlines->last);
	rb_erase_cached(&item->by_deadline, &deadlines->tree);
}

/* Drops at most @most overdue items. Returns the next to expire, if any. */
struct halfsync_item *hsq_expire(struct hsq_shard *shard, u32 most)
{
	const struct halfsync_queue_config *config = &shard->queue->config;
	u64 now_ns = hsq_deadline_clock(shard);
	struct halfsync_item *item;

	lockdep_assert_held(&shard->lock);
	while ((item = item_of(rb_first_cached(&shard->deadlines.tree))) &&
	       item->deadline_ns < now_ns && most--) {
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
	hrtimer_setup(&shard->deadlines.timer, deadline_passed, CLOCK_MONOTONIC, DEADLINE_MODE);
}
