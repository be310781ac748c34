/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HSQ_POOL_TYPES_H
#define HSQ_POOL_TYPES_H

#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/preempt.h>
#include <linux/workqueue.h>

#include "backlog.h"

struct hsq_shard;

/**
 * struct hsq_claim - what a thread remembers of the item that it runs; private to it
 * @shard: where the item came from; constant
 * @role: what the item is; %HSQ_PLAIN between items
 * @epoch: copy of the item's
 * @held: likewise
 * @parent: a child's parent, or the item itself once it has spawned
 * @children: what it has spawned
 */
struct hsq_claim {
	struct hsq_shard *shard;
	enum hsq_role role;
	u32 epoch;
	struct halfsync_key *held;
	struct halfsync_item *parent;
	struct halfsync_batch children;
};

/* The first two count in &hsq_pool.running. */
enum hsq_worker_state {
	HSQ_RUNNING,	/* or woken, and about to run */
	HSQ_HELD_UP,	/* waits for room in another queue, and is not to be replaced */
	HSQ_BLOCKED,	/* sleeps in a callback */
	HSQ_ASIDE,	/* finishes a long item, and has been replaced */
	HSQ_IDLE,
};

/**
 * struct hsq_worker - one of a shard's threads
 * @claim: its item
 * @task: constant
 * @number: tells its name from the others'; constant
 * @state: &enum hsq_worker_state. The worker and the watchdog compete to take it out of
 *	%HSQ_RUNNING, and so use cmpxchg(). To and from %HSQ_IDLE it changes under
 *	the shard's lock.
 * @in_round: it is running items. Written under the shard's lock.
 * @round: Items that it is to run before it reads the clock and the device again. The
 *	watchdog and its own return from a sleep end the round early.
 * @began_ns: local_clock() at the start of its round, plus the time that it has been
 *	off the CPU since. The worker writes it, and the watchdog reads it.
 * @left_ns: when it left the CPU, or 0 while it is on it. Likewise.
 * @notifier: tells it when it leaves the CPU and comes back
 * @demoted: It has given up its real-time policy. This and the next two fields belong
 *	to the worker, except while @demote is pending or running.
 * @saved_policy: that policy
 * @saved_priority: its priority, or 0 if it had none to give up
 * @demote: has the pool's demoter do that
 * @idle_since: when it went idle, in jiffies. Under the shard's lock.
 * @idle_link: in the pool's idle list, under the shard's lock
 * @link: in the pool's list of workers, under the pool's mutex
 */
struct hsq_worker {
	struct hsq_claim claim;
	struct task_struct *task;
	u32 number;
	u32 state;
	bool in_round;
	u32 round;
	u64 began_ns;
	u64 left_ns;
#ifdef CONFIG_PREEMPT_NOTIFIERS
	struct preempt_notifier notifier;
#endif
	bool demoted;
	u8 saved_policy;
	u8 saved_priority;
	struct kthread_work demote;
	unsigned long idle_since;
	struct list_head idle_link;
	struct list_head link;
};

/**
 * struct hsq_pool - a shard's workers; under the shard's lock unless a field says otherwise
 * @running: Workers that will look at the backlog without being woken. It changes
 *	without the lock when one of them blocks or comes back.
 * @max_running: 1, or with spread the number of CPUs; constant
 * @latest: the last worker to start or resume a round, which also writes it without
 *	the lock. It is never an idle one, and so never a freed one.
 * @idle: the most recently idle first
 * @idle_count: its length
 * @overloaded: workers run at ordinary priority until they have caught up
 * @spinning: a worker spins for work, and needs interrupts to bring it
 * @growing: @grow is on its way
 * @stopping: no more work is to be queued for the pool
 * @unpinned: workers keep ordinary priority and any CPU, for good; read locklessly
 * @cpu: where the workers belong; read locklessly
 * @first_cpu: where they began; constant
 * @moved: when @cpu last changed, in jiffies
 * @replace: acts for a worker that has blocked
 * @demoter: a thread one priority above the workers, if they can be set aside; constant
 * @demotions: its work
 * @mutex: guards @workers and @numbers, and is held while a thread is made or stopped
 * @workers: all of them
 * @numbers: those that are in their names
 * @grow: makes workers
 * @shrink: stops those that have been idle for a while
 * @move: takes them to @cpu
 */
struct hsq_pool {
	atomic_t running;
	u32 max_running;
	struct hsq_worker *latest;
	struct list_head idle;
	u32 idle_count;
	bool overloaded;
	bool spinning;
	bool growing;
	bool stopping;
	bool unpinned;
	u32 cpu;
	u32 first_cpu;
	unsigned long moved;
	struct irq_work replace;
	struct task_struct *demoter;
	struct kthread_worker demotions;

	struct mutex mutex;
	struct list_head workers;
	DECLARE_BITMAP(numbers, HALFSYNC_MAX_WORKERS);
	struct work_struct grow;
	struct delayed_work shrink;
	struct work_struct move;
};

/* worker.c */
int hsq_worker_thread(void *data);

/* The worker that @task is, of any queue, or NULL. One that is exiting may have been freed. */
static inline struct hsq_worker *hsq_worker_of(struct task_struct *task)
{
	if (kthread_func(task) != hsq_worker_thread || task->flags & PF_EXITING)
		return NULL;
	return kthread_data(task);
}

#endif /* HSQ_POOL_TYPES_H */
