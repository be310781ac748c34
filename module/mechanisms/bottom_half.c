// SPDX-License-Identifier: GPL-2.0
/* The bottom half of our mechanism: what the queue's workers do with an event. */
#include <linux/sched/signal.h>

#include "chain.h"

/* A worker calls this for each item. It is a kernel thread, so the handler may sleep. */
void chain_run(void *data, struct halfsync_item *item)
{
	struct stage *stage = data;

	/* This is handler_run(), which every mechanism shares. */
	stage->run(event_of_item(item));
}

/* Waits for room in the next stage. That is what pushes back on this one. */
static int pass_on(struct stage *next, struct halfsync_item *item)
{
	int err;

	/* Only a writer that runs its own event gets signals. The event is accepted by now. */
	while ((err = halfsync_submit_wait(next->queue, item))) {
		if (err == -ESHUTDOWN || fatal_signal_pending(current))
			return -ECANCELED;
		schedule_timeout_killable(1);
	}
	return 0;
}

/* The same, where an event passes through several queues or spawns children. */
void chain_run_stage(void *data, struct halfsync_item *item)
{
	struct sim_event *event = event_of_item(item);
	struct stage *stage = data;
	struct mech *mech = stage->mech;
	int err;

	if (chain_item_of(item)->family)
		return children_run(stage, item);

	if (stage == stage->chain->stages)
		mech->handler.begin(event);
	err = stage->works ? mech->handler.work(event) : 0;
	if (err)
		mech->handler.end(event, err);
	else if (stage == stage->chain->last && mech->config->children)
		children_spawn(stage, event);
	else if (stage == stage->chain->last)
		mech->handler.end(event, 0);
	else if (pass_on(stage + 1, item))
		mech->handler.end(event, -ECANCELED);
}

/* The queue hands back an item that it will not run, in any context. */
void chain_drop(void *data, struct halfsync_item *item, int why)
{
	struct sim_event *event = event_of_item(item);
	struct stage *stage = data;

	if (why == -EBUSY && event->flags & HALFSYNC_WRITTEN)
		chain_tell_writer(stage->mech->shards[event->line->index], event);
	stage->mech->handler.end(event, why);
}
