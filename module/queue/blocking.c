// SPDX-License-Identifier: GPL-2.0
/*
 * Replacing a worker that blocks in a callback.
 *
 * The scheduler calls a preempt notifier as the worker leaves the CPU. It holds the
 * runqueue's lock, which nests inside the shard's, so the notifier can neither take
 * the shard's lock nor wake anybody. It counts, and leaves the rest to an interrupt.
 */
#include <linux/sched.h>
#include <linux/sched/clock.h>

#include "blocking.h"
#include "queue_trace.h"
#include "source.h"

/* A hard interrupt on the same CPU, straight after the last running worker has blocked. */
static void replace_worker(struct irq_work *work)
{
	struct hsq_shard *shard = container_of(work, struct hsq_shard, pool.replace);
	unsigned long flags = hsq_lock(shard);

	if (shard->source.polling && !shard->backlog.nonempty)
		hsq_poll(shard);
	if (shard->source.moderation.bound_ns)
		hsq_hold(shard);
	hsq_unlock(shard, flags);
}

/* Is @task one of the shard's workers, coming back from a sleep? It will carry on. */
static bool takes_over(struct task_struct *task, struct hsq_shard *shard)
{
	struct hsq_worker *next = hsq_worker_of(task);

	return next && next->claim.shard == shard && READ_ONCE(next->state) == HSQ_BLOCKED;
}

static void hsq_sched_out(struct preempt_notifier *notifier, struct task_struct *next)
{
	struct hsq_worker *worker = container_of(notifier, struct hsq_worker, notifier);
	struct hsq_shard *shard = worker->claim.shard;

	if (!worker->in_round)
		return;
	WRITE_ONCE(worker->left_ns, local_clock());
	if (task_is_running(current) ||
	    cmpxchg(&worker->state, HSQ_RUNNING, HSQ_BLOCKED) != HSQ_RUNNING)
		return;

	/* A count that is a moment old will do for the trace. */
	trace_halfsync_block(shard->queue->name, shard->index, data_race(shard->backlog.waiting));
	/* A full barrier, which pairs with the one in hsq_wake_and_mask(). */
	if (atomic_dec_and_test(&shard->pool.running) && hsq_needs_worker(shard) &&
	    !takes_over(next, shard))
		irq_work_queue(&shard->pool.replace);
}

static void hsq_sched_in(struct preempt_notifier *notifier, int cpu)
{
	struct hsq_worker *worker = container_of(notifier, struct hsq_worker, notifier);
	struct hsq_shard *shard = worker->claim.shard;
	u64 now_ns;

	if (!worker->left_ns)
		return;
	now_ns = local_clock();
	WRITE_ONCE(worker->began_ns, worker->began_ns + now_ns - worker->left_ns);
	/* Pairs with running_ns(), which must not take the time away for running time. */
	smp_store_release(&worker->left_ns, 0);
	if (READ_ONCE(worker->state) != HSQ_ASIDE)
		WRITE_ONCE(shard->pool.latest, worker);
	if (READ_ONCE(worker->state) != HSQ_BLOCKED)
		return;

	atomic_inc(&shard->pool.running);
	WRITE_ONCE(worker->state, HSQ_RUNNING);
	WRITE_ONCE(shard->watchdog.progress_ns, now_ns);
	WRITE_ONCE(worker->round, 0);
}

static struct preempt_ops notifier_ops = {
	.sched_in = hsq_sched_in,
	.sched_out = hsq_sched_out,
};

void hsq_notifier_start(struct hsq_worker *worker)
{
	preempt_notifier_init(&worker->notifier, &notifier_ops);
	preempt_disable();
	preempt_notifier_register(&worker->notifier);
	preempt_enable();
}

void hsq_notifier_stop(struct hsq_worker *worker)
{
	preempt_disable();
	preempt_notifier_unregister(&worker->notifier);
	preempt_enable();
}

void hsq_blocking_init(struct hsq_shard *shard)
{
	shard->pool.replace = IRQ_WORK_INIT_HARD(replace_worker);
}
