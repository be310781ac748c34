// SPDX-License-Identifier: GPL-2.0
/* The asynchronous half: everything that happens with interrupts off. */
#include "chain.h"
#include "common/meter.h"

/* Hardirq context, on PREEMPT_RT too. It may not sleep, so it does no work. */
irqreturn_t chain_top_half(int irq, void *data)
{
	struct mech_shard *shard = data;
	struct chain *chain = shard->mech->shared;

	sim_ack(shard->line);
	halfsync_interrupt(chain->stages[0].queue, shard->line->index);
	return IRQ_HANDLED;
}

/* The queue asks for as many events as it has room for. The rest stay in the device. */
void chain_fetch(void *data, u32 shard, struct halfsync_batch *items, u32 budget)
{
	struct stage *stage = data;
	struct sim_batch events = sim_read(&stage->mech->sim->lines[shard], budget);

	meter_claim();
	while (events.count)
		halfsync_batch_add(items, chain_item_of(stage->mech, sim_batch_pop(&events)));
}

/* The queue is full, or would rather poll. */
void chain_mask(void *data, u32 shard, bool masked)
{
	struct stage *stage = data;
	unsigned int irq = stage->mech->sim->lines[shard].irq;

	if (masked)
		disable_irq_nosync(irq);
	else
		enable_irq(irq);
}
