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
static u32 read_and_run(struct mech_lane *lane, u32 budget)
{
	void (*run)(struct sim_event *event) = lane->mech->handler.run;
	struct sim_batch events = sim_read(lane->line, budget);
	u32 count = events.count;

	while (events.count)
		run(sim_batch_pop(&events));
	return count;
}

static irqreturn_t inline_top_half(int irq, void *data)
{
	struct mech_lane *lane = data;

	sim_ack(lane->line);
	read_and_run(lane, mech_atomic_budget(lane->mech->config));
	return IRQ_HANDLED;
}

const struct mech_ops mech_inline = {
	.flags = MECH_SERIAL | MECH_ATOMIC,
	.lane_size = sizeof(struct mech_lane),
	.top_half = inline_top_half,
};

static irqreturn_t oneshot_top_half(int irq, void *data)
{
	struct mech_lane *lane = data;

	sim_ack(lane->line);
	WRITE_ONCE(lane->wakeups, lane->wakeups + 1);
	return IRQ_WAKE_THREAD;
}

static irqreturn_t oneshot_thread(int irq, void *data)
{
	struct mech_lane *lane = data;
	u32 budget = min_t(u32, lane->mech->config->depth, MECH_BUDGET);

	/* A short read found the device empty. If it no longer is, it interrupts. */
	while (read_and_run(lane, budget) == budget)
		cond_resched();
	return IRQ_HANDLED;
}

const struct mech_ops mech_oneshot = {
	.flags = MECH_SERIAL,
	.lane_size = sizeof(struct mech_lane),
	.irq_flags = IRQF_ONESHOT,
	.top_half = oneshot_top_half,
	.irq_thread = oneshot_thread,
};
