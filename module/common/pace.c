// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the module's timers, together, to half of any CPU.
 *
 * A fixed shortest period cannot do that: an interrupt costs 1 us on one machine
 * and 100 us on an emulated debug kernel, and any number of timers may share a
 * CPU. So each interrupt books twice its measured cost on its CPU's calendar, and
 * its timer may not fire again before the end of the bookings.
 *
 * Many timers may still come due together. Once they have had the CPU for a while
 * without a break, the rest book a turn on the calendar and come back then.
 */
#include <linux/ktime.h>
#include <linux/minmax.h>
#include <linux/percpu.h>

#include "pace.h"

/*
 * Lateness stands in for the entry and exit code, which a handler cannot time.
 * More than this is somebody else's doing.
 */
#define MAX_ENTRY_NS	(10 * NSEC_PER_USEC)

/* How long interrupts may follow each other without a break. */
#define MAX_STRETCH_NS	(20 * NSEC_PER_USEC)
#define SEND_AWAY_NS	(2 * NSEC_PER_USEC)

/* Only its own CPU touches it, with interrupts off. */
struct pace {
	u64 booked_until_ns;	/* for interrupts that have run, and turns to come */
	u64 paid_at_ns;		/* when tasks will have had as much time as interrupts */
	u64 last_cost_ns;
};

static DEFINE_PER_CPU(struct pace, paces);

/**
 * pace_interrupt() - book the cost of the interrupt that is ending
 * @due_ns: when it should have begun
 * @start_ns: when its handler began
 * @end_ns: when that returned
 *
 * Context: Hardirq.
 * Return: the earliest time at which its source may interrupt again.
 */
u64 pace_interrupt(u64 due_ns, u64 start_ns, u64 end_ns)
{
	struct pace *pace = this_cpu_ptr(&paces);
	u64 began = start_ns - clamp_t(s64, start_ns - due_ns, 0, MAX_ENTRY_NS);

	pace->last_cost_ns = end_ns - began;
	pace->paid_at_ns = max(pace->paid_at_ns, began) + 2 * pace->last_cost_ns;
	pace->booked_until_ns = max(pace->booked_until_ns, began) + 2 * pace->last_cost_ns;
	return pace->booked_until_ns;
}

/* Should an interrupt that is about to begin take a later turn instead? */
bool pace_cpu_is_swamped(u64 now_ns)
{
	return __this_cpu_read(paces.paid_at_ns) > now_ns + MAX_STRETCH_NS;
}

/* Returns when the turn begins. */
u64 pace_take_turn(void)
{
	struct pace *pace = this_cpu_ptr(&paces);
	/* Just ahead of the source that ran last, which would otherwise win every time. */
	u64 turn_ns = pace->booked_until_ns - 1;

	/* The turn is likely to cost what the last did, and being sent away was not free. */
	pace->booked_until_ns += 2 * (pace->last_cost_ns + SEND_AWAY_NS);
	return turn_ns;
}
