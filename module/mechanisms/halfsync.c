// SPDX-License-Identifier: GPL-2.0
/* Our mechanism: sets up a queue for each stage, between top_half.c and bottom_half.c. */
#include <linux/slab.h>

#include "chain.h"
#include "common/budget.h"
#include "common/cpus.h"

/* The queues' setting, or NULL to let the workers follow their lines anywhere. */
static const struct cpumask *choose_worker_cpus(const struct mech *mech, struct cpumask *cpus)
{
	const struct cpumask *line_cpus = mech->sim->cpus;

	/* A worker that spins belongs on a CPU that has no line. */
	if (mech->config->poll_ns && 2 * mech->config->shards <= cpumask_weight(line_cpus)) {
		cpumask_copy(cpus, line_cpus);
		for_each_line(line, mech->sim)
			cpumask_clear_cpu(READ_ONCE(line->home), cpus);
		return cpus;
	}
	get_housekeeping_cpus(cpus);
	return cpumask_equal(cpus, line_cpus) ? NULL : line_cpus;
}

static struct halfsync_queue *create_queue(struct mech *mech, struct stage *stage,
					   const char *suffix, struct halfsync_ops ops)
{
	const struct halfsync_config *config = mech->config;
	char name[HALFSYNC_NAME_SIZE];
	struct halfsync_queue_config settings = {
		.name = name,
		.ops = ops,
		.data = stage,
		/* An event that is past the first queue has been admitted for good. */
		.policy = ops.fetch ? config->policy : HALFSYNC_BACKPRESSURE,
		.shards = config->shards,
		.depth = config->depth,
		.high_watermark = config->high_watermark,
		.low_watermark = config->low_watermark,
		.sample_every = config->sample_every,
		.tenants = config->tenants,
		.min_workers = config->min_workers,
		.max_workers = config->max_workers,
		.spare_workers = &budget_spare_workers,
		.cpus = choose_worker_cpus(mech, &stage->chain->worker_cpus),
		.spread = mech->spread,
		.sched = config->sched,
		.priority = config->priority,
		.moderation_ns = config->moderation_ns,
		.poll_ns = config->poll_ns,
	};

	scnprintf(name, sizeof(name), "%s%s", mech->sim->name, suffix);
	return halfsync_create(&settings, &mech->reason);
}

static int setup_stage(struct mech *mech, struct chain *chain, u32 index)
{
	const struct halfsync_config *config = mech->config;
	struct stage *stage = &chain->stages[index];
	char suffix[] = { index ? '.' : '\0', '1' + index, '\0' };
	struct halfsync_queue *queue;

	stage->run = mech->handler.run;
	stage->chain = chain;
	stage->mech = mech;
	stage->works = !config->work_stage || config->work_stage == index + 1;
	queue = create_queue(mech, stage, suffix, (struct halfsync_ops) {
		.run = config->stages > 1 || config->children ? chain_run_stage : chain_run,
		.drop = chain_drop,
		.fetch = index ? NULL : chain_fetch,
		.mask = index ? NULL : chain_mask,
		.child = children_run,
		.resume = children_resume,
	});
	if (IS_ERR(queue))
		return PTR_ERR(queue);
	stage->queue = queue;
	return 0;
}

static int chain_setup(struct mech *mech)
{
	const struct halfsync_config *config = mech->config;
	struct halfsync_queue *pool;
	struct chain *chain;
	int err;

	chain = kzalloc(sizeof(*chain), GFP_KERNEL);
	if (!chain)
		return -ENOMEM;
	mech->shared = chain;
	chain->last = &chain->stages[config->stages - 1];
	chain->plain = !mech->sim->schedule->decorated && !config->deadline_ns;

	err = children_setup(mech);
	for (u32 i = 0; !err && i < config->stages; i++)
		err = setup_stage(mech, chain, i);
	if (err || config->child_mode != HALFSYNC_CHILD_POOL)
		return err;

	pool = create_queue(mech, chain->last, ".c", (struct halfsync_ops) { .run = children_run });
	if (!IS_ERR(pool))
		chain->child_pool = pool;
	return PTR_ERR_OR_ZERO(pool);
}

static int chain_setup_shard(struct mech_shard *shard)
{
	raw_spin_lock_init(&chain_shard_of(shard)->listeners_lock);
	INIT_LIST_HEAD(&chain_shard_of(shard)->listeners);
	return 0;
}

/* An event ends inside its handler, and a queue counts it only once that has returned. */
static int chain_flush(struct mech *mech)
{
	struct chain *chain = mech->shared;
	int err = 0;

	for (struct stage *stage = chain->stages; !err && stage <= chain->last; stage++)
		err = halfsync_flush(stage->queue);
	return err;
}

/*
 * Draining a queue also frees its workers from a CPU that they cannot get. The last queue
 * goes first, or the workers of the one before might wait for room in it for ever.
 */
static void chain_cancel(struct mech *mech)
{
	struct chain *chain = mech->shared;

	if (chain->child_pool)
		halfsync_drain(chain->child_pool);
	for (u32 i = mech->config->stages; i--;)
		halfsync_drain(chain->stages[i].queue);

	/* A drained queue fetches no more. */
	for_each_line(line, mech->sim) {
		struct sim_batch events;

		while ((events = sim_read(line, HALFSYNC_MAX_FETCH)).count) {
			while (events.count)
				mech->handler.end(sim_batch_pop(&events), -ECANCELED);
			cond_resched();
		}
	}
}

static void chain_quiesce(struct mech *mech)
{
	struct chain *chain = mech->shared;

	/* A fatal signal cuts only the wait short, and destruction waits again. */
	if (chain && chain->stages[0].queue)
		halfsync_drain(chain->stages[0].queue);
}

/* In the order that events flow, so that no queue outlives one that feeds it. */
static void chain_teardown(struct mech *mech)
{
	struct chain *chain = mech->shared;

	if (!chain)
		return;
	for (struct stage *stage = chain->stages; stage <= chain->last && stage->queue; stage++)
		halfsync_destroy(stage->queue);
	if (chain->child_pool)
		halfsync_destroy(chain->child_pool);
	children_teardown(mech);
	kfree(chain);
}

static void chain_add_stats(struct mech_shard *shard, struct halfsync_stats *stats)
{
	struct halfsync_counters *counters = &stats->counters;
	struct chain *chain = shard->mech->shared;
	struct halfsync_queue_stats queue;

	for (u32 i = 0; i < shard->mech->config->stages; i++) {
		struct halfsync_stage *stage = &stats->stages[i];

		halfsync_read_stats(chain->stages[i].queue, shard->line->index, &queue);
		stage->admitted += queue.admitted;
		stage->handled += queue.handled;
		stage->queued += queue.queued;
		stage->queued_max = max_t(u64, stage->queued_max, queue.queued_max);
		stage->workers += queue.workers;
		stage->wakeups += queue.wakeups;

		counters->polls += queue.polls;
		counters->wakeups += queue.wakeups;
		counters->throttles += queue.throttles;
		counters->contended += queue.contended;
		counters->caller_ran += queue.caller_ran;
		counters->queued += queue.queued;
		counters->queued_max = max(counters->queued_max, stage->queued_max);
		counters->workers += queue.workers;
		if (!i) {
			counters->keyed += queue.keyed;
			counters->urgent += queue.urgent;
		}
		if (queue.throttled)
			stats->state |= HALFSYNC_STATE_THROTTLED;
	}
	if (chain->child_pool) {
		halfsync_read_stats(chain->child_pool, shard->line->index, &queue);
		counters->wakeups += queue.wakeups;
		counters->workers += queue.workers;
	}
	children_add_stats(shard, counters);
}

const struct mech_ops mech_halfsync = {
	.is_ours = true,
	.workers = HALFSYNC_MAX_WORKERS,
	.event_size = sizeof(struct chain_item),
	.shard_size = sizeof(struct chain_shard),
	.top_half = chain_top_half,
	.setup = chain_setup,
	.setup_shard = chain_setup_shard,
	.flush = chain_flush,
	.cancel = chain_cancel,
	.quiesce = chain_quiesce,
	.teardown = chain_teardown,
	.add_stats = chain_add_stats,
	.submit = chain_submit,
	.fetch_written = chain_fetch_written,
};
