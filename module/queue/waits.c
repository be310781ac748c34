// SPDX-License-Identifier: GPL-2.0
/*
 * The calls that block: for room, for a key, for a flush and for the last item.
 *
 * A wait queue's lock sleeps on PREEMPT_RT, and a top half may have to do the waking.
 * So the waiters are in a list of the shard's own.
 */
#include <linux/sched/signal.h>

#include "admit.h"
#include "claim.h"
#include "pool.h"
#include "source.h"
#include "waits.h"

/* A drain that sees no item end for this long suspects that the workers are starved. */
#define STARVED_TIMEOUT	(HZ / 4)

typedef bool condition_fn(struct hsq_shard *shard, struct halfsync_item *item);

struct waiter {
	struct list_head link;
	struct task_struct *task;
	condition_fn *condition;
	struct halfsync_item *item;
};

/*
 * The waker does the test, which costs far less than a wake-up in vain. It wakes one
 * submitter at most, whose own hsq_wake_and_mask() then wakes the next.
 */
void hsq_wake_waiters(struct hsq_shard *shard)
{
	struct waiter *waiter, *next;

	list_for_each_entry_safe(waiter, next, &shard->waiters, link) {
		if (!waiter->condition(shard, waiter->item))
			continue;
		list_del_init(&waiter->link);
		wake_up_process(waiter->task);
		if (waiter->item)
			break;
	}
}

/* Returns 0, -ERESTARTSYS or -ETIME. */
static int wait_until(struct hsq_shard *shard, condition_fn *condition, struct halfsync_item *item,
		      int state, long timeout)
{
	struct waiter waiter = { .task = current, .condition = condition, .item = item };
	unsigned long flags = hsq_lock(shard);
	int err = 0;

	while (!err && !condition(shard, item)) {
		list_add_tail(&waiter.link, &shard->waiters);
		hsq_wake_and_mask(shard);
		/* The lock orders this against the wake-up, unless that has come already. */
		if (!list_empty(&waiter.link))
			set_current_state(state);
		raw_spin_unlock_irqrestore(&shard->lock, flags);

		timeout = schedule_timeout(timeout);

		flags = hsq_lock(shard);
		list_del(&waiter.link);
		err = signal_pending_state(state, current) ? -ERESTARTSYS : timeout ? 0 : -ETIME;
	}
	if (err && condition(shard, item))
		err = 0;
	/* A caller whose wait succeeded changes the shard next, and acts on that itself. */
	if (err)
		hsq_wake_and_mask(shard);
	raw_spin_unlock_irqrestore(&shard->lock, flags);
	return err;
}

static int wait_interruptibly(struct hsq_shard *shard, condition_fn *condition,
			      struct halfsync_item *item)
{
	return wait_until(shard, condition, item, TASK_INTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT);
}

static bool has_room(struct hsq_shard *shard, struct halfsync_item *item)
{
	return shard->source.closed || hsq_has_room(shard, item->tenant);
}

static bool has_key(struct hsq_shard *shard, struct halfsync_item *item)
{
	return item->held || !(item->flags & HALFSYNC_KEYED);
}

static bool is_flushed(struct hsq_shard *shard, struct halfsync_item *item)
{
	return !shard->flush_left;
}

static bool is_drained(struct hsq_shard *shard, struct halfsync_item *item)
{
	return !shard->unfinished;
}

/* Admits @item, outside the depth, for its submitter to run. */
static int join_as_caller(struct hsq_shard *shard, struct halfsync_item *item)
{
	int err = 0;

	raw_spin_lock_irq(&shard->lock);
	if (shard->source.closed) {
		err = -ESHUTDOWN;
	} else if (shard->callers + shard->suspended >= HSQ_MAX_CALLERS) {
		err = -EAGAIN;
	} else if (!hsq_own(shard, item)) {
		err = -EALREADY;
	} else {
		item->role = HSQ_CALLER;
		item->epoch = shard->epoch;
		item->held = NULL;
		shard->unfinished++;
		shard->callers++;
		if (item->flags & HALFSYNC_KEYED)
			hsq_keys_acquire(&shard->backlog.keys, item);
	}
	raw_spin_unlock_irq(&shard->lock);
	return err;
}

static int run_as_caller(struct hsq_shard *shard, struct halfsync_item *item)
{
	struct hsq_claim claim = { .shard = shard };
	unsigned long flags;
	int err;

	err = join_as_caller(shard, item);
	if (err)
		return err;
	err = wait_interruptibly(shard, has_key, item);

	flags = hsq_lock(shard);
	/* The key may have come just after the signal. */
	if (has_key(shard, item)) {
		err = 0;
		hsq_claim_unusual(&claim, item);
		shard->stats.admitted++;
		shard->stats.caller_ran++;
	} else {
		list_del(&item->link);
		shard->callers--;
		hsq_retire(shard, item->epoch);
	}
	hsq_disown(item);
	hsq_unlock(shard, flags);

	if (!err)
		hsq_run_in_caller(&claim, item);
	return err;
}

/*
 * A worker of an earlier stage is not replaced while it waits here. Otherwise its pool
 * would grow only to pile more threads against a full queue.
 */
static int wait_for_room(struct hsq_shard *shard, struct halfsync_item *item,
			 struct hsq_worker *worker)
{
	bool held_up = worker && cmpxchg(&worker->state, HSQ_RUNNING, HSQ_HELD_UP) == HSQ_RUNNING;
	int err = wait_interruptibly(shard, has_room, item);

	if (held_up)
		WRITE_ONCE(worker->state, HSQ_RUNNING);
	return err;
}

int halfsync_submit_wait(struct halfsync_queue *queue, struct halfsync_item *item)
{
	struct hsq_shard *shard = hsq_shard_for(queue, item);
	struct hsq_worker *worker = hsq_worker_of(current);
	int err;

	/* Not might_sleep(), which would yield to the next stage after every item. */
	lockdep_assert_preemption_enabled();
	if (!shard)
		return -EINVAL;
	if (hsq_current_claim(queue))
		return -EDEADLK;

	for (;;) {
		err = hsq_submit(shard, item);
		if (err == -EAGAIN && queue->config.policy == HALFSYNC_CALLER_RUNS && !worker)
			err = run_as_caller(shard, item);
		if (err != -EAGAIN)
			return err;
		err = wait_for_room(shard, item, worker);
		if (err)
			return err;
	}
}

int halfsync_flush(struct halfsync_queue *queue)
{
	int err = 0;

	if (hsq_current_claim(queue))
		return -EDEADLK;
	if (mutex_lock_interruptible(&queue->flush_mutex))
		return -ERESTARTSYS;

	for_each_shard(shard, queue) {
		raw_spin_lock_irq(&shard->lock);
		shard->epoch++;
		shard->flush_left = shard->unfinished;
		raw_spin_unlock_irq(&shard->lock);
	}
	for_each_shard(shard, queue)
		err = err ?: wait_interruptibly(shard, is_flushed, NULL);
	mutex_unlock(&queue->flush_mutex);
	return err;
}

/* Closes every shard for the first of the nested calls, or opens them for the last. */
static void count_disabled(struct halfsync_queue *queue, int change)
{
	mutex_lock(&queue->disable_mutex);
	if (!WARN_ON_ONCE(change < 0 && !queue->disabled))
		WRITE_ONCE(queue->disabled, queue->disabled + change);
	for_each_shard(shard, queue) {
		unsigned long flags = hsq_lock(shard);

		shard->source.closed = queue->disabled;
		WRITE_ONCE(shard->source.polling, false);
		WRITE_ONCE(shard->source.unread, false);
		if (!shard->source.closed)
			hsq_poll(shard);
		hsq_unlock(shard, flags);
	}
	mutex_unlock(&queue->disable_mutex);
}

static int wait_until_empty(struct hsq_shard *shard, int state, long timeout)
{
	while (shard->queue->config.clock && halfsync_step(shard->queue, shard->index))
		;
	return wait_until(shard, is_drained, NULL, state, timeout);
}

void halfsync_disable(struct halfsync_queue *queue)
{
	bool would_deadlock = WARN_ON_ONCE(hsq_current_claim(queue));

	count_disabled(queue, 1);
	for_each_shard(shard, queue) {
		if (!would_deadlock)
			wait_until_empty(shard, TASK_IDLE, MAX_SCHEDULE_TIMEOUT);
	}
}

void halfsync_enable(struct halfsync_queue *queue)
{
	count_disabled(queue, -1);
}

static int drain_shard(struct hsq_shard *shard, int state)
{
	u32 before = U32_MAX;
	int err;

	/* An exiting task gets no signal that could cut the wait short. */
	if (current->flags & PF_EXITING)
		hsq_pool_unpin(shard);
	while ((err = wait_until_empty(shard, state, STARVED_TIMEOUT))) {
		/* Only a hint, so it needs no lock. */
		u32 unfinished = data_race(shard->unfinished);

		if (err != -ETIME || unfinished == before)
			hsq_pool_unpin(shard);
		if (err != -ETIME)
			break;
		before = unfinished;
	}
	return err;
}

int hsq_drain(struct halfsync_queue *queue, int state)
{
	int err = 0;

	count_disabled(queue, 1);
	for_each_shard(shard, queue)
		err = drain_shard(shard, state) ?: err;
	return err;
}

int halfsync_drain(struct halfsync_queue *queue)
{
	return hsq_current_claim(queue) ? -EDEADLK : hsq_drain(queue, TASK_KILLABLE | TASK_NOLOAD);
}
