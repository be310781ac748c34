// SPDX-License-Identifier: GPL-2.0
/* The calls that block: for room, for a key, for a flush and for the drain. */
#include <linux/export.h>
#include <linux/sched/signal.h>

#include "shard.h"

typedef bool condition_fn(struct shard *shard, struct halfsync_item *item);

struct waiter {
	struct wait_queue_entry entry;
	struct shard *shard;
	condition_fn *condition;
	struct halfsync_item *item;
};

static bool is_satisfied(const struct waiter *waiter)
{
	struct shard *shard = waiter->shard;
	unsigned long flags;
	bool result;

	raw_spin_lock_irqsave(&shard->lock, flags);
	shard_settle(shard);
	result = waiter->condition(shard, waiter->item);
	raw_spin_unlock_irqrestore(&shard->lock, flags);
	return result;
}

/* The waker does the test, which costs far less than a wake-up in vain. */
static int wake_if_satisfied(struct wait_queue_entry *entry, unsigned int mode, int sync, void *key)
{
	return is_satisfied(container_of(entry, struct waiter, entry)) &&
	       autoremove_wake_function(entry, mode, sync, key);
}

/* Returns 0 or -ERESTARTSYS. */
static int wait_until(struct shard *shard, condition_fn *condition, struct halfsync_item *item,
		      int state)
{
	struct waiter waiter = { .shard = shard, .condition = condition, .item = item };
	int err = 0;

	init_wait(&waiter.entry);
	waiter.entry.func = wake_if_satisfied;
	for (;;) {
		prepare_to_wait(&shard->progress.queue, &waiter.entry, state);
		if (is_satisfied(&waiter))
			break;
		if (signal_pending_state(state, current)) {
			err = -ERESTARTSYS;
			break;
		}
		schedule();
	}
	finish_wait(&shard->progress.queue, &waiter.entry);
	return err;
}

static bool has_room(struct shard *shard, struct halfsync_item *item)
{
	return shard->closed || intake_has_room(shard, item->tenant);
}

static bool has_key(struct shard *shard, struct halfsync_item *item)
{
	return item->held;
}

static bool is_flushed(struct shard *shard, struct halfsync_item *item)
{
	return !shard->flush_left;
}

static bool is_drained(struct shard *shard, struct halfsync_item *item)
{
	return !shard->unfinished;
}

/* Admits @item, outside the depth, for its submitter to run. */
static int join_as_caller(struct shard *shard, struct halfsync_item *item, bool keyed)
{
	int err = 0;

	raw_spin_lock_irq(&shard->lock);
	if (shard->closed) {
		err = -ESHUTDOWN;
	} else if (shard->guests + shard->suspended >= MAX_GUESTS) {
		err = -EAGAIN;
	} else {
		item->role = ROLE_CALLER;
		item->epoch = shard->epoch;
		item->held = NULL;
		shard->unfinished++;
		shard->guests++;
		if (keyed)
			keys_acquire(&shard->backlog.keys, item);
	}
	raw_spin_unlock_irq(&shard->lock);
	return err;
}

static int run_as_caller(struct shard *shard, struct halfsync_item *item)
{
	bool keyed = item->flags & HALFSYNC_KEYED;
	struct runner runner = { .shard = shard };
	unsigned long flags;
	bool granted;
	int err;

	err = join_as_caller(shard, item, keyed);
	if (err)
		return err;
	if (keyed)
		err = wait_until(shard, has_key, item, TASK_INTERRUPTIBLE);

	local_irq_save(flags);
	shard_lock(shard);
	/* The key may have come just after the signal. */
	granted = !keyed || item->held;
	if (granted) {
		runner_adopt(&runner, item, ROLE_CALLER);
		shard->stats.admitted++;
		shard->stats.caller_ran++;
	} else {
		list_del(&item->link);
		shard->guests--;
		shard_retire(shard, 1, item->epoch);
	}
	runner_leave(shard, flags);
	if (!granted)
		return err;

	runner_run_as_guest(&runner, item);
	return 0;
}

/*
 * A worker of an earlier stage does not count as blocked while it waits here.
 * Otherwise its pool would grow only to pile more threads against a full queue.
 */
static int wait_for_room(struct shard *shard, struct halfsync_item *item, struct worker *worker)
{
	int err;

	if (worker)
		worker->watched = false;
	err = wait_until(shard, has_room, item, TASK_INTERRUPTIBLE);
	if (worker)
		worker->watched = true;
	return err;
}

int halfsync_submit_wait(struct halfsync_queue *queue, struct halfsync_item *item)
{
	struct shard *shard = intake_shard_of(queue, item);
	struct worker *worker = worker_current();
	int err;

	/* Not might_sleep(), which would yield to the next stage after every item. */
	lockdep_assert_preemption_enabled();
	if (!shard)
		return -EINVAL;
	if (runner_current(queue))
		return -EDEADLK;

	for (;;) {
		err = intake_submit(shard, item);
		if (err == -EAGAIN && queue->config.policy == HALFSYNC_CALLER_RUNS && !worker)
			err = run_as_caller(shard, item);
		if (err != -EAGAIN)
			return err;
		err = wait_for_room(shard, item, worker);
		if (err)
			return err;
	}
}
EXPORT_SYMBOL_GPL(halfsync_submit_wait);

int halfsync_flush(struct halfsync_queue *queue)
{
	int err = 0;

	if (runner_current(queue))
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
		err = err ?: wait_until(shard, is_flushed, NULL, TASK_INTERRUPTIBLE);
	mutex_unlock(&queue->flush_mutex);
	return err;
}
EXPORT_SYMBOL_GPL(halfsync_flush);

int waits_drain(struct halfsync_queue *queue, int state)
{
	int err = 0;

	for_each_shard(shard, queue)
		intake_close(shard);
	for_each_shard(shard, queue) {
		while (queue->config.clock && halfsync_step(queue, shard->index))
			;
		err = err ?: wait_until(shard, is_drained, NULL, state);
	}
	return err;
}

int halfsync_drain(struct halfsync_queue *queue)
{
	return runner_current(queue) ? -EDEADLK : waits_drain(queue, TASK_KILLABLE | TASK_NOLOAD);
}
EXPORT_SYMBOL_GPL(halfsync_drain);
