// SPDX-License-Identifier: GPL-2.0
/*
 * When events are due. The schedule is open-loop: it never waits for the consumer.
 * Missing a million events costs no more than missing one.
 */
#include <linux/bitops.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/time64.h>

#include "arrivals.h"

/* Fewer missed Poisson events than this are drawn one by one. */
#define FEW_EVENTS	16

/* How many of the first @bursts, over all lines, are this line's. */
static u64 own_bursts(const struct arrivals *a, u64 bursts)
{
	return (bursts + a->lines - 1 - a->index) / a->lines;
}

/* When this line's next burst is due, rounded down. */
static u64 burst_due_ns(const struct arrivals *a)
{
	u64 burst = a->taken / a->burst * a->lines + a->index;

	return mul_u64_u64_div_u64(burst, a->burst * NSEC_PER_SEC, a->rate);
}

/* Events due by @now_ns and not yet taken, on a periodic or burst schedule. */
static u64 events_due(const struct arrivals *a, u64 now_ns)
{
	u64 bursts = mul_u64_u64_div_u64(min(now_ns, a->end_ns - 1), a->rate,
					 a->burst * NSEC_PER_SEC) + 1;

	return min(own_bursts(a, bursts) * a->burst, a->quota) - a->taken;
}

/* -ln(U) for a uniform U, in units of 2^-16. The error is under 0.001. */
static u32 random_exponential(struct rnd_state *random)
{
	u32 u = prandom_u32_state(random) | 1;
	u32 whole = __fls(u);
	s64 f = (u << (31 - whole) >> 15) & 0xffff;
	/* A cubic that is within 0.0012 of log2(1 + f). */
	s64 log2_mantissa = f * (93053 + (f * (-37739 + (f * 10222 >> 16)) >> 16)) >> 16;

	return (((32 - whole) << 16) - log2_mantissa) * 45426 >> 16;	/* ln 2 */
}

/* Sets next_ns, given when the last event was due. */
static void plan_next(struct arrivals *a, u64 last_ns)
{
	if (a->poisson) {
		u64 gap = mul_u64_u32_shr(a->step, random_exponential(&a->random), 16);

		gap += a->fraction;
		a->fraction = gap & (BIT(STEP_SHIFT) - 1);
		a->next_ns = last_ns + (gap >> STEP_SHIFT);
	} else {
		a->next_ns = burst_due_ns(a) + 1;
	}
	if (a->taken == a->quota || a->next_ns >= a->end_ns)
		a->next_ns = ARRIVALS_NEVER;
}

void arrivals_init(struct arrivals *a, const struct halfsync_config *config, u32 index, u32 lines)
{
	*a = (struct arrivals) {
		.next_ns = ARRIVALS_NEVER,
		.quota = U64_MAX,
		.end_ns = config->duration_ns ?: ARRIVALS_NEVER,
		.rate = config->rate,
		.burst = config->burst,
		.index = index,
		.lines = lines,
		.poisson = config->arrival == HALFSYNC_POISSON,
	};
	if (!a->rate || index >= lines)
		return;

	if (config->count) {
		u64 whole = config->count / a->burst;

		a->quota = own_bursts(a, whole) * a->burst;
		if (whole % lines == index)
			a->quota += config->count % a->burst;
	}
	a->step = ((u64)lines * NSEC_PER_SEC << STEP_SHIFT) / a->rate;
	/* The seed is folded to 32 bits, so spread it first. */
	prandom_seed_state(&a->random, (config->seed * HALFSYNC_MAX_SHARDS + index + 1) *
				       0x9e3779b97f4a7c15);
	plan_next(a, 0);
}

/* Takes from 1 to @most events. One must be due: a->next_ns <= @now_ns. */
struct arrival_run arrivals_take(struct arrivals *a, u64 now_ns, u32 most)
{
	struct arrival_run run = { .due_ns = a->next_ns, .count = 1 };

	if (!a->poisson) {
		run.due_ns--;
		run.count = min_t(u64, events_due(a, now_ns), most);
		if (a->burst > 1)
			run.count = min_t(u32, run.count, a->burst - a->taken % a->burst);
		else
			run.step = a->step;
	}
	a->taken += run.count;
	plan_next(a, run.due_ns);
	return run;
}

/* Skips some or all of the events that are due, and returns how many. */
u64 arrivals_skip(struct arrivals *a, u64 now_ns)
{
	u64 count;

	now_ns = min(now_ns, a->end_ns - 1);
	if (a->poisson) {
		/* The process has no memory: count the mean, and start afresh from now. */
		count = mul_u64_u64_div_u64(now_ns - a->next_ns, 2 << STEP_SHIFT, a->step);
		if (count < 2 * FEW_EVENTS)
			return arrivals_take(a, now_ns, 1).count;
		count = min((count + 1) / 2 + 1, a->quota - a->taken);
	} else {
		count = events_due(a, now_ns);
	}
	a->taken += count;
	plan_next(a, now_ns);
	return count;
}
