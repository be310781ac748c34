// SPDX-License-Identifier: GPL-2.0
/*
 * A shard's pool of workers: when to make or stop one, and where they run.
 *
 * The pool grows as soon as every worker is blocked, so the next item usually
 * finds a thread ready. It sheds workers that have been idle for a while, and at
 * its minimum it has no timer running.
 */
#include <linux/kthread.h>
#include <linux/slab.h>

#include "common/budget.h"
#include "summon.h"

#define IDLE_TIMEOUT	HZ

/* Acts for a worker that has blocked. */
static void kick(struct irq_work *work)
{
	struct shard *shard = container_of(work, struct shard, kick);
	struct summons summons;

	shard_lock(shard);
	summons = pool_summon(shard, 0);
	shard_unlock(shard);
	pool_deliver(shard, summons);
}

/* Fails while the CPU is offline. The worker then runs anywhere until it is back. */
static void send_home(struct worker *worker)
{
	set_cpus_allowed_ptr(worker->runner.task, cpumask_of(worker->runner.shard->cpu));
}

static int add_worker(struct shard *shard)
{
	struct task_struct *task;
	struct worker *worker;
	int err = -ENOMEM;

	lockdep_assert_held(&shard->pool_mutex);
	if (!budget_take(BUDGET_THREADS, 1))
		return -ENOSPC;
	worker = kzalloc_node(sizeof(*worker), GFP_KERNEL, cpu_to_node(shard->cpu));
	if (!worker)
		goto err_return_budget;
	task = kthread_create_on_node(worker_thread, worker, cpu_to_node(shard->cpu), "hs/%s/%u",
				      shard->queue->name, shard->index);
	if (IS_ERR(task)) {
		err = PTR_ERR(task);
		goto err_free_worker;
	}

	worker->runner.shard = shard;
	worker->runner.task = task;
	send_home(worker);
	worker_set_policy(worker);
	list_add(&worker->pool_link, &shard->workers);

	raw_spin_lock_irq(&shard->lock);
	shard_account(shard, ktime_get_ns());
	shard->running++;
	shard->stats.workers++;
	raw_spin_unlock_irq(&shard->lock);
	wake_up_process(task);
	return 0;

err_free_worker:
	kfree(worker);
err_return_budget:
	budget_return(BUDGET_THREADS, 1);
	return err;
}

static void free_worker(struct worker *worker)
{
	list_del(&worker->pool_link);
	kfree(worker);
	budget_return(BUDGET_THREADS, 1);
}

/* After a failure the present workers carry on, and the next to block retries. */
static void grow(struct work_struct *work)
{
	struct shard *shard = container_of(work, struct shard, grow_work);
	bool wanted;
	int err = 0;

	mutex_lock(&shard->pool_mutex);
	do {
		raw_spin_lock_irq(&shard->lock);
		wanted = !err && !shard->running && pool_should_grow(shard);
		shard->growing = wanted;
		raw_spin_unlock_irq(&shard->lock);
		if (wanted)
			err = add_worker(shard);
	} while (wanted);
	mutex_unlock(&shard->pool_mutex);
	queue_delayed_work(system_highpri_wq, &shard->shrink_work, IDLE_TIMEOUT);
}

/* Takes the longest-idle worker out of reach of pool_summon(), if its time is up. */
static struct worker *take_timed_out(struct shard *shard, bool *surplus)
{
	struct worker *worker = NULL;

	raw_spin_lock_irq(&shard->lock);
	*surplus = shard->stats.workers > shard->queue->config.min_workers;
	/* One idle worker stays, for when the busy ones block. */
	if (*surplus && !list_empty(&shard->idle) && !list_is_singular(&shard->idle)) {
		worker = list_last_entry(&shard->idle, struct worker, idle_link);
		if (time_after_eq(jiffies, worker->idle_since + IDLE_TIMEOUT)) {
			list_del(&worker->idle_link);
			shard->stats.workers--;
		} else {
			worker = NULL;
		}
	}
	raw_spin_unlock_irq(&shard->lock);
	return worker;
}

static void shrink(struct work_struct *work)
{
	struct shard *shard = container_of(work, struct shard, shrink_work.work);
	struct worker *worker;
	bool surplus;

	mutex_lock(&shard->pool_mutex);
	while ((worker = take_timed_out(shard, &surplus))) {
		kthread_stop(worker->runner.task);
		free_worker(worker);
	}
	mutex_unlock(&shard->pool_mutex);
	if (surplus)
		queue_delayed_work(system_highpri_wq, &shard->shrink_work, IDLE_TIMEOUT);
}

/* The scheduler moves workers off a CPU that goes down, but never back. */
void pool_rehome(struct shard *shard)
{
	struct worker *worker;

	mutex_lock(&shard->pool_mutex);
	list_for_each_entry(worker, &shard->workers, pool_link)
		send_home(worker);
	mutex_unlock(&shard->pool_mutex);
}

void pool_init(struct shard *shard)
{
	INIT_LIST_HEAD(&shard->idle);
	INIT_LIST_HEAD(&shard->workers);
	mutex_init(&shard->pool_mutex);
	INIT_WORK(&shard->grow_work, grow);
	INIT_DELAYED_WORK(&shard->shrink_work, shrink);
	shard->kick = IRQ_WORK_INIT_HARD(kick);
}

/* pool_stop() undoes this, even if it fails. */
int pool_start(struct shard *shard)
{
	int err = 0;

	mutex_lock(&shard->pool_mutex);
	for (u32 i = 0; !err && i < shard->queue->config.min_workers; i++)
		err = add_worker(shard);
	mutex_unlock(&shard->pool_mutex);
	return err;
}

/* The shard must be drained, its timer stopped and its queue off the hotplug list. */
void pool_stop(struct shard *shard)
{
	struct worker *worker, *next;

	/* Being "running" for ever, we leave nobody a reason to kick or grow. */
	raw_spin_lock_irq(&shard->lock);
	shard->running++;
	raw_spin_unlock_irq(&shard->lock);
	/* Those who had one just before acted on it with interrupts off. */
	kick_all_cpus_sync();
	irq_work_sync(&shard->kick);
	cancel_work_sync(&shard->grow_work);
	cancel_delayed_work_sync(&shard->shrink_work);

	/* Free none until all have stopped: the idle list links them together. */
	list_for_each_entry(worker, &shard->workers, pool_link)
		kthread_stop(worker->runner.task);
	list_for_each_entry_safe(worker, next, &shard->workers, pool_link)
		free_worker(worker);
}
