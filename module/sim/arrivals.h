/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HALFSYNC_ARRIVALS_H
#define HALFSYNC_ARRIVALS_H

#include <linux/prandom.h>
#include <uapi/halfsync.h>

#define ARRIVALS_NEVER	U64_MAX
/* Steps between events are in units of 2^-16 ns. */
#define STEP_SHIFT	16

/**
 * struct arrivals - one line's share of the generator's schedule
 * @next_ns: when the next event is due, or %ARRIVALS_NEVER
 * @taken: events taken or skipped so far
 * @quota: events in the whole schedule
 * @end_ns: no event is due at or after this
 * @rate: events per second, over all lines
 * @step: mean time between this line's bursts
 * @burst: events that are due together
 * @index: this line gets bursts number @index, @index + @lines, ...
 * @lines: lines that share the schedule
 * @poisson: gaps are random
 * @fraction: what @next_ns rounds off a random due time
 * @random: source of the random gaps
 *
 * Times count from the start. The caller does any locking.
 */
struct arrivals {
	u64 next_ns;
	u64 taken;
	u64 quota;
	u64 end_ns;
	u64 rate;
	u64 step;
	u32 burst;
	u32 index;
	u32 lines;
	bool poisson;
	u32 fraction;
	struct rnd_state random;
};

/* Events that are evenly spaced. */
struct arrival_run {
	u64 due_ns;
	u64 step;
	u32 count;
};

void arrivals_init(struct arrivals *a, const struct halfsync_config *config, u32 index, u32 lines);
struct arrival_run arrivals_take(struct arrivals *a, u64 now_ns, u32 most);
u64 arrivals_skip(struct arrivals *a, u64 now_ns);

#endif /* HALFSYNC_ARRIVALS_H */
