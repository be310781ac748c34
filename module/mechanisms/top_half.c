// SPDX-License-Identifier: GPL-2.0
/* The top half of our mechanism, and the callbacks that the queue makes with interrupts off. */
#include "chain.h"
#include "common/meter.h"

/* Hardirq context, on PREEMPT_RT too. It may not sleep, so it does no work. */
irqreturn_t chain_top_half(int irq, void *data)
{
	struct mech_shard *shard = data;
	struct chain *chain = shard->mech->shared;

	/* Acknowledge, or the line would interrupt again as soon as we return. */
	sim_ack(shard->line);
	/* Enqueue, and wake a worker if none is running. */
	halfsync_interrupt(chain->stages[0].queue, shard->line->index);
	return IRQ_HANDLED;
}

/* The queue asks for as many events as it has room for. The rest stay in the device. */
void chain_fetch(void *data, u32 shard, struct halfsync_batch *items, u32 budget)
{
	struct stage *stage = data;
	const struct mech *mech = stage->mech;
	struct sim_batch events = sim_read(&mech->sim->lines[shard], budget);
	struct halfsync_batch batch = *items;
	bool plain = stage->chain->plain;

	meter_claim();
	while (events.count) {
		struct sim_event *event = sim_batch_pop(&events);

		/* An item starts as zeroes, which is right unless it has a key or the like. */
		if (!plain || event->flags & HALFSYNC_WRITTEN)
			chain_fill_item(mech, event);
		halfsync_batch_add(&batch, &chain_item_of_event(event)->item);
	}
	*items = batch;
}

/* The queue is full, or a worker is fetching for itself. */
void chain_mask(void *data, u32 shard, bool masked)
{
	struct stage *stage = data;

	sim_mask(&stage->mech->sim->lines[shard], masked);
}
