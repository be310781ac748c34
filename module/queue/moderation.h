/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How long to hold interrupts back, given how fast events arrive.
 *
 * The hold is a continuous function of the mean gap between events: zero for gaps
 * over 5/8 of the bound, rising to the bound at gaps of 1/4 of it. There is no
 * switch to flip, so rates either side of any threshold behave alike.
 */
#ifndef HALFSYNC_MODERATION_H
#define HALFSYNC_MODERATION_H

#include <linux/minmax.h>
#include <linux/time64.h>

/* A shorter timer would cost as much as the interrupts that it replaces. */
#define MIN_HOLD_NS	(10 * NSEC_PER_USEC)
#define GAP_WEIGHT	16

/**
 * struct moderation - one shard's estimate of its arrival rate
 * @bound_ns: the longest hold
 * @max_events: hold for no more than this many events, lest the device overflow
 * @gap_sum_ns: moving average of the gap between events, times GAP_WEIGHT
 * @last_ns: time of the last observation
 */
struct moderation {
	u64 bound_ns;
	u64 max_events;
	u64 gap_sum_ns;
	u64 last_ns;
};

/* Forgets the past, as if the device had been quiet. */
static inline void moderation_reset(struct moderation *m)
{
	m->gap_sum_ns = 2 * m->bound_ns * GAP_WEIGHT;
}

/**
 * moderation_observe() - learn from an interrupt or a timer tick
 * @m: the estimate
 * @now_ns: the time
 * @events: events that arrived since the last observation
 * @holding: this is a tick, not an interrupt
 *
 * Return: how long to keep the line masked from now, or 0 to take interrupts.
 */
static inline u64 moderation_observe(struct moderation *m, u64 now_ns, u64 events, bool holding)
{
	u64 elapsed = now_ns - m->last_ns;
	u64 gap, slow, fast, hold;

	/* An empty tick ends the hold. The gap it fell in is measured when that ends. */
	if (!events)
		return 0;

	m->last_ns = now_ns;
	m->gap_sum_ns -= m->gap_sum_ns / GAP_WEIGHT;
	m->gap_sum_ns += min(elapsed / events, 2 * m->bound_ns);
	gap = m->gap_sum_ns / GAP_WEIGHT;
	slow = m->bound_ns * 5 / 8;
	if (gap >= slow)
		return 0;

	fast = m->bound_ns / 4;
	hold = m->bound_ns * (slow - max(gap, fast)) / (slow - fast);
	hold = min(hold, gap * m->max_events);
	/*
	 * The timer must fire less often than the interrupt would. That rules out
	 * bursts, whose events are dense but whose interrupts are far apart.
	 */
	return hold >= MIN_HOLD_NS && hold > (holding ? gap : elapsed) ? hold : 0;
}

#endif /* HALFSYNC_MODERATION_H */
