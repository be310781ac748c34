// SPDX-License-Identifier: GPL-2.0
/*
 * Running the handler where the scheduler cannot interrupt it. Such a mechanism takes
 * a few events at a time, so that a more important task never waits long for the CPU.
 */
#include <linux/percpu.h>
#include <linux/sched.h>

#include "common/meter.h"
#include "mechanism.h"

/* What the handler takes for any event, and for each byte of its payload. */
#define EVENT_NS	250
#define BYTE_NS		4

/*
 * The turn on the CPU, as current_turn() gives it, in which a softirq last found another
 * task waiting. Only softirqs touch it, on their own CPU.
 */
static DEFINE_PER_CPU(unsigned long, overdue_turn);

/* How many of the device's events fit in MECH_ATOMIC_NS. Always at least one. */
u32 mech_atomic_budget(const struct mech_shard *shard)
{
	const struct halfsync_config *config = shard->mech->config;
	/* Until a writer has come, no event is larger than the generator's. */
	bool written = data_race(shard->line->offered_by[0]);
	u32 bytes = max(config->payload, written ? config->max_write : 0);
	u32 work_ns = shard->mech->sim->schedule->longest_work_ns;

	return MECH_ATOMIC_NS / (EVENT_NS + work_ns + BYTE_NS * bytes) ?: 1;
}

/* A number that changes when this CPU switches tasks. */
static unsigned long current_turn(void)
{
	return (unsigned long)current + current->nvcsw + current->nivcsw;
}

/*
 * A softirq asks before each budget of events. Once a task is waiting, the softirqs of a
 * CPU get no more until it has run. Nor do they hold up a task that an interrupt's thread
 * could not preempt. The kernel then hands the rest to ksoftirqd.
 */
bool mech_softirq_must_yield(void)
{
	if (current->rt_priority > MECH_PRIORITY && !(current->flags & PF_KTHREAD))
		return true;
	return need_resched() && this_cpu_read(overdue_turn) == current_turn();
}

/* A softirq has run a budget of events. */
void mech_softirq_ran(void)
{
	meter_claim();
	if (need_resched())
		this_cpu_write(overdue_turn, current_turn());
}

/* Returns how many events it ran. */
u32 mech_read_and_run(struct mech_shard *shard, u32 budget)
{
	void (*run)(struct sim_event *event) = shard->mech->handler.run;
	struct sim_batch events = sim_read(shard->line, budget);
	u32 count = events.count;

	while (events.count)
		run(sim_batch_pop(&events));
	return count;
}
