// SPDX-License-Identifier: GPL-2.0
/*
 * The loop files its laps by the millisecond. So nobody has to read a counter
 * at the right moment, which a load that starves the tool would prevent.
 */
#include <sys/resource.h>

#include "neighbour.h"
#include "system/machine.h"
#include "system/waiting.h"

#define SLOTS		120000
#define SOLO_SLOTS	20
#define LAP_STEPS	2000

struct neighbour {
	pthread_t thread;
	unsigned int cpu;
	u64 origin_ns;
	struct latch calibrated, stop;
	u32 laps[SLOTS];
};

static u64 slot_at(const struct neighbour *n, u64 ns)
{
	return smaller((larger(ns, n->origin_ns) - n->origin_ns) / ABI_MS, SLOTS - 1);
}

static void *count_laps(void *argument)
{
	struct neighbour *n = argument;

	machine_pin_thread(n->cpu);
	setpriority(PRIO_PROCESS, gettid(), 0);
	n->origin_ns = now_ns();
	while (!latch_is_open(&n->stop)) {
		u64 slot = slot_at(n, now_ns());

		for (int step = 0; step < LAP_STEPS; step++)
			asm volatile("" : "+r"(step));
		n->laps[slot]++;
		if (slot >= SOLO_SLOTS && !latch_is_open(&n->calibrated))
			latch_open(&n->calibrated);
	}
	return NULL;
}

struct neighbour *neighbour_start(unsigned int cpu)
{
	struct neighbour *n = zalloc(1, sizeof(*n));

	n->cpu = cpu;
	n->thread = spawn(count_laps, n);
	latch_wait(&n->calibrated, NEVER);
	return n;
}

double neighbour_finish(struct neighbour *n, u64 from_ns, u64 to_ns)
{
	u64 first = slot_at(n, from_ns) + 1, end = larger(slot_at(n, to_ns), first);
	u64 solo = 0, laps = 0;

	latch_open(&n->stop);
	pthread_join(n->thread, NULL);
	for (u64 slot = 0; slot < SOLO_SLOTS; slot++)
		solo = larger(solo, n->laps[slot]);
	for (u64 slot = first; slot < end; slot++)
		laps += n->laps[slot];
	free(n);
	return quotient(100.0 * laps, solo * (end - first));
}
