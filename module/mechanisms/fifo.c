// SPDX-License-Identifier: GPL-2.0
/*
 * The top half fills a kfifo, and one consumer empties it.
 *
 *   threaded        the interrupt's thread
 *   workqueue-fifo  one work item, on a high-priority workqueue
 *   softirq         one BH work item or tasklet, so the handler may not sleep
 */
#include <linux/kfifo.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "common/compat.h"
#include "mechanism.h"

/* Events that the consumer takes out for one round trip of the lock. */
#define GULP	32

struct fifo_lane {
	struct mech_lane lane;
	/* kfifo alone lacks the read barriers that arm64 needs. */
	raw_spinlock_t lock;
	DECLARE_KFIFO_PTR(fifo, struct sim_event *);
	struct work_struct work;
	struct bh_work bh;
};

static void fill(struct fifo_lane *fl)
{
	struct mech_lane *lane = &fl->lane;
	struct sim_batch events;
	u32 before, count;

	sim_ack(lane->line);
	events = sim_read(lane->line, MECH_BUDGET);

	raw_spin_lock(&fl->lock);
	before = kfifo_len(&fl->fifo);
	count = min_t(u32, events.count, lane->mech->config->depth - before);
	for (u32 i = 0; i < count; i++)
		kfifo_put(&fl->fifo, sim_batch_pop(&events));
	raw_spin_unlock(&fl->lock);
	mech_note_queued(lane, before, before + count);

	while (events.count)
		lane->mech->handler.end(sim_batch_pop(&events), -EBUSY);
}

/* Runs at most @most events. Returns false if it found the kfifo empty after them. */
static bool consume(struct fifo_lane *fl, u32 most)
{
	void (*run)(struct sim_event *event) = fl->lane.mech->handler.run;
	struct sim_event *events[GULP] __uninitialized;
	unsigned long flags;
	u32 count;
	bool more;

	raw_spin_lock_irqsave(&fl->lock, flags);
	count = kfifo_out(&fl->fifo, events, min_t(u32, most, GULP));
	more = !kfifo_is_empty(&fl->fifo);
	raw_spin_unlock_irqrestore(&fl->lock, flags);

	for (u32 i = 0; i < count; i++)
		run(events[i]);
	return more;
}

/* Anything that arrives after the last look schedules the consumer again. */
static void consume_all(struct fifo_lane *fl)
{
	while (consume(fl, GULP))
		cond_resched();
}

static irqreturn_t threaded_top_half(int irq, void *data)
{
	fill(data);
	return IRQ_WAKE_THREAD;
}

static irqreturn_t threaded_thread(int irq, void *data)
{
	consume_all(data);
	return IRQ_HANDLED;
}

static irqreturn_t work_top_half(int irq, void *data)
{
	struct fifo_lane *fl = data;

	fill(fl);
	queue_work(system_highpri_wq, &fl->work);
	return IRQ_HANDLED;
}

static void work_fn(struct work_struct *work)
{
	consume_all(container_of(work, struct fifo_lane, work));
}

static irqreturn_t softirq_top_half(int irq, void *data)
{
	struct fifo_lane *fl = data;

	fill(fl);
	bh_work_queue(&fl->bh);
	return IRQ_HANDLED;
}

/* Requeues itself when its budget is spent, so that the kernel can defer the rest. */
static void softirq_fn(struct bh_work *bh)
{
	struct fifo_lane *fl = container_of(bh, struct fifo_lane, bh);

	for (int left = mech_atomic_budget(fl->lane.mech->config); left > 0; left -= GULP) {
		if (!consume(fl, left))
			return;
	}
	bh_work_queue(bh);
}

static int fifo_setup_lane(struct mech_lane *lane)
{
	struct fifo_lane *fl = container_of(lane, struct fifo_lane, lane);

	raw_spin_lock_init(&fl->lock);
	INIT_WORK(&fl->work, work_fn);
	bh_work_init(&fl->bh, softirq_fn);
	return kfifo_alloc(&fl->fifo, max(lane->mech->config->depth, 2ULL), GFP_KERNEL);
}

static void fifo_teardown_lane(struct mech_lane *lane)
{
	struct fifo_lane *fl = container_of(lane, struct fifo_lane, lane);

	cancel_work_sync(&fl->work);
	bh_work_cancel(&fl->bh);
	kfifo_free(&fl->fifo);
}

static void fifo_add_stats(struct mech_lane *lane, struct halfsync_stats *stats)
{
	struct fifo_lane *fl = container_of(lane, struct fifo_lane, lane);

	raw_spin_lock_irq(&fl->lock);
	stats->counters.queued += kfifo_len(&fl->fifo);
	raw_spin_unlock_irq(&fl->lock);
}

#define FIFO_MECHANISM				\
	.lane_size = sizeof(struct fifo_lane),	\
	.setup_lane = fifo_setup_lane,		\
	.teardown_lane = fifo_teardown_lane,	\
	.add_stats = fifo_add_stats

const struct mech_ops mech_threaded = {
	FIFO_MECHANISM,
	.flags = MECH_SERIAL | MECH_DROPS,
	.top_half = threaded_top_half,
	.irq_thread = threaded_thread,
};

const struct mech_ops mech_workqueue_fifo = {
	FIFO_MECHANISM,
	.flags = MECH_SERIAL | MECH_DROPS,
	.top_half = work_top_half,
};

const struct mech_ops mech_softirq = {
	FIFO_MECHANISM,
	.flags = MECH_SERIAL | MECH_DROPS | MECH_ATOMIC,
	.top_half = softirq_top_half,
};
