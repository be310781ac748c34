// SPDX-License-Identifier: GPL-2.0
/*
 * A threaded interrupt with IRQF_ONESHOT: the kernel keeps the line masked while the
 * interrupt's thread reads the device and runs the handler.
 *
 *   oneshot        the thread runs every event
 *   oneshot-split  it is told which events will be slow, and gives those to a workqueue.
 *                  Few drivers can know that, so this is a reference and not a rival.
 */
#include "common/compat.h"
#include "threads.h"

struct split_shard {
	struct mech_shard shard;
	struct workqueue_struct *workqueue;
	atomic_t queued;	/* slow events that have not begun; only the thread adds */
};

/* In each event, at sim_priv(). */
struct slow_event {
	struct work_struct work;
	struct split_shard *split;
};

static irqreturn_t oneshot_top_half(int irq, void *data)
{
	struct mech_shard *shard = data;

	sim_ack(shard->line);
	mech_note_wakeup(shard);
	return IRQ_WAKE_THREAD;
}

/* With moderation, leaves the line masked for that long. Returns false without it. */
static bool nap(const struct mech_shard *shard)
{
	ktime_t length = shard->mech->config->moderation_ns;

	if (!length)
		return false;
	set_current_state(TASK_IDLE);
	schedule_hrtimeout(&length, HRTIMER_MODE_REL);
	return true;
}

/* Reads until the device is empty, and after a nap is still empty. */
static __always_inline irqreturn_t serve(struct mech_shard *shard,
					 void (*run)(struct mech_shard *, struct sim_event *))
{
	u32 budget = min_t(u32, shard->mech->config->depth, HALFSYNC_MAX_FETCH);
	struct sim_batch events;

	mech_follow_line(shard);
	events = sim_read(shard->line, budget);
	while (events.count) {
		while (events.count)
			run(shard, sim_batch_pop(&events));
		mech_follow_line(shard);
		events = sim_read(shard->line, budget);
		if (!events.count && nap(shard))
			events = sim_read(shard->line, budget);
	}
	return IRQ_HANDLED;
}

static irqreturn_t oneshot_thread(int irq, void *data)
{
	return serve(data, mech_run_in_thread);
}

const struct mech_ops mech_oneshot = {
	.shard_size = sizeof(struct mech_shard),
	.irq_flags = IRQF_ONESHOT,
	.top_half = oneshot_top_half,
	.submit = mech_post,
	.irq_thread = oneshot_thread,
};

static void run_slow_event(struct work_struct *work)
{
	struct slow_event *slow = container_of(work, struct slow_event, work);
	struct split_shard *split = slow->split;

	atomic_dec(&split->queued);
	split->shard.mech->handler.run(sim_event_of(slow));
}

static void run_or_pass_on(struct mech_shard *shard, struct sim_event *event)
{
	struct split_shard *split = container_of(shard, struct split_shard, shard);
	struct slow_event *slow = sim_priv(event);

	/* A full workqueue pushes back, since the thread stops reading while it helps. */
	if (!schedule_is_slow(shard->mech->sim->schedule, event->id) ||
	    atomic_read(&split->queued) >= shard->mech->config->depth)
		return mech_run_in_thread(shard, event);

	mech_note_queued(shard, atomic_inc_return(&split->queued));
	slow->split = split;
	INIT_WORK(&slow->work, run_slow_event);
	queue_work(split->workqueue, &slow->work);
	mech_share_cpu(shard);
}

static irqreturn_t split_thread(int irq, void *data)
{
	return serve(data, run_or_pass_on);
}

static int split_setup_shard(struct mech_shard *shard)
{
	struct split_shard *split = container_of(shard, struct split_shard, shard);

	split->workqueue = alloc_workqueue("halfsync", WQ_HIGHPRI | WQ_PERCPU,
					   shard->mech->config->max_workers);
	return split->workqueue ? 0 : -ENOMEM;
}

static void split_teardown_shard(struct mech_shard *shard)
{
	destroy_workqueue(container_of(shard, struct split_shard, shard)->workqueue);
}

static void split_add_stats(struct mech_shard *shard, struct halfsync_stats *stats)
{
	struct split_shard *split = container_of(shard, struct split_shard, shard);

	stats->counters.queued += atomic_read(&split->queued);
}

const struct mech_ops mech_oneshot_split = {
	.workers = HALFSYNC_MAX_WORKERS,
	.event_size = sizeof(struct slow_event),
	.shard_size = sizeof(struct split_shard),
	.irq_flags = IRQF_ONESHOT,
	.top_half = oneshot_top_half,
	.submit = mech_post,
	.irq_thread = split_thread,
	.setup_shard = split_setup_shard,
	.teardown_shard = split_teardown_shard,
	.add_stats = split_add_stats,
};
