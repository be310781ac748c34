// SPDX-License-Identifier: GPL-2.0
/* Creating and destroying queues. */
#include <linux/sched/prio.h>
#include <linux/slab.h>

#include "blocking.h"
#include "claim.h"
#include "deadlines.h"
#include "placement.h"
#include "pool.h"
#include "source.h"
#include "stats.h"
#include "waits.h"
#include "watchdog.h"

#define CREATE_TRACE_POINTS
#include "queue_trace.h"

static const char *check_callbacks(const struct halfsync_queue_config *config)
{
	const struct halfsync_ops *ops = &config->ops;

	if (!config->name || !ops->run)
		return "a queue needs a name and the run callback";
	if (!ops->child != !ops->resume)
		return "the child and resume callbacks need each other";
	if (!ops->drop && (config->policy == HALFSYNC_DROP_OLDEST ||
			   (ops->fetch && !halfsync_pushes_back(config->policy))))
		return "this policy needs the drop callback";
	return NULL;
}

static const char *check_settings(const struct halfsync_queue_config *config)
{
	static const char *const policies[] = { HALFSYNC_POLICY_NAMES };
	static const char *const scheds[] = { HALFSYNC_SCHED_NAMES };

	if (config->policy >= ARRAY_SIZE(policies) || config->sched >= ARRAY_SIZE(scheds))
		return "policy or sched is unknown";
	if (config->shards > HALFSYNC_MAX_SHARDS)
		return "shards must be at most " __stringify(HALFSYNC_MAX_SHARDS);
	if (!config->depth || config->depth > HALFSYNC_MAX_DEPTH)
		return "depth must be 1 to " __stringify(HALFSYNC_MAX_DEPTH);
	if (config->high_watermark > config->depth)
		return "high_watermark must be 1 to depth";
	if (config->low_watermark >= config->high_watermark)
		return "low_watermark must be 0 to high_watermark - 1";
	if (!config->sample_every)
		return "sample_every must be at least 1";
	if (!config->tenants || config->tenants > min_t(u32, config->depth, HALFSYNC_MAX_TENANTS))
		return "tenants must be 1 to 16, and at most depth, so that each has a slot";
	if (!config->min_workers || config->min_workers > config->max_workers ||
	    config->max_workers > HALFSYNC_MAX_WORKERS)
		return "workers must keep 1 <= min_workers <= max_workers <= 256";
	if (!config->priority || config->priority >= MAX_RT_PRIO)
		return "priority must be 1 to 99";
	if (!hsq_moderation_is_valid(config->moderation_ns))
		return "moderation_ns must be 0, or 10 us to 10 ms";
	if (config->poll_ns > NSEC_PER_SEC)
		return "poll_ns must be at most 1 s";
	if (config->cpus && !cpumask_intersects(config->cpus, cpu_online_mask))
		return "cpus must include an online CPU";
	return NULL;
}

/* Keys are held by waiting items, by started ones, and by submitters that run theirs. */
static u32 max_keys(u32 depth, u32 max_workers)
{
	return depth + max_workers + HSQ_MAX_CALLERS;
}

u64 halfsync_shard_bytes(u32 depth, u32 max_workers)
{
	return sizeof(struct hsq_shard) + max_keys(depth, max_workers) *
	       (sizeof(struct halfsync_key) + 2 * sizeof(struct hlist_head));
}

static int start_shard(struct hsq_shard *shard)
{
	const struct halfsync_queue_config *config = &shard->queue->config;
	int err;

	err = hsq_backlog_init(&shard->backlog, max_keys(config->depth, config->max_workers),
			       config->tenants > 1 || config->policy == HALFSYNC_DROP_OLDEST);
	if (err || !config->clock)
		return err ?: hsq_pool_start(shard);

	/* Whoever steps the queue counts as its running worker, so none is woken or made. */
	atomic_set(&shard->pool.running, 1);
	shard->pool.stopping = true;
	return 0;
}

static void free_queue(struct halfsync_queue *queue)
{
	hsq_debugfs_remove(queue);
	hsq_placement_exit(queue);
	for_each_shard(shard, queue) {
		hsq_pool_stop(shard);
		/* With no item and no worker, nothing starts these again. */
		hrtimer_cancel(&shard->watchdog.timer);
		hrtimer_cancel(&shard->source.hold_timer);
		hrtimer_cancel(&shard->deadlines.timer);
		hsq_keys_destroy(&shard->backlog.keys);
	}
	preempt_notifier_dec();
	kvfree(queue->shards);
	kfree(queue);
}

static struct halfsync_queue *alloc_queue(const struct halfsync_queue_config *config)
{
	struct halfsync_queue *queue;

	queue = kzalloc(sizeof(*queue), GFP_KERNEL);
	if (!queue)
		return NULL;
	queue->shards = kvcalloc(config->shards, sizeof(*queue->shards), GFP_KERNEL);
	if (!queue->shards)
		goto err_free_queue;

	queue->config = *config;
	strscpy(queue->name, config->name, sizeof(queue->name));
	queue->config.name = queue->name;
	queue->tenant_share = halfsync_tenant_share(config->depth, config->tenants);
	queue->pushes_back = halfsync_pushes_back(config->policy);
	mutex_init(&queue->flush_mutex);
	mutex_init(&queue->disable_mutex);
	spin_lock_init(&queue->callers_lock);
	INIT_LIST_HEAD(&queue->callers);
	for_each_shard(shard, queue) {
		shard->queue = queue;
		shard->index = shard - queue->shards;
		raw_spin_lock_init(&shard->lock);
		INIT_LIST_HEAD(&shard->waiters);
		shard->waits.until_timed = 1;
		hsq_source_init(shard);
		hsq_pool_init(shard);
		hsq_watchdog_init(shard);
		hsq_deadlines_init(shard);
	}
	if (hsq_placement_init(queue))
		goto err_free_queue;
	preempt_notifier_inc();
	return queue;

err_free_queue:
	kvfree(queue->shards);
	kfree(queue);
	return NULL;
}

static struct halfsync_queue *create(struct halfsync_queue_config *config, const char **reason)
{
	struct halfsync_queue *queue;
	int err = 0;

	config->shards = config->shards ?: min_t(u32, num_online_cpus(), HALFSYNC_MAX_SHARDS);
	if (!config->high_watermark) {
		config->high_watermark = HALFSYNC_HIGH_WATERMARK(config->depth);
		config->low_watermark = HALFSYNC_LOW_WATERMARK(config->high_watermark);
	}
	*reason = check_settings(config) ?: check_callbacks(config);
	if (*reason)
		return ERR_PTR(-EINVAL);

	*reason = "out of memory";
	queue = alloc_queue(config);
	if (!queue)
		return ERR_PTR(-ENOMEM);
	for_each_shard(shard, queue)
		err = err ?: start_shard(shard);
	if (!err) {
		hsq_debugfs_add(queue);
		return queue;
	}

	if (err != -ENOMEM)
		*reason = "cannot start a thread";
	free_queue(queue);
	return ERR_PTR(err);
}

struct halfsync_queue *halfsync_create(const struct halfsync_queue_config *config,
				       const char **reason)
{
	struct halfsync_queue_config resolved = *config;
	struct halfsync_queue *queue;
	const char *why;

	queue = create(&resolved, &why);
	if (IS_ERR(queue) && reason)
		*reason = why;
	else if (IS_ERR(queue))
		pr_err("cannot create queue %s: %s\n", config->name ?: "", why);
	return queue;
}

void halfsync_destroy(struct halfsync_queue *queue)
{
	if (WARN_ON_ONCE(hsq_current_claim(queue)))
		return;
	hsq_drain(queue, TASK_IDLE);
	free_queue(queue);
}
