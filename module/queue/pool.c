// SPDX-License-Identifier: GPL-2.0
/*
 * How many workers a shard has.
 *
 * Making a thread takes far longer than an item should wait. So once workers block,
 * the pool keeps some idle ones in hand. It stops those that have been idle for a
 * second, and at its minimum it has no timer running.
 */
#include <linux/slab.h>

#include "blocking.h"
#include "placement.h"
#include "pool.h"
#include "priority.h"

#define IDLE_TIMEOUT	HZ

/* Should a shard with @idle idle workers have more? It wants some once any are away. */
static bool is_short(const struct hsq_shard *shard, u32 idle)
{
	int away = hsq_blocked_or_aside(shard);

	return away > 0 && idle < 2 + away / 4;
}

bool hsq_pool_is_low(const struct hsq_shard *shard)
{
	return is_short(shard, shard->pool.idle_count);
}

/* A shard leaves at least as many of the shared spare workers as it has taken. */
bool hsq_pool_can_grow(const struct hsq_shard *shard)
{
	const struct halfsync_queue_config *config = &shard->queue->config;
	int taken = shard->stats.workers - config->min_workers;

	return shard->stats.workers < config->max_workers && !shard->pool.stopping &&
	       (!config->spare_workers || atomic_read(config->spare_workers) > taken);
}

/* Asks for another worker. The caller holds the shard's lock. */
void hsq_pool_grow(struct hsq_shard *shard)
{
	if (shard->pool.growing || !hsq_pool_can_grow(shard))
		return;
	shard->pool.growing = true;
	queue_work(system_highpri_wq, &shard->pool.grow);
}

/* Named "hs/QUEUE/SHARD:WORKER" or the like, with as much of QUEUE as ps can show. */
static struct task_struct *create_thread(struct hsq_shard *shard, int (*function)(void *),
					 void *data, const char *prefix, const char *suffix)
{
	int room = TASK_COMM_LEN - 1 - snprintf(NULL, 0, "%s//%u%s", prefix, shard->index, suffix);
	struct task_struct *task;

	task = kthread_create_on_node(function, data, cpu_to_node(READ_ONCE(shard->pool.cpu)),
				      "%s/%.*s/%u%s", prefix, room, shard->queue->name,
				      shard->index, suffix);
	if (!IS_ERR(task))
		hsq_place_new_thread(shard, task);
	return task;
}

static void stop_thread(struct task_struct *task)
{
	hsq_unpin_thread(task);
	kthread_stop(task);
}

/* Changes the count of workers, and with it that of the shared spare ones. */
static void count_workers(struct hsq_shard *shard, int change)
{
	const struct halfsync_queue_config *config = &shard->queue->config;

	if (config->spare_workers && shard->stats.workers + (change > 0) > config->min_workers)
		atomic_sub(change, config->spare_workers);
	shard->stats.workers += change;
}

static int add_worker(struct hsq_shard *shard)
{
	const struct halfsync_queue_config *config = &shard->queue->config;
	struct hsq_pool *pool = &shard->pool;
	struct hsq_worker *worker;
	struct task_struct *task;
	unsigned long flags;
	char suffix[8];

	lockdep_assert_held(&pool->mutex);
	worker = kzalloc_node(sizeof(*worker), GFP_KERNEL, cpu_to_node(READ_ONCE(pool->cpu)));
	if (!worker)
		return -ENOMEM;
	worker->claim.shard = shard;
	worker->state = HSQ_IDLE;
	worker->number = find_first_zero_bit(pool->numbers, HALFSYNC_MAX_WORKERS);
	kthread_init_work(&worker->demote, hsq_demote_work);
	snprintf(suffix, sizeof(suffix), ":%u", worker->number);
	task = create_thread(shard, hsq_worker_thread, worker, "hs", suffix);
	if (IS_ERR(task)) {
		kfree(worker);
		return PTR_ERR(task);
	}

	worker->task = task;
	__set_bit(worker->number, pool->numbers);
	list_add(&worker->link, &pool->workers);
	if (pool->unpinned)
		hsq_unpin_thread(task);
	else
		hsq_set_priority(task, config->sched, config->priority);
	wake_up_process(task);

	flags = hsq_lock(shard);
	worker->idle_since = jiffies;
	list_add(&worker->idle_link, &pool->idle);
	pool->idle_count++;
	count_workers(shard, 1);
	hsq_unlock(shard, flags);
	return 0;
}

static void free_worker(struct hsq_pool *pool, struct hsq_worker *worker)
{
	__clear_bit(worker->number, pool->numbers);
	list_del(&worker->link);
	kfree(worker);
}

/* After a failure the present workers carry on, and the next wake-up asks again. */
static void grow(struct work_struct *work)
{
	struct hsq_shard *shard = container_of(work, struct hsq_shard, pool.grow);
	struct hsq_pool *pool = &shard->pool;
	bool wanted;
	int err = 0;

	do {
		mutex_lock(&pool->mutex);
		raw_spin_lock_irq(&shard->lock);
		wanted = !err && hsq_pool_can_grow(shard) &&
			 (!pool->idle_count || is_short(shard, pool->idle_count / 2));
		pool->growing = wanted;
		raw_spin_unlock_irq(&shard->lock);
		if (wanted)
			err = add_worker(shard);
		mutex_unlock(&pool->mutex);
	} while (wanted);
	queue_delayed_work(system_highpri_wq, &pool->shrink, IDLE_TIMEOUT);
}

/* Takes the longest-idle worker out of reach of a wake-up, if its time is up. */
static struct hsq_worker *take_timed_out(struct hsq_shard *shard, bool *surplus)
{
	struct hsq_pool *pool = &shard->pool;
	struct hsq_worker *worker = NULL;

	raw_spin_lock_irq(&shard->lock);
	*surplus = shard->stats.workers > shard->queue->config.min_workers;
	if (*surplus && pool->idle_count > 1 && !is_short(shard, pool->idle_count / 2)) {
		worker = list_last_entry(&pool->idle, struct hsq_worker, idle_link);
		if (time_after_eq(jiffies, worker->idle_since + IDLE_TIMEOUT)) {
			list_del(&worker->idle_link);
			pool->idle_count--;
			count_workers(shard, -1);
		} else {
			worker = NULL;
		}
	}
	raw_spin_unlock_irq(&shard->lock);
	return worker;
}

static void shrink(struct work_struct *work)
{
	struct hsq_shard *shard = container_of(work, struct hsq_shard, pool.shrink.work);
	struct hsq_worker *worker;
	bool surplus;

	mutex_lock(&shard->pool.mutex);
	while ((worker = take_timed_out(shard, &surplus))) {
		stop_thread(worker->task);
		free_worker(&shard->pool, worker);
	}
	mutex_unlock(&shard->pool.mutex);
	if (surplus)
		queue_delayed_work(system_highpri_wq, &shard->pool.shrink, IDLE_TIMEOUT);
}

void hsq_pool_init(struct hsq_shard *shard)
{
	struct hsq_pool *pool = &shard->pool;

	INIT_LIST_HEAD(&pool->idle);
	INIT_LIST_HEAD(&pool->workers);
	mutex_init(&pool->mutex);
	INIT_WORK(&pool->grow, grow);
	INIT_DELAYED_WORK(&pool->shrink, shrink);
	kthread_init_worker(&pool->demotions);
	hsq_blocking_init(shard);
}

static int start_demoter(struct hsq_shard *shard)
{
	const struct halfsync_queue_config *config = &shard->queue->config;
	struct task_struct *task;

	if (config->max_workers == 1 || config->sched == HALFSYNC_SCHED_OTHER ||
	    config->priority == MAX_RT_PRIO - 1)
		return 0;
	task = create_thread(shard, kthread_worker_fn, &shard->pool.demotions, "hsd", "");
	if (IS_ERR(task))
		return PTR_ERR(task);
	hsq_set_priority(task, HALFSYNC_SCHED_FIFO, config->priority + 1);
	wake_up_process(task);
	shard->pool.demoter = task;
	return 0;
}

/* hsq_pool_stop() undoes this, even if it fails. */
int hsq_pool_start(struct hsq_shard *shard)
{
	int err;

	mutex_lock(&shard->pool.mutex);
	err = start_demoter(shard);
	for (u32 i = 0; !err && i < shard->queue->config.min_workers; i++)
		err = add_worker(shard);
	mutex_unlock(&shard->pool.mutex);
	return err;
}

/* For a shard that is closed for good: lets its workers finish wherever they can. */
void hsq_pool_unpin(struct hsq_shard *shard)
{
	struct hsq_pool *pool = &shard->pool;
	struct hsq_worker *worker;

	mutex_lock(&pool->mutex);
	WRITE_ONCE(pool->unpinned, true);
	list_for_each_entry(worker, &pool->workers, link)
		hsq_unpin_thread(worker->task);
	if (pool->demoter)
		hsq_unpin_thread(pool->demoter);
	mutex_unlock(&pool->mutex);
}

/* The shard must be drained, and its queue off the hotplug list. */
void hsq_pool_stop(struct hsq_shard *shard)
{
	struct hsq_pool *pool = &shard->pool;
	struct hsq_worker *worker, *next;

	raw_spin_lock_irq(&shard->lock);
	pool->stopping = true;
	raw_spin_unlock_irq(&shard->lock);
	cancel_work_sync(&pool->move);
	cancel_work_sync(&pool->grow);
	cancel_delayed_work_sync(&pool->shrink);
	hsq_pool_unpin(shard);

	/* Free none until all have stopped: the idle list links them together. */
	list_for_each_entry(worker, &pool->workers, link)
		kthread_stop(worker->task);
	if (pool->demoter)
		kthread_stop(pool->demoter);
	irq_work_sync(&pool->replace);
	list_for_each_entry_safe(worker, next, &pool->workers, link) {
		count_workers(shard, -1);
		free_worker(pool, worker);
	}
}
