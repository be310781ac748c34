// SPDX-License-Identifier: GPL-2.0
/*
 * No queue at all: whoever reads the device runs the handler.
 *
 *   inline   in the top half itself, so the handler may not sleep
 *   oneshot  in the interrupt's thread, with the line masked until it returns
 */
#include <linux/sched.h>

#include "mechanism.h"

/* Returns how many events it ran. */
static u32 read_and_run(struct mech_shard *shard, u32 budget)
{
	void (*run)(struct sim_event *event) = shard->mech->handler.run;
	struct sim_batch events = sim_read(shard->line, budget);
	u32 count = events.count;

	while (events.count)
		run(sim_batch_pop(&events));
	return count;
}

static irqreturn_t inline_top_half(int irq, void *data)
{
	struct mech_shard *shard = data;

	sim_ack(shard->line);
	read_and_run(shard, mech_atomic_budget(shard->mech->config));
	return IRQ_HANDLED;
}

const struct mech_ops mech_inline = {
	.flags = MECH_SERIAL | MECH_ATOMIC,
	.shard_size = sizeof(struct mech_shard),
	.top_half = inline_top_half,
};

static irqreturn_t oneshot_top_half(int irq, void *data)
{
	struct mech_shard *shard = data;

	sim_ack(shard->line);
	WRITE_ONCE(shard->wakeups, shard->wakeups + 1);
	return IRQ_WAKE_THREAD;
}

static irqreturn_t oneshot_thread(int irq, void *data)
{
	struct mech_shard *shard = data;
	u32 budget = min_t(u32, shard->mech->config->depth, MECH_BUDGET);

	/* A short read found the device empty. If it no longer is, it interrupts. */
	while (read_and_run(shard, budget) == budget)
		cond_resched();
	return IRQ_HANDLED;
}

const struct mech_ops mech_oneshot = {
	.flags = MECH_SERIAL,
	.shard_size = sizeof(struct mech_shard),
	.irq_flags = IRQF_ONESHOT,
	.top_half = oneshot_top_half,
	.irq_thread = oneshot_thread,
};
