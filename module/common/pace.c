// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the module's timers, together, to half of any CPU.
 *
 * A fixed shortest period cannot do that: an interrupt costs 1 us on one machine
 * and 100 us on an emulated debug kernel, and any number of timers may share a
 * CPU. So each interrupt books twice its measured cost on its CPU's calendar, and
 * its timer may not fire again before the end of the bookings.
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

/* Only its own CPU touches it, with interrupts off. */
static DEFINE_PER_CPU(u64, booked_until_ns);

/**
 * pace_interrupt() - book the cost of the interrupt that is ending
 * @due_ns: when it should have begun
 * @start_ns: when its handler began
 *
 * Context: Hardirq.
 * Return: the earliest time at which its source may interrupt again.
 */
u64 pace_interrupt(u64 due_ns, u64 start_ns)
{
	u64 *booked = this_cpu_ptr(&booked_until_ns);
	u64 began = start_ns - clamp_t(s64, start_ns - due_ns, 0, MAX_ENTRY_NS);

	*booked = max(*booked, began) + 2 * (ktime_get_ns() - began);
	return *booked;
}
