// SPDX-License-Identifier: GPL-2.0
/*
 * The top half fills a kfifo, and one consumer empties it.
 *
 *   threaded        the interrupt's thread
 *   workqueue-fifo  one work item, on a high-priority workqueue
 *   softirq         one BH work item or tasklet, so the handler may not sleep
 */
#include <linux/kfifo.h>
#include <linux/log2.h>
#include <linux/vmalloc.h>

#include "common/compat.h"
#include "threads.h"

/* Events that the consumer takes out for one round trip of the lock. */
#define PER_LOCK	32
/* Such round trips before a softirq lets other softirqs run. */
#define SOFTIRQ_ROUNDS	32

struct fifo_shard {
	struct mech_shard shard;
	/* kfifo alone lacks the read barriers that arm64 needs. */
	raw_spinlock_t lock;
	DECLARE_KFIFO_PTR(fifo, struct sim_event *);
	struct sim_event **slots;
	struct work_struct work;
	struct bh_work bh;
};

static u32 count_queued(struct fifo_shard *fs)
{
	unsigned long flags;
	u32 count;

	raw_spin_lock_irqsave(&fs->lock, flags);
	count = kfifo_len(&fs->fifo);
	raw_spin_unlock_irqrestore(&fs->lock, flags);
	return count;
}

static void fill(struct fifo_shard *fs)
{
	struct mech_shard *shard = &fs->shard;
	struct sim_batch events;
	u32 before, count;

	sim_ack(shard->line);
	events = sim_read(shard->line, MECH_BUDGET);

	raw_spin_lock(&fs->lock);
	before = kfifo_len(&fs->fifo);
	count = min_t(u32, events.count, shard->mech->config->depth - before);
	for (u32 i = 0; i < count; i++)
		kfifo_put(&fs->fifo, sim_batch_pop(&events));
	raw_spin_unlock(&fs->lock);
	mech_note_queued(shard, before + count);
	if (count && !before)
		mech_note_wakeup(shard);

	while (events.count)
		shard->mech->handler.end(sim_batch_pop(&events), -EBUSY);
}

/* Runs at most @most events. Returns false if it found the kfifo empty after them. */
static __always_inline bool consume(struct fifo_shard *fs, u32 most,
				    void (*run)(struct mech_shard *, struct sim_event *))
{
	struct sim_event *events[PER_LOCK] __uninitialized;
	unsigned long flags;
	u32 count;
	bool more;

	raw_spin_lock_irqsave(&fs->lock, flags);
	count = kfifo_out(&fs->fifo, events, min_t(u32, most, PER_LOCK));
	more = !kfifo_is_empty(&fs->fifo);
	raw_spin_unlock_irqrestore(&fs->lock, flags);

	for (u32 i = 0; i < count; i++)
		run(&fs->shard, events[i]);
	return more;
}

static irqreturn_t threaded_top_half(int irq, void *data)
{
	fill(data);
	return IRQ_WAKE_THREAD;
}

/* Anything that arrives after a consumer's last look schedules it again. */
static irqreturn_t threaded_thread(int irq, void *data)
{
	do {
		mech_follow_line(data);
	} while (consume(data, PER_LOCK, mech_run_in_thread));
	return IRQ_HANDLED;
}

static irqreturn_t work_top_half(int irq, void *data)
{
	struct fifo_shard *fs = data;

	fill(fs);
	queue_work(system_highpri_wq, &fs->work);
	return IRQ_HANDLED;
}

static void work_fn(struct work_struct *work)
{
	while (consume(container_of(work, struct fifo_shard, work), PER_LOCK, mech_run_in_thread))
		;
}

static irqreturn_t softirq_top_half(int irq, void *data)
{
	struct fifo_shard *fs = data;

	fill(fs);
	if (!work_pending(&fs->work))
		bh_work_queue(&fs->bh);
	return IRQ_HANDLED;
}

static void run_in_softirq(struct mech_shard *shard, struct sim_event *event)
{
	shard->mech->handler.run(event);
}

/* Requeues itself when its budget is spent, so that the kernel can defer the rest. */
static void softirq_fn(struct bh_work *bh)
{
	struct fifo_shard *fs = container_of(bh, struct fifo_shard, bh);

	for (u32 round = 0; round < SOFTIRQ_ROUNDS; round++) {
		bool more;

		/* The kernel would call a BH item again at once, so go by way of the scheduler. */
		if (mech_softirq_must_yield() && count_queued(fs)) {
			queue_work(system_highpri_wq, &fs->work);
			return;
		}
		more = consume(fs, mech_atomic_budget(&fs->shard), run_in_softirq);
		mech_softirq_ran();
		if (!more)
			return;
	}
	bh_work_queue(bh);
}

static void resume_softirq(struct work_struct *work)
{
	local_bh_disable();
	bh_work_queue(&container_of(work, struct fifo_shard, work)->bh);
	local_bh_enable();
}

static int fifo_setup_shard(struct mech_shard *shard)
{
	struct fifo_shard *fs = container_of(shard, struct fifo_shard, shard);
	size_t count = roundup_pow_of_two(max(shard->mech->config->depth, 2ULL));
	size_t bytes = count * sizeof(*fs->slots);

	raw_spin_lock_init(&fs->lock);
	INIT_WORK(&fs->work, shard->mech->may_sleep ? work_fn : resume_softirq);
	bh_work_init(&fs->bh, softirq_fn);
	/* kfifo_alloc() would clear half a megabyte at a stretch. */
	fs->slots = vmalloc(bytes);
	return fs->slots ? kfifo_init(&fs->fifo, fs->slots, bytes) : -ENOMEM;
}

static void fifo_teardown_shard(struct mech_shard *shard)
{
	struct fifo_shard *fs = container_of(shard, struct fifo_shard, shard);

	/* Each may queue the other, until the softirq has seen that the kfifo is empty. */
	bh_work_cancel(&fs->bh);
	cancel_work_sync(&fs->work);
	bh_work_cancel(&fs->bh);
	vfree(fs->slots);
}

static void fifo_add_stats(struct mech_shard *shard, struct halfsync_stats *stats)
{
	struct fifo_shard *fs = container_of(shard, struct fifo_shard, shard);

	stats->counters.queued += count_queued(fs);
}

#define FIFO_MECHANISM				\
	.shard_size = sizeof(struct fifo_shard),	\
	.drops = true,				\
	.submit = mech_post,			\
	.setup_shard = fifo_setup_shard,		\
	.teardown_shard = fifo_teardown_shard,	\
	.add_stats = fifo_add_stats

const struct mech_ops mech_threaded = {
	FIFO_MECHANISM,
	.top_half = threaded_top_half,
	.irq_thread = threaded_thread,
};

const struct mech_ops mech_workqueue_fifo = {
	FIFO_MECHANISM,
	.top_half = work_top_half,
};

const struct mech_ops mech_softirq = {
	FIFO_MECHANISM,
	.top_half = softirq_top_half,
};
