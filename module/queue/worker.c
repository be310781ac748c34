// SPDX-License-Identifier: GPL-2.0
/*
 * The bottom half: the loop of a worker thread.
 *
 * A shard's workers share a CPU, so one of them at a time is enough. The others are
 * there for when that one blocks, or is set aside.
 */
#include <linux/sched.h>
#include <linux/sched/clock.h>
#include <linux/sched/rt.h>
#include <linux/sched/stat.h>

#include "blocking.h"
#include "claim.h"
#include "priority.h"
#include "source.h"
#include "watchdog.h"

/* How long an urgent item may wait unseen in the device, and a sleeper for the CPU. */
#define URGENT_ROUND_NS		(4 * NSEC_PER_USEC)
#define SLEEPER_ROUND_NS	(12 * NSEC_PER_USEC)
/* For this many items after one sleeper has come back, others are expected to. */
#define SLEEPY_ITEMS		32
/* About what it takes to leave the CPU. Coming back for the next event takes twice that. */
#define LINGER_NS		(3 * NSEC_PER_USEC)

/* Does hsq_wake_and_mask() have anything to do, now that a running worker has claimed an item? */
static bool needs_wake_or_mask(const struct hsq_shard *shard)
{
	return !list_empty(&shard->waiters) ||
	       (!shard->watchdog.armed && hsq_needs_worker(shard)) ||
	       (shard->source.throttled && hsq_used(shard) <= shard->queue->config.low_watermark);
}

/* How many items a worker may run before it reads the clock and the device again. */
static u32 round_length(struct hsq_shard *shard)
{
	const struct hsq_watchdog *watchdog = &shard->watchdog;
	u32 round_ns = watchdog->round_ns;

	if (hsq_watchdog_choose(shard))
		return 1;
	if (unlikely(shard->stats.urgent))
		round_ns = URGENT_ROUND_NS;
	else if (unlikely(watchdog->items < watchdog->sleepy_until))
		round_ns = min_t(u32, round_ns, SLEEPER_ROUND_NS);
	/* The extra 500 keeps a round well under HSQ_TYPICAL_ITEMS. */
	return round_ns / (hsq_typical_ns(watchdog) + 500) + 1;
}

/* Fetches, if the device may have events that it will not announce. Returns how many. */
static __always_inline u32 poll_device(struct hsq_shard *shard)
{
	struct hsq_source *source = &shard->source;
	u32 count = 0;

	if ((source->polling | source->unread | source->holding) && !source->throttled)
		count = hsq_poll(shard);
	if (count)
		source->crowded = true;
	if (unlikely(hsq_used(shard) >= source->throttle_at || shard->pool.max_running > 1))
		hsq_wake_and_mask(shard);
	return count;
}

static __always_inline bool has_next_item(struct hsq_shard *shard)
{
	return likely(shard->backlog.nonempty) || (poll_device(shard) && shard->backlog.nonempty);
}

/* Runs items one by one, until the round is over or there are no more. Returns how many. */
static u32 run_items(struct hsq_shard *shard, struct hsq_worker *worker)
	__must_hold(&shard->lock)
{
	const struct halfsync_queue_config *config = &shard->queue->config;
	u32 count = 0;

	do {
		struct halfsync_item *item = hsq_claim_next(shard, &worker->claim);

		if (unlikely(shard->recheck) && needs_wake_or_mask(shard))
			hsq_wake_and_mask(shard);
		raw_spin_unlock_irq(&shard->lock);

		hsq_call_back(config, &worker->claim, item);
		if (need_resched())
			cond_resched();

		hsq_lock_irq(shard);
		hsq_finish(shard, &worker->claim);
	} while (++count < READ_ONCE(worker->round) && has_next_item(shard));
	return count;
}

/*
 * Reading the clock and the device for every item would cost more than all the rest. So
 * a worker does both once in a round of items. Returns the time at its end.
 */
static u64 run_round(struct hsq_shard *shard, struct hsq_worker *worker, u64 now_ns)
{
	u32 count;

	WRITE_ONCE(worker->round, round_length(shard));
	WRITE_ONCE(worker->began_ns, now_ns);
	WRITE_ONCE(shard->watchdog.progress_ns, now_ns);
	WRITE_ONCE(shard->pool.latest, worker);
	worker->in_round = true;
	count = run_items(shard, worker);
	worker->in_round = false;
	now_ns = local_clock();
	if (unlikely(!READ_ONCE(worker->round)))
		shard->watchdog.sleepy_until = shard->watchdog.items + SLEEPY_ITEMS;
	if (likely(READ_ONCE(worker->state) != HSQ_ASIDE))
		hsq_note_round(&shard->watchdog, count, now_ns - worker->began_ns);
	return now_ns;
}

static void unlock(struct hsq_shard *shard)
	__releases(&shard->lock)
{
	hsq_wake_and_mask(shard);
	raw_spin_unlock_irq(&shard->lock);
}

/*
 * The device is empty. If events have lately come within moments of that, it is cheaper
 * to poll on than to leave and be woken, provided that no other task wants the CPU.
 */
static bool linger(struct hsq_shard *shard, u64 *now_ns)
{
	struct hsq_source *source = &shard->source;
	u64 until_ns = *now_ns + LINGER_NS;

	if (!source->polling || source->moderation.bound_ns || ++source->linger_credit <= 0)
		return false;
	while (*now_ns < until_ns && source->polling && single_task_running()) {
		unlock(shard);
		raw_spin_lock_irq(&shard->lock);
		*now_ns = local_clock();
		poll_device(shard);
		if (shard->backlog.nonempty) {
			source->linger_credit = min(source->linger_credit + 3, 64);
			return true;
		}
	}
	/* Once the credit is gone, it is tried one time in 32. */
	source->linger_credit -= source->linger_credit > 4 ? 4 : 32;
	return false;
}

/* Will a second running worker wait its turn, and be noticed if it blocks? */
static bool can_stand_by(const struct hsq_shard *shard)
{
	return IS_ENABLED(CONFIG_PREEMPT_NOTIFIERS) && rt_task(current) &&
	       shard->pool.max_running == 1;
}

/*
 * A worker whose sleep has ended cannot preempt one of its own priority. So after a
 * whole round, let it have the CPU. It carries on, and this one stands by.
 */
static bool give_way(struct hsq_shard *shard, struct hsq_worker *worker)
{
	if (likely(!hsq_blocked_or_aside(shard)) || !READ_ONCE(worker->round) ||
	    !can_stand_by(shard) || single_task_running())
		return false;
	unlock(shard);
	yield();
	raw_spin_lock_irq(&shard->lock);
	return true;
}

/* Comes back from being set aside, and takes the priority that the shard wants now. */
static void adjust_priority(struct hsq_shard *shard, struct hsq_worker *worker)
	__must_hold(&shard->lock)
{
	bool aside = READ_ONCE(worker->state) == HSQ_ASIDE, overloaded = shard->pool.overloaded;

	unlock(shard);
	if (aside)
		kthread_cancel_work_sync(&worker->demote);
	hsq_set_demoted(worker, overloaded);
	raw_spin_lock_irq(&shard->lock);
	if (aside) {
		atomic_inc(&shard->pool.running);
		WRITE_ONCE(worker->state, HSQ_RUNNING);
	}
}

/* Waits for an item without sleeping, for poll_ns at most. Returns false if none comes. */
static bool spin(struct hsq_shard *shard, struct hsq_worker *worker, u64 awake_ns)
	__must_hold(&shard->lock)
{
	const struct halfsync_queue_config *config = &shard->queue->config;
	u64 until_ns = local_clock() + config->poll_ns;
	bool demote = config->sched == HALFSYNC_SCHED_ADAPTIVE || awake_ns > HSQ_HOG_NS;

	shard->pool.overloaded |= demote;
	shard->pool.spinning = true;
	WRITE_ONCE(shard->source.polling, false);
	unlock(shard);
	hsq_set_demoted(worker, demote);

	for (u32 spins = 1; !hsq_needs_worker(shard); spins++) {
		/* Anything slower than the test above would delay the answer to it. */
		if (spins % 1024)
			continue;
		if (local_clock() > until_ns || kthread_should_stop())
			break;
		cond_resched();
		cpu_relax();
	}

	raw_spin_lock_irq(&shard->lock);
	shard->pool.spinning = false;
	return hsq_needs_worker(shard);
}

static void go_idle(struct hsq_shard *shard, struct hsq_worker *worker)
{
	struct hsq_pool *pool = &shard->pool;

	if (pool->overloaded && !shard->backlog.waiting && !shard->source.throttled)
		hsq_note_caught_up(shard);
	if (READ_ONCE(pool->latest) == worker)
		WRITE_ONCE(pool->latest, NULL);
	WRITE_ONCE(worker->state, HSQ_IDLE);
	worker->idle_since = jiffies;
	hsq_link(&worker->idle_link, pool->idle.next);
	pool->idle_count++;
	atomic_dec(&pool->running);
	if (shard->source.moderation.bound_ns)
		hsq_hold(shard);
}

/* Serves the shard until there is nothing left for this worker. */
static void serve(struct hsq_shard *shard, struct hsq_worker *worker)
{
	bool may_spin = shard->queue->config.poll_ns, gave_way = false;
	u64 woke_ns, now_ns;

	raw_spin_lock_irq(&shard->lock);
	woke_ns = local_clock();
	now_ns = woke_ns;
	for (;;) {
		if (unlikely(READ_ONCE(worker->state) == HSQ_ASIDE ||
			     worker->demoted != shard->pool.overloaded)) {
			adjust_priority(shard, worker);
			now_ns = local_clock();
		}
		if (unlikely(atomic_read(&shard->pool.running) > shard->pool.max_running) &&
		    (gave_way || !can_stand_by(shard)))
			break;
		/* A short fetch may as well count towards the round. */
		if (poll_device(shard) == HALFSYNC_MAX_FETCH)
			now_ns = local_clock();

		if (likely(shard->backlog.nonempty) || linger(shard, &now_ns)) {
			now_ns = run_round(shard, worker, now_ns);
			gave_way = give_way(shard, worker);
			if (unlikely(gave_way))
				now_ns = local_clock();
			may_spin = shard->queue->config.poll_ns;
		} else if (shard->source.unread) {
			/* None of what it fetched can run. Let interrupts in, and go on. */
			unlock(shard);
			cond_resched();
			raw_spin_lock_irq(&shard->lock);
		} else if (may_spin) {
			may_spin = spin(shard, worker, now_ns - woke_ns);
			now_ns = local_clock();
		} else {
			break;
		}
	}
	/* If no other worker is running, this unmasks the line. */
	go_idle(shard, worker);
	unlock(shard);
	if (unlikely(worker->demoted))
		hsq_set_demoted(worker, false);
}

/* Sleeps without adding to the load average. Returns false if stopped instead. */
static bool sleep_while_idle(struct hsq_worker *worker)
{
	for (;;) {
		/* Its barrier pairs with the one in wake_worker()'s wake_up_process(). */
		set_current_state(TASK_IDLE);
		if (READ_ONCE(worker->state) != HSQ_IDLE || kthread_should_stop())
			break;
		schedule();
		if (likely(READ_ONCE(worker->state) != HSQ_IDLE))
			return true;
	}
	__set_current_state(TASK_RUNNING);
	return READ_ONCE(worker->state) != HSQ_IDLE;
}

int hsq_worker_thread(void *data)
{
	struct hsq_worker *worker = data;

	hsq_notifier_start(worker);
	while (sleep_while_idle(worker))
		serve(worker->claim.shard, worker);
	hsq_notifier_stop(worker);
	return 0;
}
