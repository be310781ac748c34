// SPDX-License-Identifier: GPL-2.0
/* Nothing is deferred: the top half runs the handler itself, so it may not sleep. */
#include "mechanism.h"

/* What it leaves in the device interrupts again, after other tasks have had a chance. */
static irqreturn_t inline_top_half(int irq, void *data)
{
	struct mech_shard *shard = data;
	u64 until_ns = ktime_get_ns() + MECH_ATOMIC_NS;
	u32 budget;

	sim_ack(shard->line);
	do {
		budget = mech_atomic_budget(shard);
	} while (mech_read_and_run(shard, budget) == budget && ktime_get_ns() < until_ns);
	return IRQ_HANDLED;
}

const struct mech_ops mech_inline = {
	.shard_size = sizeof(struct mech_shard),
	.top_half = inline_top_half,
	.submit = mech_post,
};
