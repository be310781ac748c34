// SPDX-License-Identifier: GPL-2.0
/*
 * Running items: claim under the lock, call back without it, finish under it.
 *
 * A claim of a plain item brings the rest of the plain list along, so that a
 * backlog is served with no lock or atomic operation per item. Nothing is
 * stranded by that: a worker that blocks gives the rest back at once.
 */
#include <linux/export.h>
#include <linux/jiffies.h>
#include <linux/sched.h>

#include "summon.h"

/* Items between two check-ins at most. A change of jiffies also ends a batch. */
#define MAX_BATCH	256U

static bool is_expired(const struct halfsync_queue_config *config, struct halfsync_item *item)
{
	return item->deadline_ns &&
	       item->deadline_ns < (config->clock ? config->clock(config->data) : ktime_get_ns());
}

/* Notes what runner_finish() will need, when @item may no longer exist. */
void runner_adopt(struct runner *runner, struct halfsync_item *item, enum item_role role)
{
	runner->role = role;
	runner->started = 1;
	runner->settled = 1;
	runner->limit = 0;
	if (role == ROLE_PLAIN) {
		runner->held = NULL;
	} else if (role == ROLE_CHILD) {
		runner->parent = item->parent;
	} else {
		runner->held = item->held;
		runner->epoch = item->epoch;
	}
}

static void claim_rest(struct runner *runner)
{
	struct shard *shard = runner->shard;
	u32 low = shard->queue->config.low_watermark;
	u32 more = min(shard->backlog.plain.count, MAX_BATCH - 1);

	/* Be back to unthrottle before starting the item that reaches the mark. */
	if (shard->throttled && shard_used(shard) > low)
		more = min(more, shard_used(shard) - low - 1);

	runner->rest = shard->backlog.plain;
	runner->next = runner->rest.first;
	runner->limit = 1 + more;
	shard->backlog.plain.count = 0;
	shard->batch_owner = runner;
}

static noinline struct halfsync_item *claim_by_rank(struct runner *runner)
{
	struct shard *shard = runner->shard;
	struct halfsync_item *item;
	enum item_role role;

	item = backlog_take(&shard->backlog, &role);
	if (role == ROLE_PLAIN || role == ROLE_SORTED)
		shard->waiting--;
	if (role == ROLE_SORTED && is_expired(&shard->queue->config, item))
		role = ROLE_EXPIRED;
	runner_adopt(runner, item, role);
	return item;
}

/* Claims the next item of a shard that has one ready, and maybe those behind it. */
struct halfsync_item *runner_claim(struct runner *runner, bool batch)
{
	struct shard *shard = runner->shard;
	struct halfsync_item *item;

	lockdep_assert_held(&shard->lock);
	if (unlikely(!backlog_is_plain(&shard->backlog)))
		return claim_by_rank(runner);

	item = batch_pop(&shard->backlog.plain);
	shard->waiting--;
	runner_adopt(runner, item, ROLE_PLAIN);
	if (batch && shard->backlog.plain.count)
		claim_rest(runner);
	return item;
}

static void run_batch(struct runner *runner, struct halfsync_item *item)
{
	const struct halfsync_queue_config *config = &runner->shard->queue->config;
	void (*run)(void *data, struct halfsync_item *item) = config->ops.run;
	unsigned long began = jiffies;
	void *data = config->data;
	u32 started = 1;

	for (;;) {
		run(data, item);
		if (started >= READ_ONCE(runner->limit) || jiffies != began)
			break;
		item = node_to_item(runner->next);
		runner->next = item->node.next;
		WRITE_ONCE(runner->started, ++started);
	}
}

void runner_run(struct runner *runner, struct halfsync_item *item)
{
	const struct halfsync_queue_config *config = &runner->shard->queue->config;

	if (runner->role == ROLE_CHILD)
		config->ops.child(config->data, item);
	else if (runner->role == ROLE_RESUME)
		config->ops.resume(config->data, item);
	else if (runner->role == ROLE_EXPIRED)
		config->ops.drop(config->data, item, -ETIMEDOUT);
	else
		run_batch(runner, item);
}

/* Returns the unstarted part of the calling thread's batch to the front of the list. */
void runner_give_back(struct runner *runner)
{
	struct shard *shard = runner->shard;

	lockdep_assert_held(&shard->lock);
	if (shard->batch_owner != runner)
		return;

	shard_settle(shard);
	shard->batch_owner = NULL;
	WRITE_ONCE(runner->limit, 0);
	runner->rest.first = runner->next;
	runner->rest.count -= runner->started - 1;
	if (shard->backlog.plain.count)
		batch_join(&runner->rest, &shard->backlog.plain);
	shard->backlog.plain = runner->rest;
}

static void suspend_parent(struct runner *runner)
{
	struct halfsync_item *parent = runner->spawner;
	struct shard *shard = runner->shard;

	parent->role = ROLE_RESUME;
	parent->held = runner->held;
	parent->epoch = runner->epoch;
	parent->children = runner->children.count;
	shard->suspended++;
	shard->stats.children_spawned += runner->children.count;
	while (runner->children.count) {
		struct halfsync_item *child = batch_pop(&runner->children);

		child->role = ROLE_CHILD;
		child->parent = parent;
		list_add_tail(&child->link, &shard->backlog.nested);
	}
	runner->spawner = NULL;
}

/* Accounts for a claim whose callbacks have returned. */
void runner_finish(struct runner *runner)
{
	struct shard *shard = runner->shard;
	u32 done = runner->started;

	lockdep_assert_held(&shard->lock);
	switch (runner->role) {
	case ROLE_CHILD:
		shard->stats.children_completed++;
		if (!--runner->parent->children)
			list_add(&runner->parent->link, &shard->backlog.nested);
		return;
	case ROLE_PLAIN:
		runner_give_back(runner);
		/* No plain item is admitted during a flush, so these came before it. */
		runner->epoch = shard->epoch - 1;
		break;
	case ROLE_RESUME:
		shard->suspended--;
		break;
	case ROLE_CALLER:
		shard->guests--;
		break;
	default:
		break;
	}

	if (unlikely(runner->spawner)) {
		suspend_parent(runner);
		done--;
	} else if (runner->held) {
		backlog_release_key(&shard->backlog, runner->held);
	}
	if (runner->role == ROLE_EXPIRED)
		shard->stats.expired++;
	else
		shard->stats.handled += done;
	shard_retire(shard, done, runner->epoch);
}

/* Drops the lock for a thread that changed the backlog and will not serve it. */
void runner_leave(struct shard *shard, unsigned long flags)
	__releases(&shard->lock)
{
	struct summons summons = pool_summon(shard, 0);
	bool unthrottle = shard_should_unthrottle(shard);

	WRITE_ONCE(shard->arrivals, shard->arrivals + 1);
	shard_unlock(shard);
	pool_deliver(shard, summons);
	local_irq_restore(flags);
	runner_follow_up(shard, unthrottle);
}

/* Runs and finishes an adopted item in a thread that is not one of our workers. */
void runner_run_as_guest(struct runner *runner, struct halfsync_item *item)
{
	struct shard *shard = runner->shard;
	struct halfsync_queue *queue = shard->queue;
	unsigned long flags;

	runner->task = current;
	spin_lock(&queue->guests_lock);
	list_add(&runner->guest, &queue->guests);
	spin_unlock(&queue->guests_lock);

	runner_run(runner, item);

	spin_lock(&queue->guests_lock);
	list_del(&runner->guest);
	spin_unlock(&queue->guests_lock);

	local_irq_save(flags);
	shard_lock(shard);
	runner_finish(runner);
	runner_leave(shard, flags);
}

/* The calling thread's runner, if it is inside one of @queue's callbacks. */
struct runner *runner_current(struct halfsync_queue *queue)
{
	struct worker *worker = worker_current();
	struct runner *runner, *found = NULL;

	if (worker)
		return worker->runner.shard->queue == queue ? &worker->runner : NULL;

	spin_lock(&queue->guests_lock);
	list_for_each_entry(runner, &queue->guests, guest) {
		if (runner->task == current) {
			found = runner;
			break;
		}
	}
	spin_unlock(&queue->guests_lock);
	return found;
}

int halfsync_spawn(struct halfsync_queue *queue, struct halfsync_item *parent,
		   const struct halfsync_batch *children)
{
	struct runner *runner = in_task() ? runner_current(queue) : NULL;

	if (!runner || runner->spawner || runner->role == ROLE_CHILD ||
	    runner->role == ROLE_EXPIRED || !queue->config.ops.child || !children->count)
		return -EINVAL;

	runner->spawner = parent;
	runner->children = *children;
	WRITE_ONCE(runner->limit, 0);
	return 0;
}
EXPORT_SYMBOL_GPL(halfsync_spawn);

bool halfsync_step(struct halfsync_queue *queue, u32 index)
{
	struct runner runner = { .shard = &queue->shards[index] };
	struct halfsync_item *item = NULL;
	unsigned long flags;

	local_irq_save(flags);
	shard_lock(runner.shard);
	if (backlog_has_ready(&runner.shard->backlog))
		item = runner_claim(&runner, false);
	runner_leave(runner.shard, flags);
	if (item)
		runner_run_as_guest(&runner, item);
	return item;
}
EXPORT_SYMBOL_GPL(halfsync_step);
