/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A bounded queue from hard interrupts to threads that may sleep.
 * docs/driver-guide.md walks through a driver that uses it.
 *
 * "Any context" below means any but NMI, and includes hardirq on PREEMPT_RT.
 */
#ifndef _HALFSYNC_H
#define _HALFSYNC_H

#include <linux/atomic.h>
#include <linux/cpumask.h>
#include <linux/irqreturn.h>
#include <linux/list.h>
#include <linux/llist.h>
#include <linux/rbtree_types.h>
#include <linux/types.h>

#include "uapi/halfsync_queue.h"

struct device;
struct halfsync_key;
struct halfsync_queue;
struct hsq_shard;

/* The largest budget of one fetch, which bounds how long interrupts are off. */
#define HALFSYNC_MAX_FETCH	64U

/**
 * struct halfsync_item - a piece of work, embedded in the caller's structure
 * @node: links the item into a &struct halfsync_batch
 * @key: with %HALFSYNC_KEYED, items that share it run one at a time, in order
 * @deadline_ns: ktime_get_ns() at which it is dropped if it has not started, or zero
 * @flags: %HALFSYNC_KEYED, %HALFSYNC_URGENT
 * @tenant: whose share it uses
 *
 * A zeroed item is valid. From a successful submission the item belongs to the
 * queue, until exactly one of the run, resume and drop callbacks, or
 * halfsync_cancel(), hands it back.
 */
struct halfsync_item {
	struct llist_node node;
	u64 key;
	u64 deadline_ns;
	u8 flags;
	u8 tenant;

	/* private: under the lock of the shard that it waits in, which is NULL if none */
	u8 role;
	bool is_in_order;
	u32 epoch;
	struct hsq_shard *shard;
	struct list_head link;
	union {
		struct list_head age;
		struct halfsync_item *parent;
		u32 children;
	};
	struct halfsync_key *held;
	union {
		struct list_head in_order;
		struct rb_node out_of_order;
	};
	u64 admitted_ns;
};

/**
 * struct halfsync_batch - a list of items, oldest first; zeroed when empty
 * @first: node of the first item
 * @last: node of the last item, whose next pointer is ignored
 * @count: number of items
 */
struct halfsync_batch {
	struct llist_node *first;
	struct llist_node *last;
	u32 count;
};

/**
 * halfsync_batch_add() - append an item to a batch
 * @batch: the list
 * @item: an item with its public fields set
 *
 * Context: Any context.
 */
static inline void halfsync_batch_add(struct halfsync_batch *batch,
				      struct halfsync_item *item)
{
	if (batch->count++)
		batch->last->next = &item->node;
	else
		batch->first = &item->node;
	batch->last = &item->node;
}

/**
 * struct halfsync_ops - a queue's callbacks; each gets the config's @data
 * @run: Handle an item. Runs in a worker, or in a submitter under
 *	%HALFSYNC_CALLER_RUNS, and may sleep. Required.
 * @drop: Take back an item that will not run: -ENOBUFS if it was evicted,
 *	-ETIMEDOUT if it expired, and for a fetched item also -EBUSY if the policy
 *	refused it or -EINVAL if its tenant does not exist. Any context; must not
 *	call into the queue. Required if the policy can drop, and for deadlines.
 * @fetch: Move at most @budget items from the device to @batch: for an interrupt, and
 *	between items while the line is masked. Interrupts are off, and one shard's
 *	calls never overlap. A key must keep to one shard.
 *	Required for halfsync_interrupt() and halfsync_poll().
 * @mask: Stop or restart a shard's interrupt. The calls alternate, starting with
 *	a stop, in the context of @fetch. An event that arrives while stopped must
 *	interrupt after the restart. A level-triggered interrupt needs it. Without
 *	it the queue takes every interrupt, and fetches the rest when it has room.
 * @child: Handle a child item, in a worker. Required for halfsync_spawn().
 * @resume: Take back a parent whose children have ended, in a worker. Required
 *	with @child.
 */
struct halfsync_ops {
	void (*run)(void *data, struct halfsync_item *item);
	void (*drop)(void *data, struct halfsync_item *item, int why);
	void (*fetch)(void *data, u32 shard, struct halfsync_batch *batch, u32 budget);
	void (*mask)(void *data, u32 shard, bool masked);
	void (*child)(void *data, struct halfsync_item *child);
	void (*resume)(void *data, struct halfsync_item *parent);
};

/**
 * struct halfsync_queue_config - how to build a queue; start from
 *	%HALFSYNC_QUEUE_DEFAULTS
 * @name: names the threads, the trace events and the directory in debugfs; copied
 * @ops: the callbacks; copied
 * @data: their first argument
 * @policy: what a full shard does
 * @shards: independent queues, each served on one CPU; 0 is one per online CPU
 * @depth: waiting items per shard at most
 * @high_watermark: where masking or sampling starts; 0 selects both defaults
 * @low_watermark: where masking ends
 * @sample_every: the N of %HALFSYNC_SAMPLE
 * @tenants: sharers of each shard's depth and service
 * @min_workers: threads per shard when idle
 * @max_workers: threads per shard at most, reached only if handlers sleep or run long
 * @spare_workers: optional: queues that point to the same counter share that many
 *	threads beyond their @min_workers. No shard takes more than it leaves.
 * @cpus: The shards take these CPUs in turn, and follow their interrupts among them.
 *	With NULL they take the housekeeping CPUs, and follow anywhere. Copied.
 * @spread: a shard that cannot keep up, or whose CPU is taken, may use all of those
 * @sched: how the workers are scheduled
 * @priority: their real-time priority; by default that of an interrupt's thread
 * @moderation_ns: where that saves much CPU time, leave the interrupt masked for up
 *	to this long after the device is found empty; 0 is never
 * @poll_ns: a worker spins this long for more work before it sleeps
 * @clock: for tests: replaces ktime_get_ns() for deadlines, and the queue has no
 *	threads. halfsync_step() runs its items.
 */
struct halfsync_queue_config {
	const char *name;
	struct halfsync_ops ops;
	void *data;
	enum halfsync_policy policy;
	u32 shards;
	u32 depth;
	u32 high_watermark;
	u32 low_watermark;
	u32 sample_every;
	u32 tenants;
	u32 min_workers;
	u32 max_workers;
	atomic_t *spare_workers;
	const struct cpumask *cpus;
	bool spread;
	enum halfsync_sched sched;
	u32 priority;
	u32 moderation_ns;
	u32 poll_ns;
	u64 (*clock)(void *data);
};

#define HALFSYNC_QUEUE_DEFAULTS ((struct halfsync_queue_config) {	\
	.depth = 1024, .sample_every = 10, .tenants = 1,		\
	.min_workers = 2, .max_workers = HALFSYNC_MAX_WORKERS,		\
	.priority = 50,							\
})

#define HALFSYNC_HIGH_WATERMARK(depth)	((depth) - (depth) / 4)
#define HALFSYNC_LOW_WATERMARK(high)	((high) / 3)

/* Does a full shard mask its line, rather than drop? */
static inline bool halfsync_pushes_back(enum halfsync_policy policy)
{
	return policy == HALFSYNC_BACKPRESSURE || policy == HALFSYNC_CALLER_RUNS;
}

/* How many items each tenant may have waiting in a shard. */
static inline u32 halfsync_tenant_share(u32 depth, u32 tenants)
{
	return depth / tenants;
}

/* The shard that a key's items are submitted to. */
static inline u32 halfsync_shard_of_key(u64 key, u32 shards)
{
	return key % shards;
}

/**
 * struct halfsync_queue_stats - a consistent reading of one shard
 * @admitted: items that entered it, or that their submitter ran
 * @handled: items that run or resume handed back
 * @rejected: items that the policy refused
 * @evicted: admitted items that made room for newer ones
 * @expired: admitted items that missed their deadline
 * @caller_ran: items that their submitter ran
 * @keyed: items that entered it with a key
 * @urgent: items that entered it as urgent
 * @children_spawned: children queued
 * @children_completed: children that have run
 * @polls: fetches without an interrupt
 * @wakeups: idle workers woken
 * @throttles: times that the high watermark masked the source
 * @contended: times that its lock was found taken
 * @queued: items waiting now
 * @queued_max: most items that have waited at once
 * @workers: its threads now
 * @throttled: the high watermark is masking the source now
 * @masked: the source is masked now, for any reason
 * @cancelled: admitted items that halfsync_cancel() took back
 * @interrupts: calls of halfsync_interrupt()
 * @set_aside: times that a worker was replaced for running long
 */
struct halfsync_queue_stats {
	u64 admitted;
	u64 handled;
	u64 rejected;
	u64 evicted;
	u64 expired;
	u64 caller_ran;
	u64 keyed;
	u64 urgent;
	u64 children_spawned;
	u64 children_completed;
	u64 polls;
	u64 wakeups;
	u64 throttles;
	u64 contended;
	u32 queued;
	u32 queued_max;
	u32 workers;
	bool throttled;
	bool masked;
	u64 cancelled;
	u64 interrupts;
	u64 set_aside;
};

/**
 * halfsync_create() - create a queue and its workers
 * @config: its settings
 * @reason: on failure, gets a static string that says why; if NULL, it is logged
 *
 * All the memory that items need is allocated here, and @config->min_workers threads
 * last as long as the queue. So items make progress under memory reclaim, provided that
 * the callbacks do.
 *
 * Context: May sleep.
 * Return: the queue, or ERR_PTR() of -EINVAL or -ENOMEM.
 */
struct halfsync_queue *halfsync_create(const struct halfsync_queue_config *config,
				       const char **reason);

/**
 * devm_halfsync_create() - create a queue that lasts while a driver is bound
 * @dev: the device being probed
 * @config: the queue's settings
 *
 * Call it before devm_request_irq(). The queue is drained after the driver's remove
 * callback, or a failed probe, and before any managed resource is released. It is
 * destroyed in its turn, and so after the interrupt has been freed.
 *
 * Context: May sleep.
 * Return: as halfsync_create(), which logs the reason for a failure.
 */
struct halfsync_queue *devm_halfsync_create(struct device *dev,
					    const struct halfsync_queue_config *config);

/**
 * halfsync_interrupt() - fetch from a device that has interrupted
 * @queue: a queue with the fetch callback
 * @shard: the shard that belongs to this interrupt
 *
 * Fetches what fits and wakes a worker. If one is running already, the queue masks the
 * line, and that worker fetches until the device is empty.
 *
 * Context: Any context; meant for the interrupt handler.
 * Return: %IRQ_NONE if the device had nothing, and no poll can have taken it.
 */
irqreturn_t halfsync_interrupt(struct halfsync_queue *queue, u32 shard);

/**
 * halfsync_poll() - fetch now, without waiting for an interrupt
 * @queue: a queue with the fetch callback
 * @shard: the shard to fetch for
 *
 * Context: Any context.
 * Return: true if the fetch used its whole budget and the shard can take more.
 */
bool halfsync_poll(struct halfsync_queue *queue, u32 shard);

/**
 * halfsync_submit() - queue an item without blocking
 * @queue: the queue
 * @item: goes to the shard of its key, or else of the current CPU
 *
 * Context: Any context.
 * Return: 0, or with the item still the caller's: -EAGAIN if full under
 * backpressure or caller-runs, -ENOBUFS if the policy refused it, -ESHUTDOWN, or
 * -EINVAL. -EALREADY if the item is waiting already, and it then stays as it is. One
 * that has started may be submitted again, and only a key keeps the two runs apart.
 */
int halfsync_submit(struct halfsync_queue *queue, struct halfsync_item *item);

/**
 * halfsync_submit_wait() - queue an item, waiting for room
 * @queue: the queue
 * @item: as for halfsync_submit()
 *
 * Under %HALFSYNC_CALLER_RUNS a full shard makes the caller run the item, after
 * the earlier items of its key. A worker of another queue waits instead, and
 * holds up its own shard meanwhile: that is how a chain of queues pushes back.
 *
 * Context: May sleep.
 * Return: as halfsync_submit(), but never -EAGAIN; -ERESTARTSYS after a signal;
 * -EDEADLK from one of this queue's callbacks.
 */
int halfsync_submit_wait(struct halfsync_queue *queue, struct halfsync_item *item);

/**
 * halfsync_cancel() - take back an item that has not started
 * @queue: the queue
 * @item: any item
 *
 * Context: Any context.
 * Return: true if it was waiting in @queue. It is then the caller's, and no callback gets it.
 */
bool halfsync_cancel(struct halfsync_queue *queue, struct halfsync_item *item);

/**
 * halfsync_spawn() - suspend an item until its children have run
 * @queue: the queue
 * @parent: the item that the calling callback was given
 * @children: items in the caller's memory; their public fields are ignored
 *
 * Once the callback returns, the children run ahead of all waiting items,
 * whatever the depth and even during shutdown, and then the resume callback gets
 * @parent. Until then it keeps its key and a slot, but no worker.
 *
 * Context: The queue's run or resume callback, once per call.
 * Return: 0, or -EINVAL in any other context, without children, or if @parent has been
 * submitted again.
 */
int halfsync_spawn(struct halfsync_queue *queue, struct halfsync_item *parent,
		   const struct halfsync_batch *children);

/**
 * halfsync_flush() - wait for the items admitted so far, and their children
 * @queue: the queue
 *
 * Context: May sleep.
 * Return: 0, -ERESTARTSYS after a signal, or -EDEADLK from one of its callbacks.
 */
int halfsync_flush(struct halfsync_queue *queue);

/**
 * halfsync_disable() - pause a queue, as for a reset or a suspend
 * @queue: the queue
 *
 * Masks the source, refuses submissions with -ESHUTDOWN, and waits, whatever signals
 * arrive, until every admitted item has been handed back. No callback runs from then
 * until halfsync_enable(). Calls nest.
 *
 * Context: May sleep; not from the queue's callbacks.
 */
void halfsync_disable(struct halfsync_queue *queue);

/**
 * halfsync_enable() - undo one halfsync_disable()
 * @queue: the queue
 *
 * The last one fetches what has come meanwhile, and unmasks the source.
 *
 * Context: May sleep.
 */
void halfsync_enable(struct halfsync_queue *queue);

/**
 * halfsync_set_moderation() - change &halfsync_queue_config.moderation_ns
 * @queue: the queue
 * @ns: 0, or 10 us to 10 ms
 *
 * Context: Any context but the queue's fetch, mask and drop callbacks.
 * Return: 0 or -EINVAL.
 */
int halfsync_set_moderation(struct halfsync_queue *queue, u32 ns);

/**
 * halfsync_drain() - refuse new items for good, and finish the admitted ones
 * @queue: the queue
 *
 * Masks the source first. After that there are no more calls of fetch or mask,
 * so the driver may free its interrupt. Workers that make no progress are moved to
 * ordinary priority and any CPU, in case a real-time task has taken theirs.
 *
 * Context: May sleep.
 * Return: 0, -ERESTARTSYS after a fatal signal (the items still finish), or
 * -EDEADLK from one of its callbacks.
 */
int halfsync_drain(struct halfsync_queue *queue);

/**
 * halfsync_destroy() - drain a queue, stop its workers and free it
 * @queue: a queue that no interrupt handler or other caller can still reach
 *
 * Context: May sleep; not from the queue's callbacks.
 */
void halfsync_destroy(struct halfsync_queue *queue);

/**
 * halfsync_read_stats() - read a shard's counters
 * @queue: the queue
 * @shard: the shard
 * @stats: filled in
 *
 * Context: Any context.
 */
void halfsync_read_stats(struct halfsync_queue *queue, u32 shard,
			 struct halfsync_queue_stats *stats);

/**
 * halfsync_shard_bytes() - the most memory that a shard allocates, apart from its threads
 * @depth: as in its configuration
 * @max_workers: likewise
 *
 * Return: bytes.
 */
u64 halfsync_shard_bytes(u32 depth, u32 max_workers);

/**
 * halfsync_step() - for tests: run the next item in the calling thread
 * @queue: a queue that was given a clock, and so has no threads
 * @shard: the shard
 *
 * Context: May sleep. A callback may call it, to act as a second worker.
 * Return: false if no item was ready.
 */
bool halfsync_step(struct halfsync_queue *queue, u32 shard);

#endif /* _HALFSYNC_H */
