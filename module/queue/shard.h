/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The inside of a queue.
 *
 *   intake.c   items come in: policy, watermarks, masking and polling
 *   backlog.c  items wait: keys, priorities and tenants
 *   runner.c   items run: claims, batches and continuations
 *   worker.c   the threads that run them
 *   summon.h   waking one of them
 *   pool.c     how many threads there are, and where
 *   waits.c    callers that block
 *   queue.c    creation and destruction
 *
 * A shard has two raw locks, since workers take one from inside the scheduler:
 *
 *   intake_lock -> the driver's locks, runqueue locks -> lock
 *   the lock of the "progress" wait queue -> lock
 *
 * So nothing may wake a task or call the driver while it holds "lock".
 */
#ifndef HALFSYNC_SHARD_H
#define HALFSYNC_SHARD_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/preempt.h>
#include <linux/workqueue.h>

#include "backlog.h"
#include "common/waker.h"
#include "moderation.h"

/**
 * struct runner - a thread's claim on some items
 * @shard: where they came from
 * @task: the thread
 * @role: what the claimed item is
 * @epoch: copy of the item's, which is gone once its callback returns
 * @held: likewise
 * @parent: likewise
 * @rest: the unstarted part of a batch of plain items, as it was when claimed
 * @next: the next node of @rest
 * @started: items of the claim that have started
 * @settled: how many of those the shard's count of waiting items reflects
 * @limit: the runner starts no more items than this before it checks in
 * @spawner: the item that halfsync_spawn() has suspended
 * @children: its children
 * @guest: in the queue's list, if the thread is not one of its workers
 *
 * Private to the thread, except that holders of the shard's lock read @started
 * and write @settled and @limit.
 */
struct runner {
	struct shard *shard;
	struct task_struct *task;
	enum item_role role;
	u32 epoch;
	struct halfsync_key *held;
	struct halfsync_item *parent;
	struct halfsync_batch rest;
	struct llist_node *next;
	u32 started;
	u32 settled;
	u32 limit;
	struct halfsync_item *spawner;
	struct halfsync_batch children;
	struct list_head guest;
};

/**
 * struct worker - one of a shard's threads
 * @runner: its claim
 * @notifier: tells it when it blocks
 * @watched: a sleep now counts as blocking. Private to the thread.
 * @blocked: it is asleep in a callback. Private to the thread.
 * @slept: it has blocked since it last checked in. Private to the thread.
 * @demoted: it has given up its real-time policy. Private to the thread.
 * @idle: it may sleep on. Written under the shard's lock.
 * @idle_since: when it went idle, in jiffies. Under the shard's lock.
 * @idle_link: in the shard's idle list, under its lock
 * @pool_link: in the shard's list of workers, under its pool_mutex
 */
struct worker {
	struct runner runner;
	struct preempt_notifier notifier;
	bool watched;
	bool blocked;
	bool slept;
	bool demoted;
	bool idle;
	unsigned long idle_since;
	struct list_head idle_link;
	struct list_head pool_link;
};

struct shard {
	/* Constant. */
	struct halfsync_queue *queue;
	u32 index;
	u32 cpu;

	/* Orders the producers, and the calls of fetch, mask and drop among them. */
	raw_spinlock_t intake_lock;
	bool masked;			/* what the driver was last told */
	bool ticking;			/* the timer is polling a masked device */
	u64 fetched;			/* items since the last observation */
	struct halfsync_batch refused;	/* to hand back once "lock" is dropped */
	struct halfsync_batch evicted;	/* likewise */
	struct moderation moderation;
	struct hrtimer timer;

	/* Guards everything down to pool_mutex. Interrupts are off under it. */
	raw_spinlock_t lock;
	bool closed;			/* written under both locks */
	bool throttled;			/* written under both locks */
	bool relay;			/* see sleepers_keep_up() */
	bool growing;			/* grow_work is on its way */
	u32 waiting;			/* admitted, not started; see shard_settle() */
	u32 suspended;			/* parents that wait for children */
	u32 unfinished;			/* admitted, not handed back */
	u32 guests;			/* items that their submitters are to run */
	u32 sample_turn;
	u32 epoch;			/* counts flushes, to tell later items apart */
	u32 flush_left;			/* items that the latest flush waits for */
	u32 arrivals;			/* changes with any new work; read locklessly */
	u32 running;			/* workers that are neither idle nor blocked */
	u32 returns;			/* sleepers back since the last tick */
	u64 accounted_ns;		/* see shard_account() */
	u64 debt_ns;
	struct runner *batch_owner;
	struct list_head idle;		/* most recently idle first */
	struct halfsync_queue_stats stats;
	struct backlog backlog;

	/* Guards the list of workers, and is held while one is made or stopped. */
	struct mutex pool_mutex;
	struct list_head workers;
	struct work_struct grow_work;
	struct delayed_work shrink_work;
	struct irq_work kick;

	/* Woken whenever a slot, a key or a flush may have become free. */
	struct waker progress;
} ____cacheline_aligned;

struct halfsync_queue {
	/* Constant, with the defaults filled in. */
	struct halfsync_queue_config config;
	char name[HALFSYNC_NAME_SIZE];
	struct shard *shards;
	u64 debt_limit_ns;		/* real-time workers are demoted at this debt */
	u32 tenant_share;
	bool pushes_back;		/* the policy masks instead of dropping */
	bool sorts_all;			/* no item can take the plain path */

	struct hlist_node hotplug;
	struct mutex flush_mutex;	/* one flush at a time */
	spinlock_t guests_lock;		/* guards guests; task context only */
	struct list_head guests;
};

#define for_each_shard(shard, queue) \
	for (struct shard *shard = (queue)->shards; \
	     shard < (queue)->shards + (queue)->config.shards; shard++)

/* Bounds what caller-runs starts in one shard. Further submitters wait for room. */
#define MAX_GUESTS	64

/* Interrupts must be off. */
static inline void shard_lock(struct shard *shard)
	__acquires(&shard->lock)
{
	bool contended = raw_spin_is_locked(&shard->lock);

	raw_spin_lock(&shard->lock);
	shard->stats.contended += contended;
}

static inline void shard_unlock(struct shard *shard)
	__releases(&shard->lock)
{
	raw_spin_unlock(&shard->lock);
}

/*
 * A runner works through its batch without the lock, so shard->waiting lags.
 * This brings it up to date, and must precede any decision that rests on it.
 */
static inline void shard_settle(struct shard *shard)
{
	struct runner *owner = shard->batch_owner;

	lockdep_assert_held(&shard->lock);
	if (owner) {
		u32 started = READ_ONCE(owner->started);

		shard->waiting -= started - owner->settled;
		owner->settled = started;
	}
}

/* The slots in use. Parents that suspend can push it past the depth. */
static inline u32 shard_used(const struct shard *shard)
{
	return shard->waiting + shard->suspended;
}

static inline bool shard_should_unthrottle(const struct shard *shard)
{
	return shard->throttled && shard_used(shard) <= shard->queue->config.low_watermark;
}

/* Counts @count items of @epoch as handed back. */
static inline void shard_retire(struct shard *shard, u32 count, u32 epoch)
{
	shard->unfinished -= count;
	if (unlikely(shard->flush_left) && epoch != shard->epoch)
		shard->flush_left -= count;
}

/*
 * What a thread owes after it has claimed or finished items and dropped the lock.
 * Waiters join the wait queue before they take the lock to test their condition,
 * so either they saw our change or we see them.
 */
static inline void runner_follow_up(struct shard *shard, bool unthrottle)
{
	if (unthrottle)
		halfsync_poll(shard->queue, shard->index);
	/* Ordered by the shard's lock, as above. */
	if (data_race(waitqueue_active(&shard->progress.queue)))
		wake_up_all(&shard->progress.queue);
}

/* intake.c */
void intake_init(struct shard *shard);
int intake_submit(struct shard *shard, struct halfsync_item *item);
struct shard *intake_shard_of(struct halfsync_queue *queue, struct halfsync_item *item);
bool intake_has_room(struct shard *shard, u32 tenant);
void intake_rehome(struct shard *shard);
void intake_close(struct shard *shard);

/* runner.c */
struct halfsync_item *runner_claim(struct runner *runner, bool batch);
void runner_adopt(struct runner *runner, struct halfsync_item *item, enum item_role role);
void runner_run(struct runner *runner, struct halfsync_item *item);
void runner_give_back(struct runner *runner);
void runner_finish(struct runner *runner);
void runner_run_as_guest(struct runner *runner, struct halfsync_item *item);
void runner_leave(struct shard *shard, unsigned long flags) __releases(&shard->lock);
struct runner *runner_current(struct halfsync_queue *queue);

/* worker.c */
int worker_thread(void *data);
struct worker *worker_current(void);
void worker_set_policy(struct worker *worker);

/* pool.c */
void pool_init(struct shard *shard);
int pool_start(struct shard *shard);
void pool_stop(struct shard *shard);
void pool_rehome(struct shard *shard);

/* waits.c */
int waits_drain(struct halfsync_queue *queue, int state);

#endif /* HALFSYNC_SHARD_H */
