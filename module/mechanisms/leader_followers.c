// SPDX-License-Identifier: GPL-2.0
/*
 * No queue: threads take turns at the device. The leader waits for an event,
 * promotes a follower by releasing the mutex, and handles the event itself.
 */
#include <linux/completion.h>
#include <linux/kthread.h>

#include "threads.h"

struct turns {
	struct mech_shard shard;
	struct completion interrupted;	/* once for each time the top half masks */
	struct mutex leadership;
	bool masked;			/* the leader has yet to unmask the line */
};

static irqreturn_t turns_top_half(int irq, void *data)
{
	struct turns *turns = data;

	sim_ack(turns->shard.line);
	sim_mask(turns->shard.line, true);
	mech_note_wakeup(&turns->shard);
	complete(&turns->interrupted);
	return IRQ_HANDLED;
}

/* Returns NULL if kthread_stop() interrupts the wait. */
static struct sim_event *lead(struct turns *turns)
{
	struct sim_batch events;

	lockdep_assert_held(&turns->leadership);
	while (!(events = sim_read(turns->shard.line, 1)).count) {
		if (turns->masked)
			sim_mask(turns->shard.line, false);
		turns->masked = !wait_for_completion_interruptible(&turns->interrupted);
		if (!turns->masked)
			return NULL;
	}
	return sim_batch_pop(&events);
}

static int turns_thread(void *data)
{
	struct turns *turns = data;
	struct sim_event *event;

	while (!kthread_should_stop()) {
		if (mutex_lock_interruptible(&turns->leadership))
			continue;
		mech_follow_line(&turns->shard);
		mech_share_cpu(&turns->shard);
		event = lead(turns);
		mutex_unlock(&turns->leadership);
		if (event)
			turns->shard.mech->handler.run(event);
	}
	return 0;
}

static int turns_setup_shard(struct mech_shard *shard)
{
	struct turns *turns = container_of(shard, struct turns, shard);
	struct mech *mech = shard->mech;
	int err = 0;

	init_completion(&turns->interrupted);
	mutex_init(&turns->leadership);

	while (!err && shard->nr_threads < mech->config->max_workers)
		err = mech_add_thread(shard, turns_thread, turns);
	if (err)
		mech_stop_threads(shard);
	return err;
}

static void turns_quiesce(struct mech *mech)
{
	for_each_line(line, mech->sim) {
		struct mech_shard *shard = mech->shards[line->index];

		if (shard && shard->ready)
			mech_stop_threads(shard);
	}
}

const struct mech_ops mech_leader_followers = {
	.workers = 16,
	.shard_size = sizeof(struct turns),
	.top_half = turns_top_half,
	.submit = mech_post,
	.setup_shard = turns_setup_shard,
	.quiesce = turns_quiesce,
};
