// SPDX-License-Identifier: GPL-2.0
/*
 * The life of a worker thread.
 *
 * A shard's workers share one CPU, so one of them at a time is enough. The others
 * are there for when that one blocks in a callback, which a preempt notifier
 * reports at the moment it happens.
 *
 * No wake-up is lost, because shard->running changes only under the lock that
 * guards the backlog: whoever adds an item while it is zero summons a worker, and
 * whoever makes it zero has looked at the backlog first.
 */
#include <linux/kthread.h>
#include <linux/sched.h>
#include <uapi/linux/sched/types.h>

#include "summon.h"

/* A busy worker reads the clock once in this many items, and once a jiffy. */
#define ITEMS_PER_ACCOUNT	16

void worker_set_policy(struct worker *worker)
{
	const struct halfsync_queue_config *config = &worker->runner.shard->queue->config;
	struct sched_attr attr = { .sched_policy = SCHED_NORMAL };

	if (config->sched != HALFSYNC_SCHED_OTHER && !worker->demoted) {
		attr.sched_policy = config->sched == HALFSYNC_SCHED_RR ? SCHED_RR : SCHED_FIFO;
		attr.sched_priority = config->priority;
	}
	WARN_ON_ONCE(sched_setattr_nocheck(worker->runner.task, &attr));
}

/* Real-time priority is for low latency, not for taking the CPU from everybody. */
static void adapt_policy(struct worker *worker, u64 debt_ns)
{
	u64 limit_ns = worker->runner.shard->queue->debt_limit_ns;

	if (likely(worker->demoted ? debt_ns > 0 : debt_ns < limit_ns))
		return;
	worker->demoted = !worker->demoted;
	worker_set_policy(worker);
}

/* Runs under the runqueue lock, so it has an irq_work do any waking. */
static void worker_sched_out(struct preempt_notifier *notifier, struct task_struct *next)
{
	struct worker *worker = container_of(notifier, struct worker, notifier);
	struct shard *shard = worker->runner.shard;
	bool kick, made_room;

	if (task_is_running(current) || !worker->watched)
		return;

	worker->blocked = true;
	worker->slept = true;
	shard_lock(shard);
	/* The items that a batch starts after its first free their slots unannounced. */
	made_room = worker->runner.started > 1;
	runner_give_back(&worker->runner);
	shard_account(shard, ktime_get_ns());
	shard->running--;
	kick = pool_is_needed(shard);
	trace_halfsync_block(shard->queue->name, shard->index, shard->waiting);
	shard_unlock(shard);
	if (kick)
		irq_work_queue(&shard->kick);
	if (made_room)
		waker_wake(&shard->progress);
}

static void worker_sched_in(struct preempt_notifier *notifier, int cpu)
{
	struct worker *worker = container_of(notifier, struct worker, notifier);
	struct shard *shard = worker->runner.shard;
	unsigned long flags;

	if (!worker->blocked)
		return;

	worker->blocked = false;
	local_irq_save(flags);
	shard_lock(shard);
	shard_account(shard, ktime_get_ns());
	shard->running++;
	shard_unlock(shard);
	local_irq_restore(flags);
}

static struct preempt_ops worker_preempt_ops = {
	.sched_in = worker_sched_in,
	.sched_out = worker_sched_out,
};

/* Waits for shard->arrivals to move on from @seen. Returns false if it does not. */
static bool spin_for_work(struct shard *shard, u32 seen)
{
	u64 until = ktime_get_ns() + shard->queue->config.poll_ns;

	for (u32 spins = 1; READ_ONCE(shard->arrivals) == seen; spins++) {
		/* Anything slower than the test above would delay the answer to it. */
		if (spins % 1024)
			continue;
		if (ktime_get_ns() > until || kthread_should_stop())
			return false;
		cond_resched();
		cpu_relax();
	}
	return true;
}

/* Sleeps without adding to the load average. Returns false if stopped instead. */
static bool sleep_until_summoned(struct worker *worker)
{
	while (READ_ONCE(worker->idle)) {
		/* Its barrier pairs with the one in pool_deliver()'s wake_up_process(). */
		set_current_state(TASK_IDLE);
		if (kthread_should_stop()) {
			__set_current_state(TASK_RUNNING);
			return false;
		}
		if (READ_ONCE(worker->idle))
			schedule();
		else
			__set_current_state(TASK_RUNNING);
	}
	return true;
}

static void go_idle(struct worker *worker)
{
	struct shard *shard = worker->runner.shard;

	shard->running--;
	WRITE_ONCE(worker->idle, true);
	worker->idle_since = jiffies;
	list_add(&worker->idle_link, &shard->idle);
}

/* Serves the shard until there is nothing left for this worker, and goes idle. */
static void serve(struct worker *worker)
{
	struct runner *runner = &worker->runner;
	struct shard *shard = runner->shard;
	bool may_spin = shard->queue->config.poll_ns;
	struct halfsync_item *item = NULL;
	unsigned long accounted = jiffies;
	u32 unaccounted = 0;
	bool idle = false;

	while (!idle) {
		bool alone, unthrottle, poll = false;
		u32 arrivals;
		u64 debt_ns;

		local_irq_disable();
		shard_lock(shard);
		if (item) {
			unaccounted += runner->started;
			runner_finish(runner);
			shard->returns += worker->slept;
			item = NULL;
		}

		/* If another worker has come back from a sleep, it carries on. */
		alone = shard->running == 1;
		if (alone && backlog_has_ready(&shard->backlog))
			item = runner_claim(runner, true);
		else if (alone && worker->slept && READ_ONCE(shard->ticking))
			poll = true;
		else if (!alone || !may_spin)
			idle = true;

		if (idle || unaccounted >= ITEMS_PER_ACCOUNT || jiffies != accounted) {
			shard_account(shard, ktime_get_ns());
			accounted = jiffies;
			unaccounted = 0;
		}
		if (idle) {
			go_idle(worker);
			worker->watched = false;
		}
		worker->slept = false;
		unthrottle = shard_should_unthrottle(shard);
		arrivals = shard->arrivals;
		debt_ns = shard->debt_ns;
		shard_unlock(shard);
		local_irq_enable();

		runner_follow_up(shard, unthrottle || poll);
		adapt_policy(worker, debt_ns);
		if (item) {
			runner_run(runner, item);
			may_spin = shard->queue->config.poll_ns;
			cond_resched();
		} else if (!idle && !poll) {
			may_spin = spin_for_work(shard, arrivals);
		}
	}
}

/* Starts out counted in shard->running, as a summoned worker is. */
int worker_thread(void *data)
{
	struct worker *worker = data;

	preempt_notifier_init(&worker->notifier, &worker_preempt_ops);
	preempt_disable();
	preempt_notifier_register(&worker->notifier);
	preempt_enable();

	do {
		worker->watched = true;
		serve(worker);
	} while (sleep_until_summoned(worker));

	preempt_disable();
	preempt_notifier_unregister(&worker->notifier);
	preempt_enable();
	return 0;
}

/* The calling thread, if it is a worker of any queue. */
struct worker *worker_current(void)
{
	return kthread_func(current) == worker_thread ? kthread_data(current) : NULL;
}
