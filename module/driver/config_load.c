// SPDX-License-Identifier: GPL-2.0
/* The settings that describe the load: when events arrive, and what each one takes. */
#include <linux/log2.h>
#include <linux/string.h>

#include "common/schedule.h"
#include "config.h"

#define REPLAY_FLAGS \
	(HALFSYNC_LOAD_REPLAY_WORK | HALFSYNC_LOAD_REPLAY_SLEEP | HALFSYNC_LOAD_REPLAY_KEYS)

static void resolve_source(struct resolver *r)
{
	struct halfsync_config *c = r->config;

	abi_default_arrivals(c);
	set_default(&c->rate, c->arrival == HALFSYNC_CLOSED || c->arrival == HALFSYNC_REPLAY);
	set_default(&c->count, 0);
	set_default(&c->duration_ns, 0);
	set_default(&c->payload, 0);
	set_default(&c->keys, 0);
	set_default(&c->first_seq, 0);
	set_default(&c->max_write, HALFSYNC_MAX_PAYLOAD);
	set_default(&c->time_every, 1);
	set_default(&c->warmup_ns, 0);
	set_default(&c->ring_entries, 1024);
	set_default(&c->tenants, 1);
	set_default(&c->hog, 1);
	set_default(&c->urgent_every, 0);

	if (c->burst > 1 && c->arrival != HALFSYNC_BURST && c->arrival != HALFSYNC_POISSON)
		config_refuse(r, "burst needs arrival burst or poisson, not %s",
			      arrival_names[c->arrival]);
	if (c->hog > 1 && c->tenants == 1)
		config_refuse(r, "hog needs at least 2 tenants");
	if (!is_power_of_2(c->ring_entries))
		config_refuse(r, "ring_entries must be a power of two, 1 to %u",
			      HALFSYNC_MAX_DEPTH);
}

static void check_mix(struct resolver *r, const struct halfsync_mix *mix, const char *name,
		      u64 most_ns)
{
	u64 ppm = 0;

	if (mix->count > HALFSYNC_MAX_SHARES)
		return config_refuse(r, "%s may have 0 to %u shares", name, HALFSYNC_MAX_SHARES);
	if (mix->flags & ~HALFSYNC_EXPONENTIAL)
		config_refuse(r, "%s has unknown flags", name);
	if (memchr_inv(mix->shares + mix->count, 0,
		       (HALFSYNC_MAX_SHARES - mix->count) * sizeof(*mix->shares)))
		config_refuse(r, "the unused shares of %s must be zero", name);
	for (const struct halfsync_share *at = mix->shares; at < mix->shares + mix->count; at++) {
		if (at->flags & ~HALFSYNC_EXPONENTIAL)
			config_refuse(r, "a share of %s has unknown flags", name);
		if (at->ns > most_ns)
			config_refuse(r, "a share of %s must take 0 to %llu ns", name, most_ns);
		ppm += at->ppm;
	}
	if (ppm > SCHEDULE_PPM)
		config_refuse(r, "the shares of %s add up to more than all events", name);
}

static void resolve_service(struct resolver *r)
{
	const struct halfsync_load *load = &r->schedule->load;
	struct halfsync_config *c = r->config;

	set_default(&c->work_ns, 0);
	set_default(&c->sleep_ns, 0);
	set_default(&c->sleep_every, 1);
	check_mix(r, &load->work, "work", ABI_MAX_WORK_NS);
	check_mix(r, &load->sleep, "sleep", ABI_MAX_SLEEP_NS);
	if (load->flags & ~(REPLAY_FLAGS | HALFSYNC_LOAD_STAMPED))
		config_refuse(r, "the load's flags has unknown bits");
	if (load->delay_ns > ABI_SECOND)
		config_refuse(r, "delay_ns must be 0 to %llu", ABI_SECOND);
	if (memchr_inv(load->reserved, 0, sizeof(load->reserved)))
		config_refuse(r, "the load's reserved must be zero");
}

static void resolve_closed_loop(struct resolver *r)
{
	const struct halfsync_load *load = &r->schedule->load;
	struct halfsync_config *c = r->config;

	if (c->arrival != HALFSYNC_CLOSED) {
		if (load->window || load->response_ns)
			config_refuse(r, "window and response_ns need arrival closed");
		return;
	}
	if (!load->window || load->window > HALFSYNC_MAX_WINDOW)
		config_refuse(r, "arrival closed needs a load with a window of 1 to %u",
			      HALFSYNC_MAX_WINDOW);
	if (load->response_ns > ABI_MAX_RESPONSE_NS)
		config_refuse(r, "response_ns must be 0 to %llu", ABI_MAX_RESPONSE_NS);
	/* It sets its own pace, so all that the rate says is whether it runs. */
	c->rate = !!c->rate;
}

/* What is wrong with a replayed event, if anything. @before is the one before, or itself. */
static const char *replay_mistake(struct resolver *r, const struct halfsync_replay_event *event,
				  const struct halfsync_replay_event *before)
{
	const struct halfsync_config *c = r->config;

	if (event->shard >= schedule_shards(c->shards, c->keys, 0))
		return "its shard must be below shards and keys";
	if (event->shard < before->shard ||
	    (event->shard == before->shard && event->time_ns < before->time_ns))
		return "it is out of order by shard and time";
	if (event->time_ns > ABI_YEAR)
		return "its time_ns is over a year";
	if (event->work_ns > ABI_MAX_WORK_NS || event->sleep_ns > ABI_MAX_SLEEP_NS)
		return "its work_ns or sleep_ns is beyond the range of that setting";
	if (r->schedule->load.flags & HALFSYNC_LOAD_REPLAY_KEYS &&
	    (event->key >= c->keys || event->key % c->shards != event->shard))
		return "its key must be below keys, and map to its shard";
	return NULL;
}

static void resolve_replay(struct resolver *r)
{
	const struct halfsync_replay_event *events = r->schedule->replay;
	const struct halfsync_load *load = &r->schedule->load;
	struct halfsync_config *c = r->config;
	u64 last_ns = 0;

	if (c->arrival != HALFSYNC_REPLAY) {
		if (events || load->replay || load->flags & REPLAY_FLAGS)
			config_refuse(r, "a replay needs arrival replay");
		return;
	}
	if (!events)
		return config_refuse(r, "arrival replay needs a load with events to replay");
	if (c->count)
		config_refuse(r, "count cannot limit a replay: give fewer events");
	for (u32 i = 0; i < load->replay_count; i++) {
		const char *mistake = replay_mistake(r, &events[i], &events[i ? i - 1 : 0]);

		if (mistake)
			return config_refuse(r, "replayed event %u: %s", i, mistake);
		last_ns = max(last_ns, events[i].time_ns);
		cond_resched();
	}
	if (c->rate)
		c->rate = schedule_replay_rate(load->replay_count, last_ns);
}

/* Unless it refuses, completes the schedule. The mechanism and the shards are known by now. */
void config_resolve_load(struct resolver *r)
{
	resolve_source(r);
	resolve_service(r);
	resolve_closed_loop(r);
	resolve_replay(r);
	if (*r->why)
		return;
	schedule_init(r->schedule, r->config);
}
