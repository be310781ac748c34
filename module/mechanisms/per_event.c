// SPDX-License-Identifier: GPL-2.0
/*
 * One work item for each event. None of these bounds its backlog, so the top half
 * has to count.
 *
 *   workqueue          a high-priority workqueue, on the interrupt's CPU
 *   workqueue-unbound  the same on any CPU
 *   kthread-worker     one thread
 */
#include <linux/kthread.h>

#include "common/compat.h"
#include "threads.h"

struct work_shard {
	struct mech_shard shard;
	atomic_t queued;
	struct workqueue_struct *workqueue;
	struct kthread_worker worker;
};

/* In each event, at sim_priv(). */
struct event_work {
	union {
		struct work_struct work;
		struct kthread_work kwork;
	};
	struct work_shard *ws;
};

static void run(struct event_work *ew)
{
	struct work_shard *ws = ew->ws;

	atomic_dec(&ws->queued);
	ws->shard.mech->handler.run(sim_event_of(ew));
}

static void work_fn(struct work_struct *work)
{
	run(container_of(work, struct event_work, work));
}

static void kwork_fn(struct kthread_work *kwork)
{
	struct event_work *ew = container_of(kwork, struct event_work, kwork);
	struct mech_shard *shard = &ew->ws->shard;

	mech_follow_line(shard);
	run(ew);
	mech_share_cpu(shard);
}

static irqreturn_t work_top_half(int irq, void *data)
{
	struct work_shard *ws = data;
	struct mech_shard *shard = &ws->shard;
	struct sim_batch events;
	u32 before, count;

	sim_ack(shard->line);
	events = sim_read(shard->line, MECH_BUDGET);
	before = atomic_read(&ws->queued);
	count = min_t(u32, events.count, shard->mech->config->depth - before);
	atomic_add(count, &ws->queued);
	mech_note_queued(shard, before + count);
	if (count && !before)
		mech_note_wakeup(shard);

	while (count--) {
		struct event_work *ew = sim_priv(sim_batch_pop(&events));

		ew->ws = ws;
		if (ws->workqueue) {
			INIT_WORK(&ew->work, work_fn);
			queue_work(ws->workqueue, &ew->work);
		} else {
			kthread_init_work(&ew->kwork, kwork_fn);
			kthread_queue_work(&ws->worker, &ew->kwork);
		}
	}
	while (events.count)
		shard->mech->handler.end(sim_batch_pop(&events), -EBUSY);
	return IRQ_HANDLED;
}

static int workqueue_setup_shard(struct mech_shard *shard)
{
	struct work_shard *ws = container_of(shard, struct work_shard, shard);
	const struct halfsync_config *config = shard->mech->config;
	bool bound = config->mechanism == HALFSYNC_MECH_WORKQUEUE;

	ws->workqueue = alloc_workqueue("halfsync", WQ_HIGHPRI | (bound ? WQ_PERCPU : WQ_UNBOUND),
					config->max_workers);
	return ws->workqueue ? 0 : -ENOMEM;
}

static void workqueue_teardown_shard(struct mech_shard *shard)
{
	destroy_workqueue(container_of(shard, struct work_shard, shard)->workqueue);
}

static int kworker_setup_shard(struct mech_shard *shard)
{
	struct work_shard *ws = container_of(shard, struct work_shard, shard);

	kthread_init_worker(&ws->worker);
	return mech_add_thread(shard, kthread_worker_fn, &ws->worker);
}

static void work_add_stats(struct mech_shard *shard, struct halfsync_stats *stats)
{
	struct work_shard *ws = container_of(shard, struct work_shard, shard);

	stats->counters.queued += atomic_read(&ws->queued);
}

#define WORKQUEUE_MECHANISM {				\
	.drops = true,					\
	.workers = HALFSYNC_MAX_WORKERS,		\
	.shard_size = sizeof(struct work_shard),		\
	.top_half = work_top_half,			\
	.submit = mech_post,				\
	.event_size = sizeof(struct event_work),	\
	.setup_shard = workqueue_setup_shard,		\
	.teardown_shard = workqueue_teardown_shard,	\
	.add_stats = work_add_stats,			\
}

const struct mech_ops mech_workqueue = WORKQUEUE_MECHANISM;
const struct mech_ops mech_workqueue_unbound = WORKQUEUE_MECHANISM;

const struct mech_ops mech_kthread_worker = {
	.drops = true,
	.shard_size = sizeof(struct work_shard),
	.top_half = work_top_half,
	.submit = mech_post,
	.event_size = sizeof(struct event_work),
	.setup_shard = kworker_setup_shard,
	.teardown_shard = mech_stop_threads,
	.add_stats = work_add_stats,
};
