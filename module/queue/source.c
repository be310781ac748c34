// SPDX-License-Identifier: GPL-2.0
/* Taking items from the device: for an interrupt, for a poll, and after a hold. */
#include <halfsync_compat.h>

#include "admit.h"
#include "source.h"

#define HOLD_MODE	HRTIMER_MODE_REL_PINNED_HARD

/* Admits a fetched item, or hands it back and returns false. */
static __always_inline bool admit_or_drop(struct hsq_shard *shard, struct halfsync_item *item)
{
	const struct halfsync_queue_config *config = &shard->queue->config;
	int why = 0;

	/* With no way to hand a bad item back, running it is better than losing it. */
	if (!config->ops.drop &&
	    WARN_ON_ONCE(item->tenant >= config->tenants || item->deadline_ns)) {
		item->tenant = 0;
		item->deadline_ns = 0;
	}
	/* If the policy pushes back, the budget was a promise of room. */
	if (item->tenant >= config->tenants)
		why = -EINVAL;
	else if (!shard->queue->pushes_back && hsq_make_room(shard, item->tenant))
		why = -EBUSY;
	if (why)
		config->ops.drop(config->data, item, why);
	else
		hsq_admit(shard, item);
	return !why;
}

/* Returns how many items it handed back. */
static u32 admit_or_drop_all(struct hsq_shard *shard, struct halfsync_batch *batch)
{
	u32 dropped = 0;

	while (batch->count)
		dropped += !admit_or_drop(shard, hsq_batch_pop(batch));
	return dropped;
}

/* A plain item has no key, urgency, tenant or deadline. */
static __always_inline bool is_plain(const struct llist_node *node)
{
	const struct halfsync_item *item = container_of(node, struct halfsync_item, node);

	return !item->flags && !item->tenant && !item->deadline_ns;
}

/*
 * The wait of one item in HSQ_TIME_EVERY is measured. That item is among the @count that
 * were just linked, ending with @last, so note when it came.
 */
static noinline void time_one(struct hsq_shard *shard, struct list_head *last, u32 count)
{
	u32 behind = count - shard->waits.until_timed;
	struct halfsync_item *item;

	shard->waits.until_timed = HSQ_TIME_EVERY - behind;
	while (behind--)
		last = last->prev;
	item = list_entry(last, struct halfsync_item, link);
	item->role = HSQ_WAITING;
	item->held = NULL;
	item->admitted_ns = local_clock();
}

/*
 * Links items from the front of @batch to the end of the backlog, for as long as they are
 * plain. Those need none of admit_or_drop()'s checks, and most items are plain.
 */
static __always_inline void admit_plain(struct hsq_shard *shard, struct halfsync_batch *batch)
{
	u32 count, most = batch->count;
	struct hsq_backlog *backlog = &shard->backlog;
	struct list_head *last = backlog->ready[0].prev;
	struct llist_node *node = batch->first;
	u32 epoch = shard->epoch;

	for (count = 0; count < most; count++, node = node->next) {
		struct halfsync_item *item = container_of(node, struct halfsync_item, node);

		if (unlikely(!is_plain(node)))
			break;
		item->role = HSQ_PLAIN;
		item->epoch = epoch;
		WRITE_ONCE(item->shard, shard);
		item->link.prev = last;
		last->next = &item->link;
		last = &item->link;
	}
	last->next = &backlog->ready[0];
	backlog->ready[0].prev = last;
	WRITE_ONCE(backlog->nonempty, backlog->nonempty | BIT(0));
	backlog->waiting += count;
	if (unlikely(count >= shard->waits.until_timed))
		time_one(shard, last, count);
	else
		shard->waits.until_timed -= count;
	batch->first = node;
	batch->count -= count;
}

/* Moves what fits from the device to the backlog. Returns how many items it got. */
u32 hsq_fetch(struct hsq_shard *shard)
{
	const struct halfsync_queue *queue = shard->queue;
	const struct halfsync_queue_config *config = &queue->config;
	struct halfsync_batch batch = {};
	u32 budget = HALFSYNC_MAX_FETCH, count, admitted;

	lockdep_assert_held(&shard->lock);
	if (unlikely(shard->source.closed || !config->ops.fetch))
		return 0;
	if (queue->pushes_back)
		budget = clamp_t(int, config->depth - hsq_used(shard), 0, budget);
	if (budget)
		config->ops.fetch(config->data, shard->index, &batch, budget);
	count = batch.count;
	WRITE_ONCE(shard->source.unread, count == budget);
	if (!count)
		return 0;

	shard->source.fetched = true;
	shard->source.moderation.events += count;
	admitted = count;
	if (likely(queue->pushes_back && !shard->backlog.by_tenants && is_plain(batch.first)))
		admit_plain(shard, &batch);
	if (unlikely(batch.count))
		admitted -= admit_or_drop_all(shard, &batch);
	hsq_note_admitted(shard, admitted);
	return count;
}

/* A fetch that no interrupt asked for. */
u32 hsq_poll(struct hsq_shard *shard)
{
	shard->stats.polls++;
	return hsq_fetch(shard);
}

bool halfsync_poll(struct halfsync_queue *queue, u32 index)
{
	struct hsq_shard *shard = &queue->shards[index];
	unsigned long flags = hsq_lock(shard);
	bool more;

	hsq_poll(shard);
	hsq_wake_and_mask(shard);
	more = shard->source.unread;
	raw_spin_unlock_irqrestore(&shard->lock, flags);
	return more;
}

/*
 * The last running worker has found the device empty, and is about to stop. Keeps the
 * line masked for a while, if moderation is on and pays.
 */
void hsq_hold(struct hsq_shard *shard)
{
	struct hsq_source *source = &shard->source;
	/* A timer can be late by its resolution, which is a jiffy with highres=off. */
	s64 hold_ns = (s64)source->moderation.bound_ns - hrtimer_resolution;

	lockdep_assert_held(&shard->lock);
	if (hold_ns <= 0 || source->holding || source->closed || source->unread ||
	    shard->backlog.nonempty || atomic_read(&shard->pool.running))
		return;
	source->holding = hsq_moderation_pays(&source->moderation, local_clock(),
					      hsq_typical_ns(&shard->watchdog));
	if (source->holding)
		hrtimer_start(&source->hold_timer, hold_ns, HOLD_MODE);
}

static enum hrtimer_restart end_hold(struct hrtimer *timer)
{
	struct hsq_shard *shard = container_of(timer, struct hsq_shard, source.hold_timer);
	unsigned long flags = hsq_lock(shard);

	shard->source.holding = false;
	/* The line stays masked for the worker that gets these items. */
	if (hsq_poll(shard) && !atomic_read(&shard->pool.running))
		WRITE_ONCE(shard->source.polling, true);
	hsq_unlock(shard, flags);
	return HRTIMER_NORESTART;
}

/* It reads the setting afresh, so that the shards agree after calls that overlap. */
static void set_moderation(struct hsq_shard *shard)
{
	const struct halfsync_queue_config *config = &shard->queue->config;
	u32 ns = READ_ONCE(config->moderation_ns);

	if (config->ops.fetch && config->ops.mask)
		hsq_moderation_init(&shard->source.moderation, ns, config->depth);
}

int halfsync_set_moderation(struct halfsync_queue *queue, u32 ns)
{
	if (!hsq_moderation_is_valid(ns))
		return -EINVAL;
	WRITE_ONCE(queue->config.moderation_ns, ns);
	for_each_shard(shard, queue) {
		unsigned long flags = hsq_lock(shard);

		set_moderation(shard);
		/* A hold under way may be longer than the new bound. */
		if (shard->source.holding)
			hrtimer_start(&shard->source.hold_timer, 0, HOLD_MODE);
		hsq_unlock(shard, flags);
	}
	return 0;
}

void hsq_source_init(struct hsq_shard *shard)
{
	const struct halfsync_queue *queue = shard->queue;
	const struct halfsync_ops *ops = &queue->config.ops;
	struct hsq_source *source = &shard->source;

	source->throttle_at = queue->pushes_back && (ops->fetch || ops->mask) ?
			      queue->config.high_watermark : U32_MAX;
	set_moderation(shard);
	hrtimer_setup(&source->hold_timer, end_hold, CLOCK_MONOTONIC, HOLD_MODE);
}
