// SPDX-License-Identifier: GPL-2.0
/* Creating and destroying queues. */
#include <linux/cpuhotplug.h>
#include <linux/export.h>
#include <linux/sched/prio.h>
#include <linux/slab.h>

#include "common/budget.h"
#include "common/cpus.h"
#include "queue.h"
#include "shard.h"

/* Set once, before any queue exists. */
static enum cpuhp_state hotplug_state;

static const char *check_callbacks(const struct halfsync_queue_config *config)
{
	const struct halfsync_ops *ops = &config->ops;

	if (!config->name || !ops->run)
		return "a queue needs a name and the run callback";
	if (ops->fetch && !ops->mask)
		return "the fetch callback needs the mask callback";
	if (!ops->child != !ops->resume)
		return "the child and resume callbacks need each other";
	if (!ops->drop && (config->policy == HALFSYNC_DROP_OLDEST || ops->fetch))
		return "drop-oldest and the fetch callback need the drop callback";
	return NULL;
}

static const char *check_settings(const struct halfsync_queue_config *config)
{
	if (config->policy > HALFSYNC_CALLER_RUNS || config->sched > HALFSYNC_SCHED_RR)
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
	if (config->moderation_ns > 10 * NSEC_PER_MSEC ||
	    (config->moderation_ns && config->moderation_ns < MIN_HOLD_NS))
		return "moderation_ns must be 0, or 10 us to 10 ms";
	if (config->poll_ns > NSEC_PER_SEC)
		return "poll_ns must be at most 1 s";
	if (!cpumask_intersects(config->cpus, cpu_online_mask))
		return "cpus must include an online CPU";
	return NULL;
}

/* Keys are held by waiting items, by started ones, and by submitters that run theirs. */
static u32 max_keys(u32 depth, u32 max_workers)
{
	return depth + max_workers + MAX_GUESTS;
}

/* An upper bound, for callers that keep a memory budget. */
u64 queue_shard_bytes(u32 depth, u32 max_workers)
{
	return sizeof(struct shard) + max_keys(depth, max_workers) *
	       (sizeof(struct halfsync_key) + 2 * sizeof(struct hlist_head));
}

static int start_shard(struct shard *shard)
{
	const struct halfsync_queue_config *config = &shard->queue->config;
	int err;

	err = backlog_init(&shard->backlog, max_keys(config->depth, config->max_workers),
			   config->policy == HALFSYNC_DROP_OLDEST);
	/* Whoever steps the queue counts as its running worker, so none is summoned. */
	shard->running = !!config->clock;
	return err || config->clock ? err : pool_start(shard);
}

static void free_queue(struct halfsync_queue *queue)
{
	cpuhp_state_remove_instance_nocalls(hotplug_state, &queue->hotplug);
	for_each_shard(shard, queue) {
		hrtimer_cancel(&shard->timer);
		pool_stop(shard);
		waker_destroy(&shard->progress);
		backlog_destroy(&shard->backlog);
	}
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
	if (!queue->shards) {
		kfree(queue);
		return NULL;
	}

	queue->config = *config;
	strscpy(queue->name, config->name, sizeof(queue->name));
	/* Even by request, workers may not starve PREEMPT_RT's timer and RCU threads for long. */
	queue->debt_limit_ns = (config->sched == HALFSYNC_SCHED_ADAPTIVE ? 2 : 500) * NSEC_PER_MSEC;
	queue->tenant_share = config->depth / config->tenants;
	queue->pushes_back = queue_pushes_back(config->policy);
	queue->sorts_all = config->policy == HALFSYNC_DROP_OLDEST || config->tenants > 1;
	mutex_init(&queue->flush_mutex);
	spin_lock_init(&queue->guests_lock);
	INIT_LIST_HEAD(&queue->guests);

	for_each_shard(shard, queue) {
		shard->queue = queue;
		shard->index = shard - queue->shards;
		shard->cpu = cpu_of_shard(shard->index, config->cpus);
		raw_spin_lock_init(&shard->lock);
		waker_init(&shard->progress);
		intake_init(shard);
		pool_init(shard);
	}
	/* Without calls this cannot fail. */
	cpuhp_state_add_instance_nocalls(hotplug_state, &queue->hotplug);
	return queue;
}

static struct halfsync_queue *create(struct halfsync_queue_config *config, const char **reason)
{
	struct halfsync_queue *queue;
	int err = 0;

	config->cpus = config->cpus ?: cpu_online_mask;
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
	if (!err)
		return queue;

	if (err != -ENOMEM)
		*reason = err == -ENOSPC ? BUDGET_NO_THREADS : "cannot start a thread";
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
EXPORT_SYMBOL_GPL(halfsync_create);

void halfsync_destroy(struct halfsync_queue *queue)
{
	if (WARN_ON_ONCE(runner_current(queue)))
		return;
	waits_drain(queue, TASK_IDLE);
	free_queue(queue);
}
EXPORT_SYMBOL_GPL(halfsync_destroy);

void halfsync_read_stats(struct halfsync_queue *queue, u32 index,
			 struct halfsync_queue_stats *stats)
{
	struct shard *shard = &queue->shards[index];
	unsigned long flags;

	raw_spin_lock_irqsave(&shard->lock, flags);
	shard_settle(shard);
	*stats = shard->stats;
	stats->queued = shard->waiting;
	stats->throttled = shard->throttled;
	raw_spin_unlock_irqrestore(&shard->lock, flags);
}
EXPORT_SYMBOL_GPL(halfsync_read_stats);

static int cpu_came_online(unsigned int cpu, struct hlist_node *node)
{
	struct halfsync_queue *queue = container_of(node, struct halfsync_queue, hotplug);

	for_each_shard(shard, queue) {
		if (shard->cpu == cpu) {
			pool_rehome(shard);
			intake_rehome(shard);
		}
	}
	return 0;
}

int queue_module_init(void)
{
	int state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "halfsync:online",
					    cpu_came_online, NULL);

	if (state < 0)
		return state;
	hotplug_state = state;
	preempt_notifier_inc();
	return 0;
}

void queue_module_exit(void)
{
	preempt_notifier_dec();
	cpuhp_remove_multi_state(hotplug_state);
}
