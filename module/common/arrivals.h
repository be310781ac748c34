/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When a schedule's events are due, for the generator and the tool's writers alike.
 * Only a closed loop waits for the consumer. Missing a million events costs
 * little more than missing one, and changes nothing about the later ones.
 */
#ifndef HALFSYNC_ARRIVALS_H
#define HALFSYNC_ARRIVALS_H

#include "poisson.h"

#define ARRIVALS_NEVER	(~0ULL)

/**
 * struct arrivals - a place in one shard's series of events
 * @next_ns: when the next event is due, or %ARRIVALS_NEVER if none is in sight
 * @taken: events taken or skipped so far
 * @ended: there will be no more
 * @schedule: the load
 * @shard: whose series this is
 * @quota: events in the series at most
 * @end_ns: no event is due at or after this
 * @window: this shard's part of a closed loop's requests, or 0
 * @replies: events of the closed loop that have ended
 * @reply_ns: a ring of @window times, when the requests' next events are due.
 *	The caller provides it.
 * @poisson: the times of random bursts
 *
 * Times count from the start. The caller does any locking.
 */
struct arrivals {
	__u64 next_ns;
	__u64 taken;
	bool ended;
	const struct schedule *schedule;
	__u32 shard;
	__u64 quota;
	__u64 end_ns;
	__u32 window;
	__u64 replies;
	__u64 *reply_ns;
	struct poisson poisson;
};

/* When event @n is due. Of Poisson events, only the next can be asked about. */
static inline __u64 arrivals_time_of(const struct arrivals *a, __u64 n)
{
	const struct schedule *s = a->schedule;
	const struct halfsync_config *c = &s->config;

	if (n >= a->quota)
		return ARRIVALS_NEVER;
	switch (c->arrival) {
	case HALFSYNC_POISSON:
		return a->poisson.ahead_ns[0];
	case HALFSYNC_CLOSED:
		if (n < a->window)
			return 0;
		return n < a->window + a->replies ? a->reply_ns[n % a->window] : ARRIVALS_NEVER;
	case HALFSYNC_REPLAY:
		return s->replay[s->first[a->shard] + n].time_ns;
	default:
		/* The shards take the bursts in turn. */
		return mul_u64_u64_div_u64(n / c->burst * s->shards + a->shard,
					   c->burst * ABI_SECOND, c->rate);
	}
}

static inline void arrivals_plan(struct arrivals *a)
{
	a->next_ns = arrivals_time_of(a, a->taken);
	if (a->next_ns < a->end_ns)
		return;
	a->ended = a->taken >= a->quota || a->next_ns != ARRIVALS_NEVER;
	a->next_ns = ARRIVALS_NEVER;
}

/* Moves past the event that is due at @a->next_ns. */
static inline void arrivals_take(struct arrivals *a)
{
	const struct halfsync_config *c = &a->schedule->config;

	a->taken++;
	if (c->arrival == HALFSYNC_POISSON && a->taken % c->burst == 0)
		poisson_pass(&a->poisson, 0, 0);
	arrivals_plan(a);
}

/* Moves past every event that is due by @now_ns, and returns how many there were. */
static inline __u64 arrivals_skip(struct arrivals *a, __u64 now_ns)
{
	const struct halfsync_config *c = &a->schedule->config;
	__u64 before = a->taken, step;

	if (a->next_ns > now_ns)
		return 0;
	now_ns = now_ns < a->end_ns ? now_ns : a->end_ns - 1;
	if (c->arrival == HALFSYNC_POISSON) {
		poisson_skip(&a->poisson, now_ns);
		a->taken = a->poisson.passed * c->burst;
		a->taken = a->taken < a->quota ? a->taken : a->quota;
	} else {
		/* A binary search, whose steps first grow. */
		for (step = 1; arrivals_time_of(a, a->taken + step - 1) <= now_ns; step *= 2)
			a->taken += step;
		while (step /= 2)
			a->taken += arrivals_time_of(a, a->taken + step - 1) <= now_ns ? step : 0;
	}
	arrivals_plan(a);
	return a->taken - before;
}

/* An event of a closed loop has ended at @now_ns, which brings the next. */
static inline void arrivals_reply(struct arrivals *a, __u64 now_ns)
{
	a->reply_ns[a->replies++ % a->window] = now_ns + a->schedule->load.response_ns;
	arrivals_plan(a);
}

/* Ends the series here. */
static inline void arrivals_stop(struct arrivals *a)
{
	a->quota = a->taken;
	arrivals_plan(a);
}

/* How many of @count things fall to @shard, if the shards take them in turn. */
static inline __u64 arrivals_part(const struct schedule *s, __u32 shard, __u64 count)
{
	return (count + s->shards - 1 - shard) / s->shards;
}

static inline __u64 arrivals_quota(const struct schedule *s, __u32 shard)
{
	const struct halfsync_config *c = &s->config;
	__u64 window = s->load.window, bursts = c->count / c->burst;

	if (s->replay)
		return s->first[shard + 1] - s->first[shard];
	if (!c->count)
		return ARRIVALS_NEVER;
	/* Each request has the same number of turns, or one more. */
	if (window)
		return c->count / window * arrivals_part(s, shard, window) +
		       arrivals_part(s, shard, c->count % window);
	return arrivals_part(s, shard, bursts) * c->burst +
	       (bursts % s->shards == shard ? c->count % c->burst : 0);
}

/* Without a rate, the series is empty. */
static inline void arrivals_init(struct arrivals *a, const struct schedule *s, __u32 shard)
{
	const struct halfsync_config *c = &s->config;

	*a = (struct arrivals) {
		.schedule = s,
		.shard = shard,
		.end_ns = c->duration_ns ?: ARRIVALS_NEVER,
	};
	if (c->rate && shard < s->shards) {
		a->quota = arrivals_quota(s, shard);
		a->window = arrivals_part(s, shard, s->load.window);
		if (c->arrival == HALFSYNC_POISSON)
			poisson_init(&a->poisson, scramble(s->seeds[STREAM_ARRIVAL] + shard),
				     c->rate, s->shards * c->burst * ABI_SECOND);
	}
	arrivals_plan(a);
}

#endif /* HALFSYNC_ARRIVALS_H */
