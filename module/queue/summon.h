/* SPDX-License-Identifier: GPL-2.0 */
/* Getting a worker to run. Inline, because every instruction here is latency. */
#ifndef HALFSYNC_SUMMON_H
#define HALFSYNC_SUMMON_H

#include <linux/sched.h>

#include "common/trace.h"
#include "shard.h"

/* What a holder of the shard's lock has to do once it has dropped it. */
struct summons {
	struct task_struct *wake;
	bool grow;
};

/* Rest pays off debt this much faster than work builds it: 80% load is even. */
#define REST_FACTOR	4

/*
 * Keeps the debt, a leaky bucket of the time for which some worker wanted the
 * CPU. Call it before shard->running leaves or reaches zero.
 */
static __always_inline void shard_account(struct shard *shard, u64 now_ns)
{
	s64 elapsed = now_ns - shard->accounted_ns;

	lockdep_assert_held(&shard->lock);
	if (elapsed <= 0)
		return;
	shard->accounted_ns = now_ns;
	if (shard->running)
		shard->debt_ns = min(shard->debt_ns + elapsed, 2 * shard->queue->debt_limit_ns);
	else
		shard->debt_ns -= min_t(u64, shard->debt_ns, elapsed * REST_FACTOR);
}

static inline bool pool_should_wake(const struct shard *shard)
{
	return !list_empty(&shard->idle) && !shard->relay && backlog_has_ready(&shard->backlog);
}

static inline bool pool_should_grow(const struct shard *shard)
{
	return list_empty(&shard->idle) && shard->stats.workers < shard->queue->config.max_workers;
}

static __always_inline bool pool_is_needed(const struct shard *shard)
{
	lockdep_assert_held(&shard->lock);
	return !shard->running &&
	       (pool_should_wake(shard) || (pool_should_grow(shard) && !shard->growing));
}

/*
 * Picks the worker, if any, that the shard needs now. The caller passes the result
 * to pool_deliver() after it unlocks and before it enables interrupts, which keeps
 * the task from being freed. @now_ns is 0 if the caller has not read the clock.
 */
static __always_inline struct summons pool_summon(struct shard *shard, u64 now_ns)
{
	struct worker *worker;

	if (!pool_is_needed(shard))
		return (struct summons) {};
	if (list_empty(&shard->idle)) {
		shard->growing = true;
		return (struct summons) { .grow = true };
	}

	/* The last to go idle has the warmest cache, and lets the others time out. */
	worker = list_first_entry(&shard->idle, struct worker, idle_link);
	__list_del(worker->idle_link.prev, worker->idle_link.next);
	WRITE_ONCE(worker->idle, false);
	shard_account(shard, now_ns ?: ktime_get_ns());
	shard->running++;
	shard->stats.wakeups++;
	return (struct summons) { .wake = worker->runner.task };
}

static __always_inline void pool_deliver(struct shard *shard, struct summons summons)
{
	if (summons.wake) {
		trace_halfsync_wake(shard->queue->name, shard->index, summons.wake->pid);
		wake_up_process(summons.wake);
	} else if (summons.grow) {
		queue_work(system_highpri_wq, &shard->grow_work);
	}
}

#endif /* HALFSYNC_SUMMON_H */
