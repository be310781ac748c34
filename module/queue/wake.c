// SPDX-License-Identifier: GPL-2.0
/* What a shard does about its state, after any change to it. */
#include <linux/sched.h>

#include "pool.h"
#include "queue_trace.h"
#include "source.h"
#include "waits.h"
#include "watchdog.h"

/* With spread, another CPU is worth its wake-up for a backlog that takes this long. */
#define SPREAD_BACKLOG_NS	(50 * NSEC_PER_USEC)

/* Between the high watermark and the low one, the device keeps its events. */
static void check_watermarks(struct hsq_shard *shard)
{
	const struct halfsync_queue_config *config = &shard->queue->config;
	struct hsq_source *source = &shard->source;

	if (source->throttled && hsq_used(shard) <= config->low_watermark) {
		source->throttled = false;
		hsq_poll(shard);
	}
	if (hsq_used(shard) >= source->throttle_at && !source->throttled) {
		source->throttled = true;
		shard->stats.throttles++;
	}
	if (source->throttled) {
		WRITE_ONCE(source->polling, false);
		WRITE_ONCE(source->unread, false);
	}
}

/* Wakes an idle worker, if there is one, and has the pool grow before it runs out. */
static bool wake_worker(struct hsq_shard *shard)
{
	struct hsq_pool *pool = &shard->pool;
	struct hsq_worker *worker;

	/* The last to go idle has the warmest cache, and lets the others time out. */
	worker = list_first_entry_or_null(&pool->idle, struct hsq_worker, idle_link);
	if (worker) {
		__list_del_entry(&worker->idle_link);
		pool->idle_count--;
		atomic_inc(&pool->running);
		WRITE_ONCE(worker->state, HSQ_RUNNING);
		shard->stats.wakeups++;
		trace_halfsync_wake(shard->queue->name, shard->index, worker->task->pid);
		wake_up_process(worker->task);
	}
	if (unlikely(!worker || hsq_pool_is_low(shard)))
		hsq_pool_grow(shard);
	return worker;
}

/* No worker is running. Gets one if there is work, and otherwise goes back to interrupts. */
static void start_worker(struct hsq_shard *shard)
{
	struct hsq_source *source = &shard->source;
	bool polling = false;

	if ((shard->backlog.nonempty || source->unread) && wake_worker(shard)) {
		WRITE_ONCE(shard->watchdog.progress_ns, 0);
		/* If events crowded the last worker, do not wait for a second interrupt. */
		polling = (source->polling || source->crowded || source->unread) &&
			  shard->watchdog.stall_ns && !source->throttled && !source->closed;
		source->crowded = false;
	}
	WRITE_ONCE(source->polling, polling);
}

static bool should_spread(struct hsq_shard *shard, u32 running, bool stalled)
{
	u64 backlog_ns = shard->backlog.waiting * hsq_typical_ns(&shard->watchdog);

	return shard->backlog.nonempty && (stalled || backlog_ns > running * SPREAD_BACKLOG_NS);
}

static void set_mask(struct hsq_shard *shard)
{
	const struct halfsync_queue *queue = shard->queue;
	struct hsq_source *source = &shard->source;
	bool masked = source->polling | source->throttled | source->holding | source->closed;

	if (masked == source->masked || !queue->config.ops.mask)
		return;
	source->masked = masked;
	trace_halfsync_mask(queue->name, shard->index, masked);
	queue->config.ops.mask(queue->config.data, shard->index, masked);
}

/**
 * hsq_wake_and_mask() - give a shard the workers, the mask and the timer that it needs now
 * @shard: locked
 *
 * No wake-up is lost. If a worker is running, it will either take the lock again and
 * see what we see, or block, and then hsq_sched_out() has this function called again.
 */
void hsq_wake_and_mask(struct hsq_shard *shard)
{
	struct hsq_source *source = &shard->source;
	struct hsq_watchdog *watchdog = &shard->watchdog;
	bool stalled = false;
	u32 running;

	lockdep_assert_held(&shard->lock);
	check_watermarks(shard);

	/* Pairs with hsq_sched_out(): it sees the work, or we see that it has stopped. */
	smp_mb();
	if (!watchdog->armed && atomic_read(&shard->pool.running) && hsq_needs_worker(shard))
		stalled = hsq_watchdog_look(shard);

	running = atomic_read(&shard->pool.running);
	if (!running)
		start_worker(shard);
	else if (unlikely(running < shard->pool.max_running) &&
		 should_spread(shard, running, stalled))
		wake_worker(shard);

	/* After one worker is set aside, another may be running that needs watching too. */
	if (watchdog->armed ? source->polling && watchdog->distant :
			   source->polling || source->unread || (stalled && running))
		hsq_watchdog_arm(shard);
	set_mask(shard);
	if (unlikely(!list_empty(&shard->waiters)))
		hsq_wake_waiters(shard);
	shard->recheck = !list_empty(&shard->waiters) || !watchdog->armed || source->throttled;
}
