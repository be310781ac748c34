/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HSQ_MODERATION_H
#define HSQ_MODERATION_H

#include <linux/time64.h>

/**
 * struct hsq_moderation - one shard's trials with and without holds
 * @bound_ns: the length of a hold, or 0
 * @max_events: a hold that gathers more than this risks overflowing the device
 * @holds: the present trial uses holds
 * @score: rises each time that holds prove to pay, and falls each time that they do not
 * @began_ns: when the present trial began
 * @events: events fetched since then; the caller counts them
 * @rests: times that the workers have stopped since then
 * @events_at_rest: @events at the last of those
 * @held_gap_ns: mean time between events in the last trial with holds, or 0
 */
struct hsq_moderation {
	u32 bound_ns;
	u32 max_events;
	bool holds;
	int score;
	u64 began_ns;
	u64 events;
	u64 rests;
	u64 events_at_rest;
	u64 held_gap_ns;
};

/* A shorter timer would cost as much as the interrupts that it replaces. */
static inline bool hsq_moderation_is_valid(u32 ns)
{
	return !ns || (ns >= 10 * NSEC_PER_USEC && ns <= 10 * NSEC_PER_MSEC);
}

void hsq_moderation_init(struct hsq_moderation *m, u32 bound_ns, u32 depth);
bool hsq_moderation_pays(struct hsq_moderation *m, u64 now_ns, u64 item_ns);

#endif /* HSQ_MODERATION_H */
