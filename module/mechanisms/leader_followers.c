// SPDX-License-Identifier: GPL-2.0
/*
 * No queue: threads take turns at the device. The leader waits for an event,
 * promotes a follower by releasing the mutex, and handles the event itself.
 */
#include <linux/completion.h>
#include <linux/kthread.h>
#include <linux/sched.h>

#include "common/budget.h"
#include "mechanism.h"

struct crew {
	struct mech_lane lane;
	struct completion interrupted;	/* once for each time the top half masks */
	struct mutex leadership;
	bool masked;			/* the leader owes an enable_irq() */
	u32 size;			/* constant while the pipeline is live */
	struct task_struct *threads[HALFSYNC_MAX_WORKERS];
};

static irqreturn_t crew_top_half(int irq, void *data)
{
	struct crew *crew = data;

	sim_ack(crew->lane.line);
	disable_irq_nosync(irq);
	WRITE_ONCE(crew->lane.wakeups, crew->lane.wakeups + 1);
	complete(&crew->interrupted);
	return IRQ_HANDLED;
}

/* Returns NULL if kthread_stop() interrupts the wait. */
static struct sim_event *lead(struct crew *crew)
{
	struct sim_batch events;

	lockdep_assert_held(&crew->leadership);
	while (!(events = sim_read(crew->lane.line, 1)).count) {
		if (crew->masked)
			enable_irq(crew->lane.line->irq);
		crew->masked = !wait_for_completion_interruptible(&crew->interrupted);
		if (!crew->masked)
			return NULL;
	}
	return sim_batch_pop(&events);
}

static int crew_thread(void *data)
{
	struct crew *crew = data;
	struct sim_event *event;

	while (!kthread_should_stop()) {
		if (mutex_lock_interruptible(&crew->leadership))
			continue;
		event = lead(crew);
		mutex_unlock(&crew->leadership);
		if (event)
			crew->lane.mech->handler.run(event);
		cond_resched();
	}
	return 0;
}

static void disband(struct crew *crew)
{
	while (crew->size)
		kthread_stop(crew->threads[--crew->size]);
	budget_return(BUDGET_THREADS, crew->lane.mech->config->max_workers);
}

static int crew_setup_lane(struct mech_lane *lane)
{
	struct crew *crew = container_of(lane, struct crew, lane);
	struct mech *mech = lane->mech;

	if (!budget_take(BUDGET_THREADS, mech->config->max_workers)) {
		mech->reason = BUDGET_NO_THREADS;
		return -ENOSPC;
	}
	init_completion(&crew->interrupted);
	mutex_init(&crew->leadership);

	while (crew->size < mech->config->max_workers) {
		struct task_struct *task;

		task = kthread_create(crew_thread, crew, "hs/%s/%u", mech->sim->name,
				      lane->line->index);
		if (IS_ERR(task)) {
			disband(crew);
			return PTR_ERR(task);
		}
		crew->threads[crew->size++] = task;
		set_cpus_allowed_ptr(task, cpumask_of(lane->line->cpu));
		set_user_nice(task, MIN_NICE);
		wake_up_process(task);
	}
	return 0;
}

static void crew_quiesce(struct mech *mech)
{
	for_each_line(line, mech->sim) {
		struct mech_lane *lane = mech->lanes[line->index];

		if (lane && lane->ready)
			disband(container_of(lane, struct crew, lane));
	}
}

static void crew_add_stats(struct mech_lane *lane, struct halfsync_stats *stats)
{
	stats->counters.workers += container_of(lane, struct crew, lane)->size;
}

const struct mech_ops mech_leader_followers = {
	.workers = 16,
	.lane_size = sizeof(struct crew),
	.top_half = crew_top_half,
	.setup_lane = crew_setup_lane,
	.quiesce = crew_quiesce,
	.add_stats = crew_add_stats,
};
