/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The inside of a queue. It works like this:
 *
 *  1. An interrupt fetches what fits and wakes a worker.		interrupt.c
 *  2. One that finds a worker running masks the line, and the
 *     worker fetches for itself until the device is empty.	worker.c
 *  3. A worker that blocks is replaced.				blocking.c
 *  4. A worker whose item runs far longer than the others is
 *     set aside, and replaced too.					watchdog.c
 *  5. A full queue applies its policy.				admit.c
 *
 * Each shard has one lock. Whoever drops it first calls hsq_wake_and_mask(), which alone wakes
 * workers and masks the line, so a wake-up cannot be forgotten. Only a running worker may
 * leave that out, between two items, since it will take the lock again.
 * The driver's locks and the scheduler's nest inside the shard's.
 */
#ifndef HSQ_SHARD_H
#define HSQ_SHARD_H

#include <linux/mutex.h>
#include <linux/sched/clock.h>
#include <linux/spinlock.h>

#include "backlog.h"
#include "deadlines_types.h"
#include "pool_types.h"
#include "source_types.h"
#include "stats_types.h"
#include "watchdog_types.h"

/**
 * struct hsq_shard - one interrupt line with its queue and workers
 * @queue: constant
 * @index: constant
 * @lock: guards the rest, with interrupts off, except where a part says otherwise
 * @recheck: claiming or finishing an item may give hsq_wake_and_mask() something to do
 * @suspended: parents that wait for their children
 * @unfinished: items admitted and not yet handed back
 * @callers: items that their submitters are to run
 * @sample_turn: items offered since the policy began to sample
 * @epoch: counts flushes, which tells the items before one from those after it
 * @flush_left: items that the latest flush waits for
 * @waiters: tasks that wait for room, a key, a flush or a drain
 * @stats: the counters
 * @source: the device and its line
 * @pool: the workers
 * @watchdog: the timer that looks at a busy worker
 * @backlog: the items that wait
 * @deadlines: those of them that have one
 * @waits: how long they wait
 */
struct hsq_shard {
	struct halfsync_queue *queue;
	u32 index;

	raw_spinlock_t lock;
	bool recheck;
	u32 suspended;
	u32 unfinished;
	u32 callers;
	u32 sample_turn;
	u32 epoch;
	u32 flush_left;
	struct list_head waiters;
	struct halfsync_queue_stats stats;
	struct hsq_source source;
	struct hsq_pool pool;
	struct hsq_watchdog watchdog;
	struct hsq_backlog backlog;
	struct hsq_deadlines deadlines;
	struct hsq_waits waits;
} ____cacheline_aligned;

/**
 * struct halfsync_queue - constant once created, except where a field says otherwise
 * @config: with the defaults filled in. Only its moderation_ns changes.
 * @name: what @config points to
 * @shards: config.shards of them
 * @tenant_share: items that one tenant may have waiting in a shard
 * @pushes_back: the policy masks the line rather than drop an item
 * @cpus: where workers may run
 * @shard_of_cpu: the shard for a submitter on each CPU; anybody may read or write
 * @hotplug: to hear of CPUs that come online
 * @flush_mutex: one flush at a time
 * @disable_mutex: guards writes to @disabled, and keeps the shards in step with it
 * @disabled: calls of halfsync_disable() and halfsync_drain() that are not undone
 * @debugfs_file: its file, if it has one
 * @debugfs_device: holds that file's data
 * @callers_lock: guards @callers; task context only
 * @callers: the claims of threads that run an item without being workers
 */
struct halfsync_queue {
	struct halfsync_queue_config config;
	char name[HALFSYNC_NAME_SIZE];
	struct hsq_shard *shards;
	u32 tenant_share;
	bool pushes_back;
	struct cpumask cpus;
	u16 *shard_of_cpu;
	struct hlist_node hotplug;
	struct mutex flush_mutex;
	struct mutex disable_mutex;
	u32 disabled;
	struct dentry *debugfs_file;
	struct platform_device *debugfs_device;
	spinlock_t callers_lock;
	struct list_head callers;
};

#define for_each_shard(shard, queue) \
	for (struct hsq_shard *shard = (queue)->shards; \
	     shard < (queue)->shards + (queue)->config.shards; shard++)

/* Bounds what caller-runs starts in one shard. Further submitters wait for room. */
#define HSQ_MAX_CALLERS	64

/* In wake.c. It is the one call that leads from the parts of a shard back up to the whole. */
void hsq_wake_and_mask(struct hsq_shard *shard);

/* Takes the lock from any context, and returns what hsq_unlock() needs. */
static __always_inline unsigned long hsq_lock(struct hsq_shard *shard)
	__acquires(&shard->lock)
{
	bool contended = raw_spin_is_locked(&shard->lock);
	unsigned long flags;

	raw_spin_lock_irqsave(&shard->lock, flags);
	if (unlikely(contended))
		shard->stats.contended++;
	return flags;
}

/* The same for a worker, whose interrupts are on. */
static __always_inline void hsq_lock_irq(struct hsq_shard *shard)
	__acquires(&shard->lock)
{
	bool contended = raw_spin_is_locked(&shard->lock);

	raw_spin_lock_irq(&shard->lock);
	if (unlikely(contended))
		shard->stats.contended++;
}

/* Acts on whatever the caller has changed, and drops the lock. */
static __always_inline void hsq_unlock(struct hsq_shard *shard, unsigned long flags)
	__releases(&shard->lock)
{
	hsq_wake_and_mask(shard);
	raw_spin_unlock_irqrestore(&shard->lock, flags);
}

/* The slots in use. Parents that suspend can push it past the depth. */
static inline u32 hsq_used(const struct hsq_shard *shard)
{
	return shard->backlog.waiting + shard->suspended;
}

/* How many workers are asleep in a callback, or set aside. */
static inline int hsq_blocked_or_aside(const struct hsq_shard *shard)
{
	return shard->stats.workers - shard->pool.idle_count - atomic_read(&shard->pool.running);
}

/* Is an item ready to run, or may one be in the device that no interrupt will announce? */
static inline bool hsq_needs_worker(const struct hsq_shard *shard)
{
	return READ_ONCE(shard->backlog.nonempty) || READ_ONCE(shard->source.polling) ||
	       READ_ONCE(shard->source.unread);
}

/* From here on anybody may submit @item again, and so rewrite it. */
static inline void hsq_disown(struct halfsync_item *item)
{
	smp_store_release(&item->shard, NULL);	/* pairs with hsq_own() */
}

/* Counts an item that was admitted in @epoch as handed back. */
static inline void hsq_retire(struct hsq_shard *shard, u32 epoch)
{
	shard->unfinished--;
	if (unlikely(epoch != shard->epoch))
		shard->flush_left--;
}

/* Removes a waiting item. The caller hands it back before it drops the lock. */
static inline void hsq_take_back(struct hsq_shard *shard, struct halfsync_item *item)
{
	hsq_backlog_remove(&shard->backlog, item, hsq_list_of(item));
	if (item->role == HSQ_WAITING && item->held)
		hsq_backlog_release_key(&shard->backlog, item->held);
	if (item->deadline_ns)
		hsq_deadline_remove(&shard->deadlines, item);
	hsq_retire(shard, item->epoch);
	hsq_disown(item);
}

#endif /* HSQ_SHARD_H */
