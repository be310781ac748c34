/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Random points in time, with exponential gaps, that can be skipped in bulk.
 *
 * Adding up one gap after another would make a device that is a million events
 * behind draw a million gaps, with interrupts off. So the points are found by
 * halving. A block of millions of gaps has exactly its mean length. Its middle
 * point is drawn, then the middle of each half, and so on down to single gaps.
 * The next point takes one draw on average, and any other one draw for each level.
 */
#ifndef HALFSYNC_POISSON_H
#define HALFSYNC_POISSON_H

#include "schedule.h"

#define POISSON_LEVELS	24

/**
 * struct poisson - a place among the points
 * @seed: decides them all
 * @levels: a block has 2^@levels gaps
 * @block_ns: its length
 * @passed: points so far
 * @passed_ns: when the last of them was, or 0
 * @ahead_ns: for each level, when @passed next becomes a multiple of 2^level.
 *	So the first is the next point.
 */
struct poisson {
	__u64 seed;
	__u32 levels;
	__u64 block_ns;
	__u64 passed;
	__u64 passed_ns;
	__u64 ahead_ns[POISSON_LEVELS + 1];
};

/*
 * Where the middle point of 2m gaps falls, for m = 2^@level, as a fraction of 2^32.
 * At a distance d from the centre, where the ends are at 1, its density is
 * (1 - d^2)^(m - 1). This draws a d, and keeps it with that probability.
 */
static inline __u32 poisson_middle(__u64 random, __u32 level)
{
	/* Leave out what lies beyond five standard deviations. */
	__u32 narrowing = level > 4 ? level / 2 - 2 : 0;
	__u64 density, power;
	__s64 d;

	do {
		random = scramble(random);
		d = (__s32)random >> narrowing;
		density = 1U << 31;
		power = ((1ULL << 62) - d * d) >> 31;
		for (__u32 i = 0; i < level; i++) {
			density = density * power >> 31;
			power = power * power >> 31;
		}
	} while (random >> 33 >= density);
	return (1U << 31) + d;
}

/* Halves the next 2^@level gaps down to one, passing the points before @until_ns. */
static inline void poisson_halve(struct poisson *p, __u32 level, __u64 until_ns)
{
	while (level--) {
		__u64 middle = p->passed + (1ULL << level), end_ns = p->ahead_ns[level + 1];
		__u64 middle_ns = p->passed_ns +
			mul_u64_u64_div_u64(end_ns - p->passed_ns,
					    poisson_middle(p->seed + middle, level), 1ULL << 32);

		if (middle_ns < until_ns) {
			p->passed = middle;
			p->passed_ns = middle_ns;
			middle_ns = end_ns;
		}
		p->ahead_ns[level] = middle_ns;
	}
}

static inline void poisson_enter_block(struct poisson *p, __u64 block, __u64 until_ns)
{
	p->passed = block << p->levels;
	p->passed_ns = block * p->block_ns;
	p->ahead_ns[p->levels] = p->passed_ns + p->block_ns;
	poisson_halve(p, p->levels, until_ns);
}

/* Passes the point at ahead_ns[@level], and then the nearby ones before @until_ns. */
static inline void poisson_pass(struct poisson *p, __u32 level, __u64 until_ns)
{
	p->passed = (p->passed | ((1ULL << level) - 1)) + 1;
	p->passed_ns = p->ahead_ns[level];
	level = __builtin_ctzll(p->passed);
	if (level >= p->levels)
		return poisson_enter_block(p, p->passed >> p->levels, until_ns);
	p->ahead_ns[level] = p->ahead_ns[level + 1];
	poisson_halve(p, level, until_ns);
}

/* Passes every point up to and including @now_ns. */
static inline void poisson_skip(struct poisson *p, __u64 now_ns)
{
	__u32 level = 0;

	if (p->ahead_ns[p->levels] <= now_ns)
		return poisson_enter_block(p, now_ns / p->block_ns, now_ns + 1);
	while (p->ahead_ns[level] <= now_ns)
		level++;
	if (level)
		poisson_pass(p, level - 1, now_ns + 1);
}

/* On average there are @count points in @period_ns. */
static inline void poisson_init(struct poisson *p, __u64 seed, __u64 count, __u64 period_ns)
{
	/* Where a gap lasts minutes, blocks must be smaller for their length to fit. */
	__u32 fits = __builtin_clzll(period_ns / count) - 2;

	p->seed = seed;
	p->levels = fits < POISSON_LEVELS ? fits : POISSON_LEVELS;
	p->block_ns = mul_u64_u64_div_u64(period_ns, 1ULL << p->levels, count);
	poisson_enter_block(p, 0, 0);
}

#endif /* HALFSYNC_POISSON_H */
