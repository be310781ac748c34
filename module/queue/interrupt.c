// SPDX-License-Identifier: GPL-2.0
/* The queue's part of a top half: fetch what fits, and see that a worker takes it. */
#include "placement.h"
#include "source.h"
#include "watchdog.h"

irqreturn_t halfsync_interrupt(struct halfsync_queue *queue, u32 index)
{
	struct hsq_shard *shard = &queue->shards[index];
	unsigned long flags = hsq_lock(shard);
	struct hsq_source *source = &shard->source;
	bool ours;

	shard->stats.interrupts++;
	if (unlikely(smp_processor_id() != shard->pool.cpu))
		hsq_follow_interrupt(shard);

	/* This asks the driver for items, and puts them in the backlog. */
	hsq_fetch(shard);

	/* A poll may have taken the event after the device had raised this interrupt. */
	ours = source->fetched || source->unread;
	source->fetched = false;

	/*
	 * An interrupt that finds a worker running is wasted, and more are likely to
	 * follow. So mask the line, and let the worker fetch. When events come one at a
	 * time it never gets to this, which spares them the cost of masking.
	 */
	if (atomic_read(&shard->pool.running) && ours) {
		source->crowded = true;
		WRITE_ONCE(source->polling, hsq_worker_keeps_up(shard));
	}

	/* This wakes a worker if none is running, and masks or unmasks the line. */
	hsq_unlock(shard, flags);
	return IRQ_RETVAL(ours);
}
