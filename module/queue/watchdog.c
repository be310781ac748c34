// SPDX-License-Identifier: GPL-2.0
/*
 * A timer that looks at the running worker while others depend on it. It finds
 *
 *  - a long item, whose worker it sets aside, so that the short ones go ahead;
 *  - a worker that has not polled for a while, for which it unmasks the line;
 *  - a shard that never rests, whose workers it sends to ordinary priority.
 *
 * Looking often costs up to a tenth of the CPU, and where items vary only moderately,
 * serving them in order is best. So it looks closely only after it has seen a long item,
 * and not while the backlog is a longer wait than a usual look would allow.
 */
#include <halfsync_compat.h>
#include <linux/sched.h>

#include "pool.h"
#include "queue_trace.h"
#include "source.h"
#include "watchdog.h"

#define TIMER_MODE	HRTIMER_MODE_REL_PINNED_HARD
#define USUAL_LOOK_NS	NSEC_PER_MSEC
#define ROUND_NS	(50 * NSEC_PER_USEC)
/* A shorter timer would cost as much as the interrupts that masking saves. */
#define SHORTEST_NS	(12 * NSEC_PER_USEC)
/* Setting a worker aside costs about 10 us, so no shorter item than this counts as long. */
#define MIN_LONG_NS	(50 * NSEC_PER_USEC)
/* When looking closely, an item is set aside at this many times the typical one. */
#define CLOSE_FACTOR	8
#define CLOSE_ITEMS	4096
/* Interrupts cannot bring events much closer together than this. */
#define EVENT_GAP_NS	(2 * NSEC_PER_USEC)
/* Adaptive workers keep their real-time priority this long in the face of a backlog. */
#define BACKLOG_NS	(5 * NSEC_PER_MSEC)

static u64 long_item_ns(const struct hsq_watchdog *watchdog)
{
	return max_t(u64, HSQ_LONG_FACTOR * hsq_typical_ns(watchdog), MIN_LONG_NS);
}

/* How long a round may run before its worker is set aside. */
static u64 quantum_ns(const struct hsq_watchdog *watchdog)
{
	if (!watchdog->close)
		return long_item_ns(watchdog) + watchdog->round_ns;
	return max_t(u64, CLOSE_FACTOR * hsq_typical_ns(watchdog), SHORTEST_NS);
}

/*
 * One of the first rounds, which have more weight, or one with a long item. That counts
 * as only just long, so that it takes one in HSQ_LONG_FACTOR to make them typical.
 */
void hsq_note_unusual_round(struct hsq_watchdog *watchdog, s64 excess_ns)
{
	s64 weight = HSQ_TYPICAL_ITEMS / min_t(u64, watchdog->items, HSQ_TYPICAL_ITEMS);

	if (excess_ns >= (s64)long_item_ns(watchdog)) {
		excess_ns = long_item_ns(watchdog);
		watchdog->close_until = watchdog->items + CLOSE_ITEMS;
	}
	watchdog->typical_sum_ns = max_t(s64, watchdog->typical_sum_ns + weight * excess_ns, 0);
}

/* The worker that the shard waits for, if it is in a callback and can be replaced. */
static struct hsq_worker *replaceable_worker(struct hsq_shard *shard)
{
	struct hsq_worker *worker = READ_ONCE(shard->pool.latest);

	if (!worker || !worker->in_round || READ_ONCE(worker->state) != HSQ_RUNNING)
		return NULL;
	return shard->pool.idle_count || hsq_pool_can_grow(shard) ? worker : NULL;
}

/* How long @worker's round has been on the CPU, or 0 if it is not there now. */
static s64 running_ns(struct hsq_worker *worker, u64 now_ns)
{
	/* Pairs with hsq_sched_in(). */
	return smp_load_acquire(&worker->left_ns) ? 0 : now_ns - READ_ONCE(worker->began_ns);
}

/* Returns true if it has taken the running worker out of the count. */
static bool set_aside_if_slow(struct hsq_shard *shard, u64 now_ns)
{
	struct hsq_worker *worker = replaceable_worker(shard);
	struct hsq_watchdog *watchdog = &shard->watchdog;
	bool asleep;

	if (!worker)
		return false;
	asleep = !IS_ENABLED(CONFIG_PREEMPT_NOTIFIERS) && !task_is_running(worker->task);
	/* In an overload every worker is at ordinary priority, and none can go ahead. */
	if (!asleep &&
	    (shard->pool.overloaded || running_ns(worker, now_ns) < (s64)quantum_ns(watchdog)))
		return false;
	if (cmpxchg(&worker->state, HSQ_RUNNING, HSQ_ASIDE) != HSQ_RUNNING)
		return false;

	atomic_dec(&shard->pool.running);
	WRITE_ONCE(worker->round, 0);
	shard->stats.set_aside++;
	trace_halfsync_aside(shard->queue->name, shard->index, worker->task->pid);
	watchdog->items++;
	if (asleep) {
		/* A sleep says nothing of the time that items run, but more will follow. */
		watchdog->close_until = watchdog->items + CLOSE_ITEMS;
		watchdog->typical_sum_ns /= 2;
	} else {
		hsq_note_unusual_round(watchdog, S64_MAX);
		/* An interrupt may not change a priority, and the worker is too busy to. */
		if (shard->pool.demoter)
			kthread_queue_work(&shard->pool.demotions, &worker->demote);
	}
	return true;
}

static s64 stall_left_ns(struct hsq_watchdog *watchdog, u64 now_ns)
{
	if (!READ_ONCE(watchdog->progress_ns))
		WRITE_ONCE(watchdog->progress_ns, now_ns);
	return READ_ONCE(watchdog->progress_ns) + (watchdog->stall_ns ?: USUAL_LOOK_NS) - now_ns;
}

/* Can the running worker be trusted to poll the device soon? */
bool hsq_worker_keeps_up(struct hsq_shard *shard)
{
	return shard->watchdog.stall_ns && !shard->pool.spinning && !shard->source.closed &&
	       stall_left_ns(&shard->watchdog, local_clock()) > 0;
}

/*
 * A rest shows when the timer fires, or as a long time without one. A timer that is merely
 * late, as on a virtual CPU that has had to wait, is no sign of a rest.
 */
static void note_busy(struct hsq_watchdog *watchdog, u64 now_ns)
{
	if (!watchdog->armed && now_ns - watchdog->looked_ns > 4 * USUAL_LOOK_NS)
		watchdog->busy_since_ns = now_ns;
	watchdog->looked_ns = now_ns;
}

/* Real-time priority is for a quick start, not for taking the CPU from everybody. */
static void check_overload(struct hsq_shard *shard, u64 now_ns)
{
	const struct halfsync_queue_config *config = &shard->queue->config;
	struct hsq_watchdog *watchdog = &shard->watchdog;
	s64 limit_ns = HSQ_HOG_NS;

	note_busy(watchdog, now_ns);
	/* Deadlines keep the backlog of an overloaded shard short. */
	if (config->sched == HALFSYNC_SCHED_ADAPTIVE &&
	    (hsq_used(shard) > config->low_watermark || shard->stats.expired != watchdog->expired))
		limit_ns = BACKLOG_NS;
	watchdog->expired = shard->stats.expired;
	shard->pool.overloaded |= (s64)(now_ns - watchdog->busy_since_ns) > limit_ns;
}

void hsq_note_caught_up(struct hsq_shard *shard)
{
	shard->pool.overloaded = false;
	shard->watchdog.busy_since_ns = local_clock();
}

/* Sets the timer for the first moment at which there could be something to find. */
void hsq_watchdog_arm(struct hsq_shard *shard)
{
	struct hsq_watchdog *watchdog = &shard->watchdog;
	u64 now_ns = local_clock();
	s64 delay_ns = stall_left_ns(watchdog, now_ns);

	if (shard->queue->config.clock)
		return;
	watchdog->distant = !shard->source.polling && watchdog->stall_ns < USUAL_LOOK_NS;
	if (!shard->source.polling)
		delay_ns = USUAL_LOOK_NS;
	if (watchdog->close) {
		s64 left_ns = READ_ONCE(watchdog->progress_ns) + quantum_ns(watchdog) - now_ns;

		/* If that has passed, the worker is off the CPU or irreplaceable: back off. */
		delay_ns = min(delay_ns, abs(left_ns));
	}
	note_busy(watchdog, now_ns);
	watchdog->armed = true;
	hrtimer_start(&watchdog->timer, max_t(s64, delay_ns, SHORTEST_NS / 2), TIMER_MODE);
}

/* Looks at a shard that depends on its running worker. True if that needs help. */
bool hsq_watchdog_look(struct hsq_shard *shard)
{
	u64 now_ns = local_clock();
	bool stalled;

	/* A spinning worker is about to take the item, and waits for our lock to do so. */
	if (shard->queue->config.clock || shard->pool.spinning)
		return false;
	check_overload(shard, now_ns);
	if (set_aside_if_slow(shard, now_ns))
		return true;
	stalled = stall_left_ns(&shard->watchdog, now_ns) <= 0;
	if (stalled)
		WRITE_ONCE(shard->source.polling, false);
	hsq_watchdog_arm(shard);
	return stalled;
}

static enum hrtimer_restart timer_fired(struct hrtimer *timer)
{
	struct hsq_shard *shard = container_of(timer, struct hsq_shard, watchdog.timer);
	unsigned long flags = hsq_lock(shard);
	/* Between two workers none is counted as running, but the CPU is not free. */
	bool busy = atomic_read(&shard->pool.running) || hsq_worker_of(current);

	shard->watchdog.looked_ns = busy ? local_clock() : 0;
	/* No worker may be free to fetch what an edge-triggered device still has. */
	if (shard->source.unread && !shard->source.polling)
		hsq_poll(shard);
	/* hsq_wake_and_mask() takes the look, if one is still needed. */
	shard->watchdog.armed = false;
	hsq_unlock(shard, flags);
	return HRTIMER_NORESTART;
}

void hsq_watchdog_init(struct hsq_shard *shard)
{
	const struct halfsync_queue *queue = shard->queue;
	struct hsq_watchdog *watchdog = &shard->watchdog;
	u64 stall_ns = USUAL_LOOK_NS;

	/* A policy that drops must see the events before a device of our depth overflows. */
	if (!queue->pushes_back)
		stall_ns = min_t(u64, stall_ns, queue->config.depth * EVENT_GAP_NS);
	if (stall_ns >= SHORTEST_NS && queue->config.ops.fetch && queue->config.ops.mask &&
	    !queue->config.clock)
		watchdog->stall_ns = stall_ns;
	watchdog->round_ns = min_t(u64, stall_ns / 2, ROUND_NS);
	/* Until an item has been timed, one is long if it outlasts the usual look. */
	watchdog->typical_sum_ns = USUAL_LOOK_NS / HSQ_LONG_FACTOR * HSQ_TYPICAL_ITEMS;
	hrtimer_setup(&watchdog->timer, timer_fired, CLOCK_MONOTONIC, TIMER_MODE);
}
