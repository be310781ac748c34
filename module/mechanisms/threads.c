// SPDX-License-Identifier: GPL-2.0
/* The stock mechanisms' own threads: where they run, and at what priority. */
#include <linux/delay.h>
#include <linux/irq.h>
#include <linux/kthread.h>
#include <linux/sched/signal.h>
#include <uapi/linux/sched/types.h>

#include "threads.h"

static void set_policy(struct task_struct *task, enum halfsync_sched sched, u32 priority)
{
	struct sched_attr attr = { .sched_policy = SCHED_NORMAL };

	if (sched != HALFSYNC_SCHED_OTHER) {
		attr.sched_policy = sched == HALFSYNC_SCHED_RR ? SCHED_RR : SCHED_FIFO;
		attr.sched_priority = priority;
	}
	WARN_ON_ONCE(sched_setattr_nocheck(task, &attr));
}

/* Starts one more thread for @shard, which may have max_workers of them. */
int mech_add_thread(struct mech_shard *shard, int (*function)(void *data), void *data)
{
	const struct mech *mech = shard->mech;
	struct task_struct *task;

	task = kthread_create(function, data, "hs/%s/%u:%u", mech->sim->name, shard->line->index,
			      shard->nr_threads);
	if (IS_ERR(task))
		return PTR_ERR(task);
	shard->threads[shard->nr_threads++] = task;
	/* The kernel would overwrite a plain affinity, for one when cpusets change. */
	kthread_bind(task, READ_ONCE(shard->line->cpu));
	set_policy(task, mech->config->sched, mech->config->priority);
	wake_up_process(task);
	return 0;
}

/* Treats the thread that request_threaded_irq() has just made as one of the shard's own. */
void mech_adopt_irq_thread(struct mech_shard *shard)
{
	const struct halfsync_config *config = shard->mech->config;
	unsigned int irq = shard->line->irq;
	struct task_struct *task = irq_data_to_desc(irq_get_irq_data(irq))->action->thread;

	shard->irq_thread = task;
	if (config->sched != HALFSYNC_SCHED_FIFO || config->priority != MECH_PRIORITY) {
		/* Its first act is to choose SCHED_FIFO, which would undo our choice. */
		while (data_race(task->policy) == SCHED_NORMAL && !fatal_signal_pending(current))
			usleep_range(50, 100);
		set_policy(task, config->sched, config->priority);
	}
	/* It finds no event, but pins itself. */
	irq_wake_thread(irq, shard);
}

void mech_pin_to_line(struct mech_shard *shard)
{
	/* What kthread_bind() does for a thread that has yet to run. */
	current->flags |= PF_NO_SETAFFINITY;
	set_cpus_allowed_ptr(current, cpumask_of(READ_ONCE(shard->line->cpu)));
}

/*
 * A real-time thread never sleeps while it has a backlog. On PREEMPT_RT that starves the
 * threads that run timers and RCU, so after half a second without a sleep it takes one.
 */
void mech_rest_if_hogging(struct mech_shard *shard)
{
	if (current->policy != SCHED_NORMAL && current->pid == shard->hog.pid &&
	    current->nvcsw == shard->hog.sleeps)
		schedule_timeout_idle(2);
	shard->hog.pid = current->pid;
	shard->hog.sleeps = current->nvcsw;
	shard->hog.next_check = jiffies + HZ / 2;
}

static void move_thread(struct task_struct *task, const struct cpumask *cpus)
{
	set_policy(task, HALFSYNC_SCHED_OTHER, 0);
	set_cpus_allowed_ptr(task, cpus);
}

/* For good: they are about to be stopped. */
void mech_move_threads(struct mech_shard *shard, const struct cpumask *cpus)
{
	if (shard->irq_thread)
		move_thread(shard->irq_thread, cpus);
	for (u32 i = 0; i < shard->nr_threads; i++)
		move_thread(shard->threads[i], cpus);
}

void mech_stop_threads(struct mech_shard *shard)
{
	while (shard->nr_threads)
		kthread_stop(shard->threads[--shard->nr_threads]);
}
