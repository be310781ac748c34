/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events of a load. The module and the tool both compile this, so the
 * generator and the writers offer the same ones. arrivals.h says when they are due.
 *
 * Each shard has its own series of events. Everything about an event follows from
 * the seed, its shard and its place in that series, and not from what became of
 * earlier ones. So every mechanism gets the same events, whichever it loses.
 */
#ifndef HALFSYNC_SCHEDULE_H
#define HALFSYNC_SCHEDULE_H

#include "abi_tables.h"

#ifdef __KERNEL__
#include <linux/math64.h>
#include <linux/sched.h>
#else
static inline __u64 mul_u64_u64_div_u64(__u64 a, __u64 b, __u64 divisor)
{
	return (__uint128_t)a * b / divisor;
}
#endif

#define SCHEDULE_PPM		1000000
/* A time this many times the mean is a long one. 1 exponential draw in 22,000 is. */
#define SCHEDULE_LONG		10

/* What is drawn at random. No two are related. */
enum schedule_stream { STREAM_ARRIVAL, STREAM_WORK, STREAM_SLEEP, STREAMS };

/**
 * struct schedule - a load; constant after schedule_init()
 * @load: as given
 * @replay: the events that @load names, or NULL
 * @config: the settings; those of the load have their defaults filled in
 * @shards: how many shards get events
 * @decorated: some events have a key, a priority or a tenant
 * @varies: work or sleep differs from one event to the next
 * @sleeps: some events sleep
 * @mean_work_ns: over all events
 * @mean_sleep_ns: likewise
 * @longest_work_ns: with an exponential time counted as %SCHEDULE_LONG means
 * @seeds: of each stream
 * @first: where each shard's events begin in @replay
 */
struct schedule {
	struct halfsync_load load;
	const struct halfsync_replay_event *replay;
	struct halfsync_config config;
	__u32 shards;
	bool decorated;
	bool varies;
	bool sleeps;
	__u64 mean_work_ns;
	__u64 mean_sleep_ns;
	__u64 longest_work_ns;
	__u64 seeds[STREAMS];
	__u32 first[HALFSYNC_MAX_SHARDS + 1];
};

/* The finaliser of SplitMix64: numbers that are close give results that are unrelated. */
static inline __u64 scramble(__u64 x)
{
	x += 0x9e3779b97f4a7c15;
	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
	x = (x ^ x >> 27) * 0x94d049bb133111eb;
	return x ^ x >> 31;
}

/* The id of a shard's nth event, from 0. See &struct halfsync_stamp. */
static inline __u64 schedule_id(__u32 shard, __u64 n)
{
	return n * HALFSYNC_MAX_SHARDS + shard;
}

/* What comes before the payload of a written event. */
static inline __u32 schedule_stamp_bytes(const struct schedule *s)
{
	return s->load.flags & HALFSYNC_LOAD_STAMPED ? sizeof(struct halfsync_stamp) : 0;
}

/* A writer may give any id, so they wrap around. */
static inline const struct halfsync_replay_event *schedule_row(const struct schedule *s, __u64 id)
{
	return &s->replay[(s->first[id % HALFSYNC_MAX_SHARDS] + id / HALFSYNC_MAX_SHARDS) %
			  s->load.replay_count];
}

/* Turns 32 random bits into an exponential time: -ln(U) means, to within 0.001. */
static inline __u64 exponential_ns(__u64 mean_ns, __u32 random)
{
	__u32 zeros = __builtin_clz(random | 1);
	__s64 f = random << zeros >> 15 & 0xffff;
	/* A cubic that is close to log2(1 + f). All fractions are in units of 2^-16. */
	__s64 log2_mantissa = f * (93053 + (f * (-37739 + (f * 10222 >> 16)) >> 16)) >> 16;

	return ((((zeros + 1) << 16) - log2_mantissa) * 45426 >> 16) * mean_ns >> 16;	/* ln 2 */
}

static inline bool mix_varies(const struct halfsync_mix *mix)
{
	return mix->flags || mix->count;
}

/* The share of @mix that @random picks, or NULL for the usual time. */
static inline const struct halfsync_share *mix_pick(const struct halfsync_mix *mix, __u64 random)
{
	__u32 place = (random >> 32) * SCHEDULE_PPM >> 32;

	for (__u32 i = 0; i < mix->count; place -= mix->shares[i++].ppm) {
		if (place < mix->shares[i].ppm)
			return &mix->shares[i];
	}
	return NULL;
}

static inline __u64 mix_draw(const struct halfsync_mix *mix, __u64 usual_ns, __u64 seed)
{
	const struct halfsync_share *share;
	__u64 random, ns;

	if (!mix_varies(mix))
		return usual_ns;
	random = scramble(seed);
	share = mix_pick(mix, random);
	ns = share ? share->ns : usual_ns;
	return (share ? share->flags : mix->flags) & HALFSYNC_EXPONENTIAL ?
	       exponential_ns(ns, random) : ns;
}

static inline __u64 schedule_work_ns(const struct schedule *s, __u64 id)
{
	if (s->load.flags & HALFSYNC_LOAD_REPLAY_WORK)
		return schedule_row(s, id)->work_ns;
	return mix_draw(&s->load.work, s->config.work_ns, s->seeds[STREAM_WORK] + id);
}

static inline __u64 schedule_sleep_ns(const struct schedule *s, __u64 id)
{
	if (!s->sleeps || (s->config.first_seq + id / HALFSYNC_MAX_SHARDS) % s->config.sleep_every)
		return 0;
	if (s->load.flags & HALFSYNC_LOAD_REPLAY_SLEEP)
		return schedule_row(s, id)->sleep_ns;
	return mix_draw(&s->load.sleep, s->config.sleep_ns, s->seeds[STREAM_SLEEP] + id);
}

/* Does the event sleep, belong to a share that works longer, or replay a long time? */
static inline bool schedule_is_slow(const struct schedule *s, __u64 id)
{
	const struct halfsync_share *share;

	if (schedule_sleep_ns(s, id))
		return true;
	if (s->load.flags & HALFSYNC_LOAD_REPLAY_WORK)
		return schedule_work_ns(s, id) > SCHEDULE_LONG * s->mean_work_ns;
	share = mix_pick(&s->load.work, scramble(s->seeds[STREAM_WORK] + id));
	return share && share->ns > s->config.work_ns;
}

/* Tenant 0 has hog events in a row, and then each of the others has one. */
static inline __u32 schedule_tenant(const struct schedule *s, __u64 n)
{
	__u64 place = n % (s->config.hog + s->config.tenants - 1);

	return place < s->config.hog ? 0 : place - s->config.hog + 1;
}

/* How many of a shard's first @count events are @tenant's. */
static inline __u64 schedule_tenant_count(const struct schedule *s, __u64 count, __u32 tenant)
{
	__u64 hog = s->config.hog, cycle = hog + s->config.tenants - 1, rest = count % cycle;

	if (!tenant)
		return count / cycle * hog + (rest < hog ? rest : hog);
	return count / cycle + (rest >= hog + tenant);
}

/* The key, flags and tenant of a shard's nth event. */
static inline struct halfsync_event schedule_event(const struct schedule *s, __u32 shard, __u64 n)
{
	const struct halfsync_config *c = &s->config;
	struct halfsync_event event = { .tenant = schedule_tenant(s, n) };

	if (c->urgent_every && (n + 1) % c->urgent_every == 0)
		event.flags |= HALFSYNC_URGENT;
	if (!c->keys)
		return event;

	event.flags |= HALFSYNC_KEYED;
	/* Unless they are replayed, a shard cycles through the keys that map to it. */
	if (s->load.flags & HALFSYNC_LOAD_REPLAY_KEYS)
		event.key = schedule_row(s, schedule_id(shard, n))->key;
	else
		event.key = shard + n % ((c->keys + c->shards - 1 - shard) / c->shards) * c->shards;
	return event;
}

/* Rounded up, so that it is zero only if every time is. */
static inline __u64 mix_mean_ns(const struct halfsync_mix *mix, __u64 usual_ns)
{
	__u64 sum = usual_ns * SCHEDULE_PPM;

	for (__u32 i = 0; i < mix->count; i++)
		sum += (mix->shares[i].ns - usual_ns) * mix->shares[i].ppm;
	return (sum + SCHEDULE_PPM - 1) / SCHEDULE_PPM;
}

static inline __u64 mix_longest_ns(const struct halfsync_mix *mix, __u64 usual_ns)
{
	__u64 longest = usual_ns * (mix->flags & HALFSYNC_EXPONENTIAL ? SCHEDULE_LONG : 1);

	for (const struct halfsync_share *at = mix->shares; at < mix->shares + mix->count; at++) {
		__u64 ns = at->ns * (at->flags & HALFSYNC_EXPONENTIAL ? SCHEDULE_LONG : 1);

		longest = ns > longest ? ns : longest;
	}
	return longest;
}

/* With fewer keys or requests than shards, some shards get no events. */
static inline __u32 schedule_shards(__u64 shards, __u64 keys, __u64 window)
{
	shards = keys && keys < shards ? keys : shards;
	return window && window < shards ? window : shards;
}

/* The mean rate of @count events, the first at 0 and the last at @last_ns, as a setting. */
static inline __u64 schedule_replay_rate(__u64 count, __u64 last_ns)
{
	__u64 rate = last_ns ? ((count - 1) * ABI_SECOND + last_ns / 2) / last_ns : 0;

	return rate < 1 ? 1 : rate < ABI_MAX_RATE ? rate : ABI_MAX_RATE;
}

/* Finds each shard's events in the replay, and takes their times into account. */
static inline void schedule_survey_replay(struct schedule *s)
{
	__u64 count = s->load.replay_count, work_ns = 0, sleep_ns = 0, longest_ns = 0;

	for (const struct halfsync_replay_event *row = s->replay; row < s->replay + count; row++) {
		s->first[row->shard + 1]++;
		work_ns += row->work_ns;
		sleep_ns += row->sleep_ns;
		longest_ns = row->work_ns > longest_ns ? row->work_ns : longest_ns;
#ifdef __KERNEL__
		cond_resched();
#endif
	}
	for (__u32 shard = 0; shard < HALFSYNC_MAX_SHARDS; shard++)
		s->first[shard + 1] += s->first[shard];
	if (s->load.flags & HALFSYNC_LOAD_REPLAY_WORK) {
		s->mean_work_ns = work_ns / count;
		s->longest_work_ns = longest_ns;
	}
	if (s->load.flags & HALFSYNC_LOAD_REPLAY_SLEEP) {
		s->mean_sleep_ns = sleep_ns / count / s->config.sleep_every;
		s->sleeps = sleep_ns;
	}
}

/* Completes a schedule that is zero but for a valid @s->load and @s->replay. */
static inline void schedule_init(struct schedule *s, const struct halfsync_config *c)
{
	const struct halfsync_load *load = &s->load;

	s->config = *c;
	s->shards = schedule_shards(c->shards, c->keys, load->window);
	s->decorated = c->keys || c->urgent_every || c->tenants > 1;
	s->varies = mix_varies(&load->work) || mix_varies(&load->sleep) || c->sleep_every > 1 ||
		    load->flags & (HALFSYNC_LOAD_REPLAY_WORK | HALFSYNC_LOAD_REPLAY_SLEEP);
	s->sleeps = mix_mean_ns(&load->sleep, c->sleep_ns);
	s->mean_work_ns = mix_mean_ns(&load->work, c->work_ns);
	s->mean_sleep_ns = mix_mean_ns(&load->sleep, c->sleep_ns) / c->sleep_every;
	s->longest_work_ns = mix_longest_ns(&load->work, c->work_ns);
	for (int stream = 0; stream < STREAMS; stream++)
		s->seeds[stream] = scramble(scramble(c->seed) + stream);
	if (s->replay)
		schedule_survey_replay(s);
}

#endif /* HALFSYNC_SCHEDULE_H */
