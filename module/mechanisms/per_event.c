// SPDX-License-Identifier: GPL-2.0
/*
 * One work item for each event. None of these bounds its backlog, so the top half
 * has to count.
 *
 *   workqueue          a high-priority workqueue, on the interrupt's CPU
 *   workqueue-unbound  the same on any CPU
 *   kthread-worker     one real-time thread
 */
#include <linux/kthread.h>
#include <linux/sched.h>

#include "common/budget.h"
#include "common/compat.h"
#include "mechanism.h"

struct work_lane {
	struct mech_lane lane;
	atomic_t queued;
	struct workqueue_struct *workqueue;
	struct kthread_worker *worker;
};

/* In the descriptor's cb. */
struct event_work {
	union {
		struct work_struct work;
		struct kthread_work kwork;
	};
	struct work_lane *wl;
};

static_assert(sizeof(struct event_work) <= sizeof_field(struct sim_event, cb));

static void run(struct event_work *ew)
{
	struct work_lane *wl = ew->wl;

	atomic_dec(&wl->queued);
	wl->lane.mech->handler.run(container_of((void *)ew, struct sim_event, cb));
}

static void work_fn(struct work_struct *work)
{
	run(container_of(work, struct event_work, work));
}

static void kwork_fn(struct kthread_work *kwork)
{
	run(container_of(kwork, struct event_work, kwork));
}

static irqreturn_t work_top_half(int irq, void *data)
{
	struct work_lane *wl = data;
	struct mech_lane *lane = &wl->lane;
	struct sim_batch events;
	u32 before, count;

	sim_ack(lane->line);
	events = sim_read(lane->line, MECH_BUDGET);
	before = atomic_read(&wl->queued);
	count = min_t(u32, events.count, lane->mech->config->depth - before);
	atomic_add(count, &wl->queued);
	mech_note_queued(lane, before, before + count);

	while (count--) {
		struct event_work *ew = (struct event_work *)sim_batch_pop(&events)->cb;

		ew->wl = wl;
		if (wl->workqueue) {
			INIT_WORK(&ew->work, work_fn);
			queue_work(wl->workqueue, &ew->work);
		} else {
			kthread_init_work(&ew->kwork, kwork_fn);
			kthread_queue_work(wl->worker, &ew->kwork);
		}
	}
	while (events.count)
		lane->mech->handler.end(sim_batch_pop(&events), -EBUSY);
	return IRQ_HANDLED;
}

static int workqueue_setup_lane(struct mech_lane *lane)
{
	struct work_lane *wl = container_of(lane, struct work_lane, lane);
	const struct halfsync_config *config = lane->mech->config;
	bool bound = config->mechanism == HALFSYNC_MECH_WORKQUEUE;

	wl->workqueue = alloc_workqueue("halfsync", WQ_HIGHPRI | (bound ? WQ_PERCPU : WQ_UNBOUND),
					config->max_workers);
	return wl->workqueue ? 0 : -ENOMEM;
}

static void workqueue_teardown_lane(struct mech_lane *lane)
{
	destroy_workqueue(container_of(lane, struct work_lane, lane)->workqueue);
}

static int kworker_setup_lane(struct mech_lane *lane)
{
	struct work_lane *wl = container_of(lane, struct work_lane, lane);

	if (!budget_take(BUDGET_THREADS, 1)) {
		lane->mech->reason = BUDGET_NO_THREADS;
		return -ENOSPC;
	}
	wl->worker = kthread_create_worker(0, "hs/%s/%u", lane->mech->sim->name, lane->line->index);
	if (IS_ERR(wl->worker)) {
		budget_return(BUDGET_THREADS, 1);
		return PTR_ERR(wl->worker);
	}
	set_cpus_allowed_ptr(wl->worker->task, cpumask_of(lane->line->cpu));
	sched_set_fifo(wl->worker->task);
	/* From Linux 6.14 it is created asleep. */
	wake_up_process(wl->worker->task);
	return 0;
}

static void kworker_teardown_lane(struct mech_lane *lane)
{
	kthread_destroy_worker(container_of(lane, struct work_lane, lane)->worker);
	budget_return(BUDGET_THREADS, 1);
}

static void work_add_stats(struct mech_lane *lane, struct halfsync_stats *stats)
{
	struct work_lane *wl = container_of(lane, struct work_lane, lane);

	stats->counters.queued += atomic_read(&wl->queued);
	stats->counters.workers += !wl->workqueue;
}

#define WORKQUEUE_MECHANISM {				\
	.flags = MECH_DROPS,				\
	.workers = HALFSYNC_MAX_WORKERS,		\
	.lane_size = sizeof(struct work_lane),		\
	.top_half = work_top_half,			\
	.setup_lane = workqueue_setup_lane,		\
	.teardown_lane = workqueue_teardown_lane,	\
	.add_stats = work_add_stats,			\
}

const struct mech_ops mech_workqueue = WORKQUEUE_MECHANISM;
const struct mech_ops mech_workqueue_unbound = WORKQUEUE_MECHANISM;

const struct mech_ops mech_kthread_worker = {
	.flags = MECH_SERIAL | MECH_DROPS,
	.lane_size = sizeof(struct work_lane),
	.top_half = work_top_half,
	.setup_lane = kworker_setup_lane,
	.teardown_lane = kworker_teardown_lane,
	.add_stats = work_add_stats,
};
