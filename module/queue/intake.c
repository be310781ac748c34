// SPDX-License-Identifier: GPL-2.0
/*
 * How items enter a shard, and how the shard controls its source.
 *
 * The source is masked for any of three reasons, each with somebody to end it:
 *
 *   throttled  the high watermark was reached; the worker that gets down to the
 *              low one polls
 *   ticking    interrupts came too fast; a timer polls until they slow down
 *   closed     the queue is draining, for good
 *
 * selftests/model/handoff.pml models this protocol.
 */
#include <linux/export.h>

#include "common/compat.h"
#include "common/cpus.h"
#include "common/pace.h"
#include "summon.h"

#define TICK_MODE	HRTIMER_MODE_ABS_PINNED_HARD

enum pull_cause {
	PULL_INTERRUPT,
	PULL_TICK,
	PULL_POLL,
};

bool intake_has_room(struct shard *shard, u32 tenant)
{
	const struct halfsync_queue *queue = shard->queue;

	return shard_used(shard) < queue->config.depth &&
	       shard->backlog.by_tenant[tenant] < queue->tenant_share;
}

/* Ends the running batch after its current item, so that its runner looks up. */
static void interrupt_batch(struct shard *shard)
{
	if (shard->batch_owner)
		WRITE_ONCE(shard->batch_owner->limit, 0);
}

static void count_admitted(struct shard *shard, u32 count)
{
	shard->waiting += count;
	shard->unfinished += count;
	shard->stats.admitted += count;
	shard->stats.queued_max = max(shard->stats.queued_max, shard->waiting);
}

static bool takes_plain(const struct shard *shard, const struct halfsync_batch *batch)
{
	return !batch->mixed && !shard->queue->sorts_all && !shard->backlog.sorted &&
	       !shard->flush_left;
}

/* Applies the policy to an item. Returns 0 once there is room for it. */
static int make_room(struct shard *shard, u32 tenant)
{
	const struct halfsync_queue *queue = shard->queue;
	struct halfsync_item *oldest;

	switch (queue->config.policy) {
	case HALFSYNC_BACKPRESSURE:
	case HALFSYNC_CALLER_RUNS:
		return intake_has_room(shard, tenant) ? 0 : -EAGAIN;
	case HALFSYNC_DROP_OLDEST:
		if (shard->backlog.by_tenant[tenant] < queue->tenant_share)
			return 0;
		oldest = backlog_evict(&shard->backlog, tenant);
		shard->waiting--;
		shard->stats.evicted++;
		shard_retire(shard, 1, oldest->epoch);
		halfsync_batch_add(&shard->evicted, oldest);
		return 0;
	case HALFSYNC_SAMPLE:
		if (shard_used(shard) < queue->config.high_watermark)
			shard->sample_turn = 0;
		else if (++shard->sample_turn % queue->config.sample_every)
			break;
		fallthrough;
	case HALFSYNC_REJECT:
		if (intake_has_room(shard, tenant))
			return 0;
	}
	shard->stats.rejected++;
	return -ENOBUFS;
}

/* Admits a batch of one item, for which there is room. */
static void admit_one(struct shard *shard, struct halfsync_batch *one)
{
	struct halfsync_item *item = node_to_item(one->first);

	if (takes_plain(shard, one)) {
		batch_join(&shard->backlog.plain, one);
	} else {
		item->epoch = shard->epoch;
		shard->stats.keyed += !!(item->flags & HALFSYNC_KEYED);
		shard->stats.urgent += !!(item->flags & HALFSYNC_URGENT);
		backlog_add(&shard->backlog, item);
		interrupt_batch(shard);
	}
	count_admitted(shard, 1);
}

static void admit_one_by_one(struct shard *shard, struct halfsync_batch *batch)
{
	const struct halfsync_queue *queue = shard->queue;

	while (batch->count) {
		struct halfsync_item *item = batch_pop(batch);
		struct halfsync_batch one = {};

		if (!batch->mixed) {
			item->flags = 0;
			item->tenant = 0;
			item->deadline_ns = 0;
		}
		/* Under backpressure, the fetch's budget was the promise of room. */
		if (item->tenant >= queue->config.tenants ||
		    (!queue->pushes_back && make_room(shard, item->tenant))) {
			halfsync_batch_add(&shard->refused, item);
			continue;
		}
		halfsync_batch_add(&one, item);
		admit_one(shard, &one);
	}
}

static __always_inline void admit_fetched(struct shard *shard, struct halfsync_batch *batch)
{
	const struct halfsync_queue *queue = shard->queue;

	/* The common case: no item needs a look, and no policy has a say. */
	if (takes_plain(shard, batch) &&
	    (queue->pushes_back ||
	     shard_used(shard) + batch->count <= queue->config.high_watermark)) {
		batch_join(&shard->backlog.plain, batch);
		count_admitted(shard, batch->count);
	} else {
		admit_one_by_one(shard, batch);
	}
}

static noinline void drop_losses(struct shard *shard)
{
	const struct halfsync_queue_config *config = &shard->queue->config;

	while (shard->evicted.count)
		config->ops.drop(config->data, batch_pop(&shard->evicted), -ENOBUFS);
	while (shard->refused.count) {
		struct halfsync_item *item = batch_pop(&shard->refused);

		config->ops.drop(config->data, item,
				 item->tenant < config->tenants ? -EBUSY : -EINVAL);
	}
}

static inline void hand_back(struct shard *shard)
{
	if (unlikely(shard->evicted.count | shard->refused.count))
		drop_losses(shard);
}

/* Tells the spinning worker, if any, about new items. */
static inline void announce(struct shard *shard)
{
	const struct halfsync_queue *queue = shard->queue;

	WRITE_ONCE(shard->arrivals, shard->arrivals + 1);
	trace_halfsync_enqueue(queue->name, shard->index, shard->waiting);
}

static __always_inline void check_watermarks(struct shard *shard)
{
	const struct halfsync_queue *queue = shard->queue;

	if (shard_should_unthrottle(shard)) {
		shard->throttled = false;
	} else if (shard_used(shard) >= queue->config.high_watermark && queue->pushes_back &&
		   queue->config.ops.mask) {
		shard->stats.throttles += !shard->throttled;
		shard->throttled = true;
		/* The batch was sized without a low watermark to stop at. */
		interrupt_batch(shard);
	}
}

static __always_inline void sync_mask(struct shard *shard)
{
	const struct halfsync_queue *queue = shard->queue;
	bool masked = shard->throttled || shard->ticking || shard->closed;

	lockdep_assert_held(&shard->intake_lock);
	if (masked == shard->masked || !queue->config.ops.mask)
		return;
	shard->masked = masked;
	trace_halfsync_mask(queue->name, shard->index, masked);
	queue->config.ops.mask(queue->config.data, shard->index, masked);
}

/*
 * When handlers sleep at a high rate, workers come back from their sleeps about
 * as often as items arrive, and can take the items without any wake-up. This
 * decides, at a tick, to leave it to them until the next: they took at least half
 * of the last period's items, and none has waited a whole period.
 */
static bool sleepers_keep_up(struct shard *shard, u64 arrivals)
{
	return shard->returns >= 2 && 2 * shard->returns >= arrivals && shard->waiting <= arrivals;
}

static __always_inline u32 fetch_budget(struct shard *shard)
{
	const struct halfsync_queue *queue = shard->queue;
	u32 used = 0;

	if (shard->closed || !queue->config.ops.fetch)
		return 0;
	if (!queue->pushes_back)
		return HALFSYNC_MAX_FETCH;

	/* Only holders of intake_lock add waiting items, so the room will last, as will zero. */
	if (data_race(READ_ONCE(shard->unfinished))) {
		shard_lock(shard);
		shard_settle(shard);
		used = min(shard_used(shard), queue->config.depth);
		shard_unlock(shard);
	}
	return min(queue->config.depth - used, HALFSYNC_MAX_FETCH);
}

/*
 * Moves items from the device to the shard, summons a worker, and decides how the
 * next items are to be noticed. Returns true if the device may hold more.
 */
static __always_inline bool pull(struct shard *shard, enum pull_cause cause, u64 now_ns,
				 u64 *hold_ns)
{
	const struct halfsync_queue_config *config = &shard->queue->config;
	u32 budget = fetch_budget(shard);
	struct halfsync_batch batch = {};
	struct summons summons;
	u64 arrivals;
	bool more;

	lockdep_assert_held(&shard->intake_lock);
	if (budget)
		config->ops.fetch(config->data, shard->index, &batch, budget);
	more = config->ops.fetch && !shard->closed && batch.count == budget;
	arrivals = shard->fetched + batch.count;
	shard->fetched = cause == PULL_POLL ? arrivals : 0;

	shard_lock(shard);
	shard_settle(shard);
	shard->stats.polls += budget && cause != PULL_INTERRUPT;
	if (batch.count) {
		admit_fetched(shard, &batch);
		announce(shard);
	}
	check_watermarks(shard);

	*hold_ns = 0;
	if (cause != PULL_POLL)
		*hold_ns = moderation_observe(&shard->moderation, now_ns, arrivals,
					      cause == PULL_TICK);
	/* An edge-triggered device will not interrupt again for what we left. */
	if (more && !*hold_ns)
		*hold_ns = MIN_HOLD_NS;
	if (shard->throttled || shard->closed)
		*hold_ns = 0;
	if (cause == PULL_TICK) {
		shard->relay = *hold_ns && sleepers_keep_up(shard, arrivals);
		shard->returns = 0;
	}
	summons = pool_summon(shard, now_ns);
	shard_unlock(shard);

	pool_deliver(shard, summons);
	hand_back(shard);
	return more && !shard->throttled;
}

static __always_inline bool pull_on_request(struct shard *shard, enum pull_cause cause)
{
	u64 now_ns, hold_ns;
	unsigned long flags;
	bool more;

	raw_spin_lock_irqsave(&shard->intake_lock, flags);
	now_ns = ktime_get_ns();
	more = pull(shard, cause, now_ns, &hold_ns);
	if (hold_ns && !shard->ticking && !shard->queue->config.clock) {
		WRITE_ONCE(shard->ticking, true);
		hrtimer_start(&shard->timer, now_ns + hold_ns, TICK_MODE);
	}
	sync_mask(shard);
	raw_spin_unlock_irqrestore(&shard->intake_lock, flags);
	return more;
}

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	struct shard *shard = container_of(timer, struct shard, timer);
	u64 now_ns, hold_ns, rested_ns;

	raw_spin_lock(&shard->intake_lock);
	now_ns = ktime_get_ns();
	pull(shard, PULL_TICK, now_ns, &hold_ns);
	rested_ns = pace_interrupt(hrtimer_get_expires(timer), now_ns);
	if (hold_ns)
		hrtimer_set_expires(timer, max(now_ns + hold_ns, rested_ns));
	else
		WRITE_ONCE(shard->ticking, false);
	sync_mask(shard);
	raw_spin_unlock(&shard->intake_lock);
	return hold_ns ? HRTIMER_RESTART : HRTIMER_NORESTART;
}

void halfsync_interrupt(struct halfsync_queue *queue, u32 shard)
{
	pull_on_request(&queue->shards[shard], PULL_INTERRUPT);
}
EXPORT_SYMBOL_GPL(halfsync_interrupt);

bool halfsync_poll(struct halfsync_queue *queue, u32 shard)
{
	return pull_on_request(&queue->shards[shard], PULL_POLL);
}
EXPORT_SYMBOL_GPL(halfsync_poll);

struct shard *intake_shard_of(struct halfsync_queue *queue, struct halfsync_item *item)
{
	const struct halfsync_queue_config *config = &queue->config;

	if (item->flags & ~(HALFSYNC_KEYED | HALFSYNC_URGENT) || item->tenant >= config->tenants ||
	    (item->deadline_ns && !config->ops.drop))
		return NULL;
	return &queue->shards[shard_of_event(item->flags & HALFSYNC_KEYED, item->key,
					     config->shards)];
}

int intake_submit(struct shard *shard, struct halfsync_item *item)
{
	struct halfsync_batch one = {};
	struct summons summons = {};
	unsigned long flags;
	int err;

	halfsync_batch_add(&one, item);
	raw_spin_lock_irqsave(&shard->intake_lock, flags);
	shard_lock(shard);
	shard_settle(shard);
	err = shard->closed ? -ESHUTDOWN : make_room(shard, item->tenant);
	if (!err) {
		admit_one(shard, &one);
		announce(shard);
		/* Unthrottling is left to a worker, which also polls the device. */
		if (!shard->throttled)
			check_watermarks(shard);
		summons = pool_summon(shard, 0);
	}
	shard_unlock(shard);

	pool_deliver(shard, summons);
	hand_back(shard);
	sync_mask(shard);
	raw_spin_unlock_irqrestore(&shard->intake_lock, flags);
	return err;
}

int halfsync_submit(struct halfsync_queue *queue, struct halfsync_item *item)
{
	struct shard *shard = intake_shard_of(queue, item);

	return shard ? intake_submit(shard, item) : -EINVAL;
}
EXPORT_SYMBOL_GPL(halfsync_submit);

/* Ends the ticking, so that the timer restarts wherever the next interrupt is. */
void intake_rehome(struct shard *shard)
{
	raw_spin_lock_irq(&shard->intake_lock);
	moderation_reset(&shard->moderation);
	raw_spin_unlock_irq(&shard->intake_lock);
}

/* Refuses further items. A pending tick finds the shard closed, and is the last. */
void intake_close(struct shard *shard)
{
	raw_spin_lock_irq(&shard->intake_lock);
	shard_lock(shard);
	shard->closed = true;
	shard_unlock(shard);
	sync_mask(shard);
	raw_spin_unlock_irq(&shard->intake_lock);
	waker_wake(&shard->progress);
}

void intake_init(struct shard *shard)
{
	const struct halfsync_queue_config *config = &shard->queue->config;

	raw_spin_lock_init(&shard->intake_lock);
	hrtimer_setup(&shard->timer, tick, CLOCK_MONOTONIC, TICK_MODE);
	shard->moderation.bound_ns = config->moderation_ns;
	shard->moderation.max_events = min(config->depth, HALFSYNC_MAX_FETCH) / 4;
	moderation_reset(&shard->moderation);
}
