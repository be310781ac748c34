// SPDX-License-Identifier: GPL-2.0
/*
 * Whether it pays to hold interrupts back. No locks or timers here.
 *
 * A hold lets several events share one wake-up. It is no use if wake-ups are rare or a
 * small part of the cost. And it does harm if the device waits for our answers, as in
 * a request/response loop, since the events then come more slowly. Nothing but a
 * trial can show that. So periods with holds and without them take turns, and those
 * of the kind that does better grow longer.
 */
#include <linux/minmax.h>

#include "moderation.h"

/* Roughly what an interrupt, a wake-up and two context switches cost. */
#define WAKEUP_NS	(6 * NSEC_PER_USEC)
/* Each point of the score makes the winner's periods eight times as long. */
#define MAX_SCORE	2
/* Fewer wake-ups than this say too little about the rate. */
#define MIN_RESTS	32

void hsq_moderation_init(struct hsq_moderation *m, u32 bound_ns, u32 depth)
{
	*m = (struct hsq_moderation) { .bound_ns = bound_ns, .max_events = depth / 2 };
}

static bool trial_is_over(const struct hsq_moderation *m, u64 elapsed_ns)
{
	if (m->holds)
		return elapsed_ns >= 8ULL * m->bound_ns << 3 * max(m->score, 0);
	return m->rests >= MIN_RESTS && elapsed_ns >= 2ULL * m->bound_ns << 3 * max(-m->score, 0);
}

/* Judges a trial without holds. Returns true if the next is to have them. */
static bool judge(struct hsq_moderation *m, u64 elapsed_ns, u64 item_ns)
{
	u64 gap_ns = elapsed_ns / m->events;

	/* Holds must replace two wake-ups each, and wake-ups be a fifth of the cost. */
	if (2 * elapsed_ns > m->rests * m->bound_ns ||
	    m->events * item_ns > 4 * m->rests * WAKEUP_NS ||
	    m->bound_ns > m->max_events * gap_ns) {
		m->score = min(m->score, 0);
		m->held_gap_ns = 0;
		return false;
	}
	/* They may slow the events by an eighth. */
	if (m->held_gap_ns)
		m->score += 8 * gap_ns >= 7 * m->held_gap_ns ? 1 : -1;
	m->score = clamp(m->score, -MAX_SCORE, MAX_SCORE);
	return true;
}

/**
 * hsq_moderation_pays() - decide on a hold, as the workers stop for lack of events
 * @m: the trials
 * @now_ns: the time
 * @item_ns: how long a typical item runs
 *
 * Return: true to keep the line masked for @m->bound_ns.
 */
bool hsq_moderation_pays(struct hsq_moderation *m, u64 now_ns, u64 item_ns)
{
	u64 elapsed_ns = now_ns - m->began_ns;

	/* A hold that gathered nothing is not followed by another. */
	if (m->events == m->events_at_rest)
		return false;
	m->rests++;

	if (trial_is_over(m, elapsed_ns)) {
		if (m->holds)
			m->held_gap_ns = elapsed_ns / m->events;
		m->holds = !m->holds && judge(m, elapsed_ns, item_ns);
		m->began_ns = now_ns;
		m->events = 0;
		m->rests = 0;
	}
	m->events_at_rest = m->events;
	return m->holds;
}
