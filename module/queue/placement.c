// SPDX-License-Identifier: GPL-2.0
/* Which CPU a shard's workers run on: the one that takes its interrupt. */
#include <linux/cpuhotplug.h>
#include <linux/sched/isolation.h>
#include <linux/slab.h>

#include "placement.h"
#include "priority.h"

/* An interrupt that roams does not drag the workers along more often than this. */
#define MOVE_INTERVAL	(HZ / 10)

/* One hotplug state serves all queues, and exists while there are any. */
static DEFINE_MUTEX(hotplug_mutex);
static unsigned int hotplug_users;
static int hotplug_state;

/* The online CPUs that isolcpus= and nohz_full= have left for the kernel's own work. */
static void get_housekeeping(struct cpumask *cpus)
{
	rcu_read_lock();
	cpumask_and(cpus, cpu_online_mask, housekeeping_cpumask(HK_TYPE_DOMAIN));
	if (cpumask_intersects(cpus, housekeeping_cpumask(HK_TYPE_KTHREAD)))
		cpumask_and(cpus, cpus, housekeeping_cpumask(HK_TYPE_KTHREAD));
	rcu_read_unlock();
}

/* While the shard's CPU is offline, the queue's others serve. If they are too, any does. */
static void place(struct hsq_shard *shard, struct task_struct *task)
{
	const struct halfsync_queue *queue = shard->queue;

	if (READ_ONCE(shard->pool.unpinned))
		return;
	if (queue->config.spread ||
	    set_cpus_allowed_ptr(task, cpumask_of(READ_ONCE(shard->pool.cpu))))
		set_cpus_allowed_ptr(task, &queue->cpus);
}

/* For a thread that has not run yet. */
void hsq_place_new_thread(struct hsq_shard *shard, struct task_struct *task)
{
	/* Without this, the kernel resets a kthread's CPUs whenever it sees fit. */
	kthread_bind(task, raw_smp_processor_id());
	place(shard, task);
}

/* Lets a thread get to its end, even if a real-time task has taken its CPU for good. */
void hsq_unpin_thread(struct task_struct *task)
{
	cpumask_var_t cpus;

	set_user_nice(task, MIN_NICE);
	hsq_set_priority(task, HALFSYNC_SCHED_OTHER, 0);
	if (!alloc_cpumask_var(&cpus, GFP_KERNEL))
		return;
	get_housekeeping(cpus);
	set_cpus_allowed_ptr(task, cpus);
	free_cpumask_var(cpus);
}

static void move_threads(struct work_struct *work)
{
	struct hsq_shard *shard = container_of(work, struct hsq_shard, pool.move);
	struct hsq_worker *worker;

	mutex_lock(&shard->pool.mutex);
	if (shard->pool.demoter)
		place(shard, shard->pool.demoter);
	list_for_each_entry(worker, &shard->pool.workers, link)
		place(shard, worker->task);
	mutex_unlock(&shard->pool.mutex);
}

/* The caller holds the shard's lock, and then has the threads moved. */
static void set_cpu(struct hsq_shard *shard, u32 cpu)
{
	struct halfsync_queue *queue = shard->queue;
	struct hsq_shard *local = &queue->shards[READ_ONCE(queue->shard_of_cpu[cpu])];

	WRITE_ONCE(shard->pool.cpu, cpu);
	if (READ_ONCE(local->pool.cpu) != cpu)
		WRITE_ONCE(queue->shard_of_cpu[cpu], shard->index);
}

/* The shard's interrupt has come to this CPU, and its workers are on another. */
void hsq_follow_interrupt(struct hsq_shard *shard)
{
	const struct halfsync_queue *queue = shard->queue;
	struct hsq_pool *pool = &shard->pool;
	u32 cpu = smp_processor_id();

	lockdep_assert_held(&shard->lock);
	if (pool->stopping || time_in_range(jiffies, pool->moved, pool->moved + MOVE_INTERVAL) ||
	    (queue->config.cpus && !cpumask_test_cpu(cpu, &queue->cpus)))
		return;
	pool->moved = jiffies;
	set_cpu(shard, cpu);
	queue_work(system_highpri_wq, &pool->move);
}

/* The scheduler moves threads off a CPU that goes down, but never back. */
static int cpu_came_online(unsigned int cpu, struct hlist_node *node)
{
	struct halfsync_queue *queue = container_of(node, struct halfsync_queue, hotplug);

	for_each_shard(shard, queue) {
		raw_spin_lock_irq(&shard->lock);
		if (shard->pool.first_cpu == cpu)
			set_cpu(shard, cpu);
		raw_spin_unlock_irq(&shard->lock);
		move_threads(&shard->pool.move);
	}
	return 0;
}

/* The shards take the queue's online CPUs in turn. A CPU without one shares another's. */
static void assign_cpus(struct halfsync_queue *queue)
{
	u32 cpu, shards = queue->config.shards;

	for_each_possible_cpu(cpu)
		queue->shard_of_cpu[cpu] = cpu % shards;
	cpu = -1;
	for_each_shard(shard, queue) {
		cpu = cpumask_next_and(cpu, &queue->cpus, cpu_online_mask);
		if (cpu >= nr_cpu_ids)
			cpu = min(cpumask_first_and(&queue->cpus, cpu_online_mask), nr_cpu_ids - 1);
		shard->pool.first_cpu = cpu;
		shard->pool.cpu = cpu;
		shard->pool.moved = jiffies - 2 * MOVE_INTERVAL;
		shard->pool.max_running = queue->config.spread ? cpumask_weight(&queue->cpus) : 1;
		INIT_WORK(&shard->pool.move, move_threads);
	}
	while (shards--)
		queue->shard_of_cpu[queue->shards[shards].pool.cpu] = shards;
}

/* For a queue whose shards are initialised and have no threads yet. */
int hsq_placement_init(struct halfsync_queue *queue)
{
	int err = 0;

	queue->shard_of_cpu = kcalloc(nr_cpu_ids, sizeof(*queue->shard_of_cpu), GFP_KERNEL);
	if (!queue->shard_of_cpu)
		return -ENOMEM;
	if (queue->config.cpus)
		cpumask_copy(&queue->cpus, queue->config.cpus);
	else
		get_housekeeping(&queue->cpus);
	assign_cpus(queue);

	mutex_lock(&hotplug_mutex);
	if (!hotplug_users)
		hotplug_state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "halfsync:online",
							cpu_came_online, NULL);
	if (hotplug_state < 0) {
		err = hotplug_state;
		kfree(queue->shard_of_cpu);
	} else {
		hotplug_users++;
		/* Without calls this cannot fail. */
		cpuhp_state_add_instance_nocalls(hotplug_state, &queue->hotplug);
	}
	mutex_unlock(&hotplug_mutex);
	return err;
}

void hsq_placement_exit(struct halfsync_queue *queue)
{
	mutex_lock(&hotplug_mutex);
	cpuhp_state_remove_instance_nocalls(hotplug_state, &queue->hotplug);
	if (!--hotplug_users)
		cpuhp_remove_multi_state(hotplug_state);
	mutex_unlock(&hotplug_mutex);
	kfree(queue->shard_of_cpu);
}
