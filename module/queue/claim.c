// SPDX-License-Identifier: GPL-2.0
/* The rarer kinds of claim: parents and children, and items run outside a worker. */
#include <linux/sched.h>

#include "admit.h"
#include "claim.h"
#include "source.h"
#include "stats.h"

/* A thread that is in a callback without being a worker. */
struct hsq_caller {
	struct list_head link;
	struct task_struct *task;
	struct hsq_claim *claim;
};

/* Notes what hsq_finish() will need of an unusual item. */
void hsq_claim_unusual(struct hsq_claim *claim, struct halfsync_item *item)
{
	struct hsq_shard *shard = claim->shard;

	claim->held = item->held;
	if (item->role != HSQ_WAITING) {
		claim->role = item->role;
		claim->epoch = item->epoch;
		claim->parent = item->parent;
		return;
	}
	if (item->held)
		claim->role = HSQ_WAITING;
	if (unlikely(item->admitted_ns))
		hsq_note_wait(&shard->waits, local_clock() - item->admitted_ns);
	if (item->deadline_ns) {
		hsq_deadline_remove(&shard->deadlines, item);
		/* The timer may be about to fire. */
		if (item->deadline_ns < hsq_deadline_clock(&shard->queue->config))
			claim->role = HSQ_EXPIRED;
	}
}

void hsq_call_back_unusual(struct hsq_claim *claim, struct halfsync_item *item)
{
	const struct halfsync_queue_config *config = &claim->shard->queue->config;

	if (claim->role == HSQ_CHILD)
		config->ops.child(config->data, item);
	else if (claim->role == HSQ_PARENT)
		config->ops.resume(config->data, item);
	else if (claim->role == HSQ_EXPIRED)
		config->ops.drop(config->data, item, -ETIMEDOUT);
	else
		config->ops.run(config->data, item);
}

/* The parent keeps its key and a slot, but not its worker. */
static noinline void suspend_parent(struct hsq_claim *claim)
{
	struct halfsync_item *parent = claim->parent;
	struct hsq_shard *shard = claim->shard;

	parent->held = claim->held;
	parent->epoch = claim->epoch;
	parent->children = claim->children.count;
	shard->suspended++;
	shard->stats.children_spawned += claim->children.count;
	while (claim->children.count) {
		struct halfsync_item *child = hsq_batch_pop(&claim->children);

		child->role = HSQ_CHILD;
		child->held = NULL;
		WRITE_ONCE(child->shard, shard);
		child->parent = parent;
		hsq_make_ready(&shard->backlog, child, HSQ_NESTED);
	}
}

static noinline void finish_child(struct hsq_shard *shard, struct halfsync_item *parent)
{
	shard->stats.children_completed++;
	if (--parent->children)
		return;
	/* It goes ahead of other parents' children, since it is about to free a slot. */
	hsq_make_ready(&shard->backlog, parent, HSQ_NESTED);
	list_move(&parent->link, &shard->backlog.ready[HSQ_NESTED]);
}

void hsq_finish_unusual(struct hsq_claim *claim)
{
	struct hsq_shard *shard = claim->shard;

	if (claim->role == HSQ_PARENT)
		shard->suspended--;
	else if (claim->role == HSQ_CALLER)
		shard->callers--;

	if (unlikely(claim->role == HSQ_CHILD)) {
		finish_child(shard, claim->parent);
	} else if (unlikely(claim->children.count)) {
		suspend_parent(claim);
	} else {
		if (unlikely(claim->role == HSQ_EXPIRED))
			shard->stats.expired++;
		else
			shard->stats.handled++;
		hsq_retire(shard, claim->epoch);
		if (claim->held)
			hsq_backlog_release_key(&shard->backlog, claim->held);
	}
	claim->role = HSQ_PLAIN;
	claim->held = NULL;
}

/* Runs and finishes a claimed item in a thread that is not one of our workers. */
void hsq_run_in_caller(struct hsq_claim *claim, struct halfsync_item *item)
{
	struct hsq_shard *shard = claim->shard;
	struct halfsync_queue *queue = shard->queue;
	struct hsq_caller caller = { .task = current, .claim = claim };
	unsigned long flags;

	spin_lock(&queue->callers_lock);
	list_add(&caller.link, &queue->callers);
	spin_unlock(&queue->callers_lock);

	hsq_call_back(&queue->config, claim, item);

	spin_lock(&queue->callers_lock);
	list_del(&caller.link);
	spin_unlock(&queue->callers_lock);

	flags = hsq_lock(shard);
	hsq_finish(shard, claim);
	hsq_unlock(shard, flags);
}

/* The calling thread's claim, if it is inside one of @queue's callbacks. */
struct hsq_claim *hsq_current_claim(struct halfsync_queue *queue)
{
	struct hsq_worker *worker = hsq_worker_of(current);
	struct hsq_claim *found = NULL;
	struct hsq_caller *caller;

	if (worker)
		return worker->claim.shard->queue == queue ? &worker->claim : NULL;

	spin_lock(&queue->callers_lock);
	list_for_each_entry(caller, &queue->callers, link) {
		if (caller->task == current) {
			found = caller->claim;
			break;
		}
	}
	spin_unlock(&queue->callers_lock);
	return found;
}

int halfsync_spawn(struct halfsync_queue *queue, struct halfsync_item *parent,
		   const struct halfsync_batch *children)
{
	struct hsq_claim *claim = in_task() ? hsq_current_claim(queue) : NULL;
	unsigned long flags;
	bool owned;

	if (!claim || claim->children.count || claim->role == HSQ_CHILD ||
	    claim->role == HSQ_EXPIRED || !queue->config.ops.child || !children->count)
		return -EINVAL;

	/* Under the lock, so that halfsync_cancel() never sees it as a waiting item. */
	flags = hsq_lock(claim->shard);
	owned = hsq_own(claim->shard, parent);
	if (owned)
		parent->role = HSQ_PARENT;
	raw_spin_unlock_irqrestore(&claim->shard->lock, flags);
	if (!owned)
		return -EINVAL;

	if (claim->role == HSQ_PLAIN)
		claim->role = HSQ_WAITING;
	claim->parent = parent;
	claim->children = *children;
	return 0;
}

bool halfsync_step(struct halfsync_queue *queue, u32 index)
{
	struct hsq_shard *shard = &queue->shards[index];
	struct hsq_claim claim = { .shard = shard };
	unsigned long flags = hsq_lock(shard);
	struct halfsync_item *item = NULL;

	hsq_expire(shard, U32_MAX);
	while (!shard->backlog.nonempty && shard->source.unread && hsq_poll(shard))
		;
	if (shard->backlog.nonempty)
		item = hsq_claim_next(shard, &claim);
	hsq_unlock(shard, flags);
	if (item)
		hsq_run_in_caller(&claim, item);
	return item;
}
