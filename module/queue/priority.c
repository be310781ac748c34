// SPDX-License-Identifier: GPL-2.0
/* The workers' scheduling policy. These functions may sleep. */
#include <linux/sched.h>
#include <uapi/linux/sched/types.h>

#include "priority.h"

static void set_policy(struct task_struct *task, u32 policy, u32 priority)
{
	struct sched_attr attr = {
		.sched_policy = policy, .sched_priority = priority, .sched_nice = task_nice(task),
	};

	WARN_ON_ONCE(sched_setattr_nocheck(task, &attr));
}

void hsq_set_priority(struct task_struct *task, enum halfsync_sched sched, u32 priority)
{
	if (sched == HALFSYNC_SCHED_OTHER)
		set_policy(task, SCHED_NORMAL, 0);
	else
		set_policy(task, sched == HALFSYNC_SCHED_RR ? SCHED_RR : SCHED_FIFO, priority);
}

/*
 * Takes a worker's real-time policy away, or gives it back. That is the policy that it
 * had, and not the queue's, since an administrator may have changed it with chrt.
 */
void hsq_set_demoted(struct hsq_worker *worker, bool demoted)
{
	struct task_struct *task = worker->task;
	u32 policy = READ_ONCE(task->policy);

	if (demoted == worker->demoted)
		return;
	worker->demoted = demoted;
	if (demoted) {
		worker->saved_policy = policy;
		worker->saved_priority = READ_ONCE(task->rt_priority);
		if (worker->saved_priority)
			set_policy(task, SCHED_NORMAL, 0);
	} else if (worker->saved_priority && policy == SCHED_NORMAL &&
		   !READ_ONCE(worker->claim.shard->pool.unpinned)) {
		set_policy(task, worker->saved_policy, worker->saved_priority);
	}
}

/* Runs in the pool's demoter, which preempts the worker that has been set aside. */
void hsq_demote_work(struct kthread_work *work)
{
	hsq_set_demoted(container_of(work, struct hsq_worker, demote), true);
}
