// SPDX-License-Identifier: GPL-2.0
/* The asynchronous half: everything that happens with interrupts off. */
#include "chain.h"

/* Hardirq context, on PREEMPT_RT too. It may not sleep, so it does no work. */
irqreturn_t top_half(int irq, void *data)
{
	struct mech_shard *shard = data;
	struct chain *chain = shard->mech->shared;

	sim_ack(shard->line);
	halfsync_interrupt(chain->stages[0].queue, shard->line->index);
	return IRQ_HANDLED;
}

/* The queue asks for as many events as it has room for. The rest stay in the device. */
void top_half_fetch(void *data, u32 shard, struct halfsync_batch *items, u32 budget)
{
	struct stage *stage = data;
	struct sim_batch events = sim_read(&stage->mech->sim->lines[shard], budget);

	if (events.mixed || stage->chain->describe_all)
		chain_describe_all(stage->mech, &events, items);
	else
		*items = (struct halfsync_batch) { events.first, events.last, events.count };
}

/* The queue is full, or would rather poll. */
void top_half_mask(void *data, u32 shard, bool masked)
{
	struct stage *stage = data;
	unsigned int irq = stage->mech->sim->lines[shard].irq;

	if (masked)
		disable_irq_nosync(irq);
	else
		enable_irq(irq);
}
