// SPDX-License-Identifier: GPL-2.0
/* What all mechanisms share: their table, and attaching one to the device. */
#include <linux/slab.h>

#include "attach.h"
#include "chain.h"
#include "common/abi_tables.h"
#include "common/budget.h"
#include "threads.h"

/* Descriptors for writers that run their own events, and for stock mechanisms' batches. */
#define SPARE_DESCRIPTORS	96

static const struct mech_ops *const mechanisms[] = {
	[HALFSYNC_MECH_HALFSYNC] = &mech_halfsync,
	[HALFSYNC_MECH_LEADER_FOLLOWERS] = &mech_leader_followers,
	[HALFSYNC_MECH_WORKQUEUE] = &mech_workqueue,
	[HALFSYNC_MECH_WORKQUEUE_UNBOUND] = &mech_workqueue_unbound,
	[HALFSYNC_MECH_WORKQUEUE_FIFO] = &mech_workqueue_fifo,
	[HALFSYNC_MECH_KTHREAD_WORKER] = &mech_kthread_worker,
	[HALFSYNC_MECH_THREADED] = &mech_threaded,
	[HALFSYNC_MECH_ONESHOT] = &mech_oneshot,
	[HALFSYNC_MECH_SOFTIRQ] = &mech_softirq,
	[HALFSYNC_MECH_INLINE] = &mech_inline,
#ifdef CONFIG_NET
	[HALFSYNC_MECH_NAPI] = &mech_napi,
#endif
	[HALFSYNC_MECH_ONESHOT_SPLIT] = &mech_oneshot_split,
};

/* NULL if this kernel cannot have it. */
const struct mech_ops *mech_ops_of(enum halfsync_mechanism mechanism)
{
	return mechanisms[mechanism];
}

static u32 count_queues(const struct halfsync_config *config)
{
	return config->stages + (config->child_mode == HALFSYNC_CHILD_POOL);
}

/* Enough for everywhere that an event can be. */
static u32 count_descriptors(const struct mech *mech)
{
	const struct halfsync_config *config = mech->config;

	/* A stock queue would drop what it cannot hold, so writers get no more than that. */
	if (mech->ops->drops && !config->rate)
		return config->depth;
	return config->depth + config->stages * (config->depth + config->max_workers) +
	       SPARE_DESCRIPTORS;
}

/*
 * Tells the device what a mechanism whose first four fields are set needs of it. Returns
 * the mechanism's own bytes per shard, at most: no stock one needs as much as ours.
 */
u64 mech_plan(struct mech *mech)
{
	const struct halfsync_config *config = mech->config;

	mech->ops = mech_ops_of(config->mechanism);
	mech->may_sleep = mechanism_facts[config->mechanism].may_sleep;
	mech->sim->descriptors = count_descriptors(mech);
	mech->sim->priv_size = mech->ops->event_size;
	/* A shared FIFO cannot hold back one tenant, so keep each to its share before it. */
	if (config->tenants > 1 && halfsync_pushes_back(config->policy))
		mech->sim->quota = halfsync_tenant_share(config->depth, config->tenants);

	return count_queues(config) * halfsync_shard_bytes(config->depth, config->max_workers) +
	       children_shard_bytes(config, mech->sim->descriptors);
}

/* Those of the threads that it starts with which count against the module's limit. */
static u64 count_shared_threads(const struct mech *mech)
{
	const struct halfsync_config *config = mech->config;
	u64 each = mech->ops->irq_thread ? 1 : count_queues(config) * config->min_workers;
	u64 free = BUDGET_OWN_THREADS * num_present_cpus();

	if (!mechanism_facts[config->mechanism].own_thread)
		return 0;
	return max(config->shards * each, free) - free;
}

static int start_shard(struct mech *mech, struct sim_line *line)
{
	const struct mech_ops *ops = mech->ops;
	struct mech_shard *shard;
	int err;

	shard = kzalloc(ops->shard_size, GFP_KERNEL);
	if (!shard)
		return -ENOMEM;
	mech->shards[line->index] = shard;
	shard->mech = mech;
	shard->line = line;
	shard->hog.next_check = jiffies;
	shard->threads = kcalloc(mech->config->max_workers, sizeof(*shard->threads), GFP_KERNEL);
	if (!shard->threads)
		return -ENOMEM;

	err = ops->setup_shard ? ops->setup_shard(shard) : 0;
	if (err)
		return err;
	shard->ready = true;

	/* Without IRQF_NO_THREAD, PREEMPT_RT would move the top half to a thread. */
	err = request_threaded_irq(line->irq, ops->top_half, ops->irq_thread,
				   ops->irq_flags | IRQF_NO_THREAD, mech->irq_name, shard);
	shard->requested = !err;
	if (!err && ops->irq_thread)
		mech_adopt_irq_thread(shard);
	return err;
}

/* Attaches the mechanism to the device that mech_plan() described. */
int mech_start(struct mech *mech)
{
	int err;

	snprintf(mech->irq_name, sizeof(mech->irq_name), "halfsync-%s", mech->sim->name);
	mech->shards = kcalloc(mech->config->shards, sizeof(*mech->shards), GFP_KERNEL);
	if (!mech->shards)
		return -ENOMEM;
	mech->shared_threads = count_shared_threads(mech);
	if (!budget_take(BUDGET_THREADS, mech->shared_threads)) {
		mech->reason = "the module is at its limit of 512 threads per CPU: use fewer workers";
		kfree(mech->shards);
		return -ENOSPC;
	}

	err = mech->ops->setup ? mech->ops->setup(mech) : 0;
	for_each_line(line, mech->sim)
		err = err ?: start_shard(mech, line);
	if (err)
		mech_stop(mech);
	return err;
}

/*
 * A real-time task on a shard's CPU can keep its threads from ever running, and so from
 * finishing. The caller is running, so bring them all to its CPU, at an ordinary priority.
 */
static void move_threads_here(struct mech *mech)
{
	const struct cpumask *here = cpumask_of(raw_smp_processor_id());

	for_each_line(line, mech->sim) {
		struct mech_shard *shard = mech->shards[line->index];

		irq_set_affinity(line->irq, here);
		if (shard)
			mech_move_threads(shard, here);
		cond_resched();
	}
}

/* Every event has ended. Waits until the mechanism's own counters say so, or for a signal. */
int mech_flush(struct mech *mech)
{
	return mech->ops->flush ? mech->ops->flush(mech) : 0;
}

/* The lines are closed, and the handler returns at once. Lets every event end soon. */
void mech_cancel(struct mech *mech)
{
	move_threads_here(mech);
	if (mech->ops->cancel)
		mech->ops->cancel(mech);
}

/* No event may be in flight. Once this returns, no handler is running either. */
void mech_stop(struct mech *mech)
{
	const struct mech_ops *ops = mech->ops;

	move_threads_here(mech);
	if (ops->quiesce)
		ops->quiesce(mech);
	for_each_line(line, mech->sim) {
		struct mech_shard *shard = mech->shards[line->index];

		if (shard && shard->requested)
			free_irq(line->irq, shard);
		if (shard && shard->ready && ops->teardown_shard)
			ops->teardown_shard(shard);
	}
	if (ops->teardown)
		ops->teardown(mech);
	for_each_line(line, mech->sim) {
		struct mech_shard *shard = mech->shards[line->index];

		if (shard)
			kfree(shard->threads);
		kfree(shard);
		cond_resched();
	}
	kfree(mech->shards);
	budget_return(BUDGET_THREADS, mech->shared_threads);
}

/* May an event with these HALFSYNC_* flags be written? */
int mech_check_event(const struct mech *mech, u32 flags)
{
	if ((flags & HALFSYNC_URGENT && !mech->ops->is_ours) ||
	    (flags & HALFSYNC_KEYED && !mechanism_facts[mech->config->mechanism].in_order))
		return -EOPNOTSUPP;
	/* The generator could fill the queue, and the top half drop an accepted event. */
	return mech->ops->drops && mech->config->rate ? -EBUSY : 0;
}

/* The submit operation where a place in the device's FIFO is a promise to run the event. */
int mech_post(struct mech_shard *shard, struct sim_event *event, u32 flags)
{
	s64 place = sim_post(event, !(flags & SUBMIT_BATCH));

	if (place >= 0)
		return 0;
	sim_unreserve(event);
	return place;
}

void mech_fetch_written(struct mech_shard *shard, bool fifo_full)
{
	if (shard->mech->ops->fetch_written)
		shard->mech->ops->fetch_written(shard, fifo_full);
}

void mech_add_stats(struct mech_shard *shard, struct halfsync_stats *stats)
{
	struct halfsync_counters *counters = &stats->counters;
	const struct mech_ops *ops = shard->mech->ops;

	counters->wakeups += READ_ONCE(shard->wakeups);
	counters->queued_max = max_t(u64, counters->queued_max, READ_ONCE(shard->queued_max));
	counters->workers += shard->nr_threads + !!shard->irq_thread;
	if (ops->add_stats)
		ops->add_stats(shard, stats);
}
