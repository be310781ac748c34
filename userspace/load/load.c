// SPDX-License-Identifier: GPL-2.0
#include "load.h"
#include "mix.h"
#include "replaying.h"
#include "system/idle.h"

#define DEFAULT_RATE		10000
#define DEFAULT_PAYLOAD		16
#define DEFAULT_BATCH		64
#define DEFAULT_RING_BATCH	512

const char *const source_names[] = {
	[SOURCE_TIMER] = "timer",
	[SOURCE_WRITE] = "write",
	[SOURCE_BATCH] = "batch",
	[SOURCE_RING] = "ring",
	[4] = NULL,
};

static struct load *load_around(const struct cli_option *option, void *target)
{
	return (void *)((char *)target - option->offset);
}

static void parse_work(const struct cli_option *option, const char *text, void *target)
{
	mix_parse(option, text, target, &load_around(option, target)->extra.work);
}

static void parse_sleep(const struct cli_option *option, const char *text, void *target)
{
	mix_parse(option, text, target, &load_around(option, target)->extra.sleep);
}

static void parse_workers(const struct cli_option *option, const char *text, void *target)
{
	struct halfsync_config *config = &load_around(option, target)->config;
	char *max = strdupa(text), *min = strsep(&max, ":");

	config->min_workers = option_number(option, min);
	config->max_workers = option_number(option, max ?: min);
	if (config->min_workers > config->max_workers)
		option_check(option, text, "the minimum is above the maximum");
}

static void parse_cpu_list(const struct cli_option *option, const char *text, void *target)
{
	option_check(option, text, parse_cpus(text, target));
}

#define TOOL(field, ...)	OPTION(struct load, field, __VA_ARGS__)
#define SETTING(field, ...)	TOOL(config.field, __VA_ARGS__)
#define TIME(field, name, help)	{ SETTING(field, name, "T", help), .unit = UNIT_TIME }

static const struct cli_option traffic_options[] = {
	{ TOOL(source, "source", "S", "where events come from"), .words = source_names },
	{ SETTING(rate, "rate", "N", "events per second in all (timer: 10k; writers: flat out)"),
	  .unit = UNIT_RATE },
	{ SETTING(arrival, "arrival", "A", "their spacing") },
	{ SETTING(burst, "burst", "N", "events in a burst (burst: 64; poisson: 1)") },
	{ TOOL(extra.window, "window", "N", "requests in flight in a closed loop (1)"),
	  .min = 1, .max = HALFSYNC_MAX_WINDOW },
	{ TOOL(extra.response_ns, "response", "T", "from an event's end to its request's next (0)"),
	  .unit = UNIT_TIME, .max = ABI_MAX_RESPONSE_NS },
	{ TOOL(replay_path, "replay", "FILE", "take the events from a CSV or a kernel trace"),
	  .parse = option_string },
	{ TOOL(replay_irq, "irq", "NUMBER|NAME", "the interrupt to take from that trace"),
	  .parse = option_string },
	{ SETTING(seed, "seed", "N", "seed of random arrivals, work and sleep (1)") },
	{ SETTING(count, "count", "N", "stop after offering N events"), .min = 1 },
	TIME(duration_ns, "duration", "stop after this long (load: 1s); 0 runs until Ctrl-C"),
	{ SETTING(payload, "payload", "BYTES", "size of an event (16; 0 for an unverified timer)"),
	  .unit = UNIT_BYTES },
	{ SETTING(keys, "keys", "N", "cycle through N keys; each key's events run in order") },
	{ SETTING(tenants, "tenants", "N", "share depth and service fairly among N tenants") },
	{ SETTING(hog, "hog", "N", "tenant 0 offers N times as much as each other") },
	{ SETTING(urgent_every, "urgent-every", "N", "make one event in N urgent") },
	{ SETTING(first_seq, "first-seq", "N", "first sequence number (0)") },
	{ TOOL(threads, "threads", "N", "writer threads (one for each tenant)"),
	  .min = 1, .max = 1024 },
	{ TOOL(batch, "batch", "N", "events in one submission (batch: 64; ring: 512)"),
	  .min = 1, .max = HALFSYNC_MAX_DEPTH },
	{ SETTING(ring_entries, "ring-entries", "N", "size of the rings, a power of two (1024)") },
	{ TOOL(retry, "retry", NULL, "offer refused events again, with exponential backoff") },
	{ }
};

static const struct cli_option handler_options[] = {
	{ SETTING(work_ns, "work", "T",
		  "CPU time that each event burns. exp:T is exponential, and T@P% adds a share of events that take another time"),
	  .unit = UNIT_TIME, .parse = parse_work },
	{ SETTING(sleep_ns, "sleep", "T", "time that each event sleeps, in the same forms"),
	  .unit = UNIT_TIME, .parse = parse_sleep },
	{ SETTING(sleep_every, "sleep-every", "N", "only one event in N sleeps") },
	{ SETTING(stages, "stages", "N", "pass events through a chain of N queues") },
	{ SETTING(work_stage, "work-stage", "N", "only stage N, from 1, works and sleeps") },
	{ SETTING(children, "children", "N", "items that each event spawns and waits for") },
	{ SETTING(child_mode, "child-mode", "M", "how it waits") },
	{ }
};

static const struct cli_option queue_options[] = {
	{ SETTING(mechanism, "mechanism", "M", "the way to defer") },
	{ SETTING(policy, "policy", "P", "what a full queue does") },
	{ SETTING(depth, "depth", "N", "waiting events per shard (1024)") },
	{ SETTING(high_watermark, "high-watermark", "N", "mask or sample from here (3/4 depth)") },
	{ SETTING(low_watermark, "low-watermark", "N", "unmask here (1/3 of the high one)") },
	{ SETTING(sample_every, "sample-every", "N", "the policy sample admits one in N (10)") },
	TIME(deadline_ns, "deadline", "shed events that are this long overdue"),
	TIME(latency_budget_ns, "latency-budget", "cut the depth so that no event waits longer"),
	{ SETTING(shards, "shards", "N",
		  "shards: interrupt lines, each with its own queue and workers (one per CPU)") },
	{ SETTING(min_workers, "workers", "MIN[:MAX]", "threads per shard (2:256); N is exactly N"),
	  .parse = parse_workers },
	{ TOOL(cpus, "cpus", "LIST", "CPUs for the workers, such as 1,4-7"),
	  .parse = parse_cpu_list },
	{ TOOL(spread, "spread", NULL, "let a shard that cannot keep up use idle CPUs") },
	{ SETTING(sched, "sched", "S", "the workers' scheduling") },
	{ SETTING(priority, "priority", "N", "their real-time priority (50)") },
	TIME(moderation_ns, "moderation",
	     "delay events this long at most, to save wake-ups (0: off)"),
	TIME(poll_ns, "poll", "how long an idle worker spins before it sleeps"),
	{ }
};

static const struct cli_option measuring_options[] = {
	TIME(warmup_ns, "warmup", "leave the run's first T out of latency, rate and CPU"),
	{ SETTING(time_every, "time-every", "N", "time only one event in N (1)") },
	{ TOOL(background, "background", NULL, "run a nice-0 loop on each shard's CPU") },
	{ TOOL(deep_idle, "deep-idle", NULL, "let CPUs enter deep idle states during the run") },
	{ TOOL(verify, "verify", NULL, "check every record: exactly once, CRC, order per key") },
	{ }
};

struct load load_defaults(void)
{
	struct load load = { .threads = HALFSYNC_DEFAULT, .batch = HALFSYNC_DEFAULT };

	memset(&load.config, 0xff, sizeof(load.config));
	return load;
}

static void refuse_if(bool mistaken, const char *message)
{
	if (mistaken)
		usage_error("%s", message);
}

/* Some options say how events arrive without the help of --arrival. */
static void load_imply_arrival(struct load *load)
{
	struct halfsync_config *c = &load->config;

	if (load->extra.window || load->extra.response_ns) {
		set_default(&c->arrival, HALFSYNC_CLOSED);
		refuse_if(c->arrival != HALFSYNC_CLOSED,
			  "--window and --response need --arrival closed");
	}
	if (load->replay_path)
		return replaying_open(load);
	refuse_if(load->replay_irq, "--irq needs --replay FILE");
	refuse_if(c->arrival == HALFSYNC_REPLAY, "--arrival replay needs --replay FILE");
	if (c->arrival == HALFSYNC_CLOSED)
		load->extra.window = load->extra.window ?: 1;
}

static void take_options(struct load *load, const struct command *command, char **arguments,
			 struct option_group own, char **typed)
{
	const struct option_group groups[] = {
		{ "Traffic", traffic_options, load, typed },
		{ "Handler", handler_options, load, typed },
		{ "Queue and workers", queue_options, load, typed },
		{ "Measuring", measuring_options, load, typed },
		own,
		{ }
	};

	options_parse(command, arguments, groups);
	if (load->deep_idle)
		idle_allow_deep();
}

void load_parse(struct load *load, const struct command *command, char **arguments,
		struct option_group own)
{
	*load = load_defaults();
	take_options(load, command, arguments, own, &load->typed);
	load_imply_arrival(load);
}

static struct cli_option option_named(const char *name)
{
	const struct cli_option *const tables[] = {
		traffic_options, handler_options, measuring_options
	};

	for (size_t i = 0; i < COUNT_OF(tables); i++)
		for (const struct cli_option *option = tables[i]; option->name; option++)
			if (!strcmp(option->name, name))
				return *option;
	abort();
}

void load_parse_only(struct load *load, const struct cli_option *wanted,
		     const struct command *command, char **arguments, struct option_group own)
{
	struct cli_option chosen[LIST_MAX] = { };
	const struct option_group groups[] = { own, { "Load", chosen, load, &load->typed }, { } };

	for (size_t i = 0; wanted[i].name; i++)
		chosen[i] = wanted[i].help ? wanted[i] : option_named(wanted[i].name);
	*load = load_defaults();
	options_parse(command, arguments, groups);
	if (load->deep_idle)
		idle_allow_deep();
	load_imply_arrival(load);
}

void load_amend(struct load *load, const char *options)
{
	char *words[LIST_MAX];

	split_words(strdupa(options), words);
	take_options(load, &(struct command){ }, words, (struct option_group){ }, NULL);
}

struct load load_from(const char *options)
{
	struct load load = load_defaults();

	load_amend(&load, options);
	load_imply_arrival(&load);
	return load;
}

static void check_combination(const struct load *load)
{
	const struct halfsync_config *c = &load->config;
	bool timer = load->source == SOURCE_TIMER;

	refuse_if(given(c->count) && given(c->duration_ns), "give --count or --duration, not both");
	refuse_if(load->extra.window && (given(c->rate) || given(c->burst)),
		  "a closed loop sets its own pace: it takes no rate and no --burst");
	refuse_if(timer && given(c->count) && !c->rate, "--rate 0 would never reach --count");
	refuse_if(timer && given_or(load->threads, 1) > 1,
		  "--threads needs writers: add --source write, batch or ring");
	refuse_if(timer && load->retry, "--retry needs writers: add --source write, batch or ring");
	refuse_if(given(load->batch) && load->source != SOURCE_BATCH && load->source != SOURCE_RING,
		  "--batch needs --source batch or ring");
	refuse_if(given(c->ring_entries) && load->source != SOURCE_RING,
		  "--ring-entries needs --source ring");
	refuse_if(given(c->warmup_ns) && c->duration_ns && c->warmup_ns >= c->duration_ns,
		  "--warmup is part of the run, so it must be shorter than --duration");
}

static void resolve_writers(struct load *load)
{
	struct halfsync_config *c = &load->config;

	set_default(&c->rate, 0);
	set_default(&c->payload, DEFAULT_PAYLOAD);
	set_default(&c->urgent_every, 0);
	set_default(&load->threads, given_or(c->tenants, 1));
	set_default(&load->batch, load->source == SOURCE_RING ? DEFAULT_RING_BATCH :
				  load->source == SOURCE_BATCH ? DEFAULT_BATCH : 1);
	c->max_write = c->payload;
	refuse_if(!c->rate && !load->extra.window && c->arrival != HALFSYNC_PERIODIC,
		  "--arrival and --burst need a --rate: without one, writers go flat out");
	/* The module must hear when each event was due, and which one it is. */
	if (c->rate || load->extra.window || mix_varies(&load->extra.work) ||
	    mix_varies(&load->extra.sleep))
		load->extra.flags |= HALFSYNC_LOAD_STAMPED;
}

static void default_length(struct load *load, u64 duration_ns)
{
	if (!given(load->config.count) && !load->replay)
		set_default(&load->config.duration_ns,
			    given_or(load->config.warmup_ns, 0) + duration_ns);
}

void load_must_end(struct load *load, u64 duration_ns)
{
	refuse_if(!load->config.duration_ns, "--duration 0 would never reach the second run");
	check_combination(load);
	default_length(load, duration_ns);
}

void load_default_traffic(struct load *load)
{
	struct halfsync_config *c = &load->config;
	__u64 *const zeros[] = {
		&c->count, &c->duration_ns, &c->warmup_ns, &c->payload, &c->keys, &c->urgent_every,
		&c->work_ns, &c->sleep_ns, &c->work_stage, &c->children,
	};
	__u64 *const ones[] = { &c->tenants, &c->hog, &c->sleep_every, &c->stages };

	abi_default_arrivals(c);
	for (size_t i = 0; i < COUNT_OF(zeros); i++)
		set_default(zeros[i], 0);
	for (size_t i = 0; i < COUNT_OF(ones); i++)
		set_default(ones[i], 1);
}

void load_resolve(struct load *load)
{
	struct halfsync_config *c = &load->config;

	check_combination(load);
	default_length(load, ABI_SECOND);
	set_default(&c->duration_ns, 0);
	set_default(&c->count, 0);
	abi_default_arrivals(c);
	set_default(&c->keys, 0);
	set_default(&c->work_ns, 0);
	set_default(&c->sleep_ns, 0);
	if (load->replay)
		replaying_resolve(load);
	if (load->source != SOURCE_TIMER) {
		resolve_writers(load);
		return;
	}
	set_default(&c->rate, load->extra.window ? 0 : DEFAULT_RATE);
	set_default(&c->payload, load->verify ? DEFAULT_PAYLOAD : 0);
	c->max_write = 0;
	load->threads = 0;
	load->batch = 0;
}

u64 load_length_ns(const struct load *load)
{
	const struct halfsync_config *c = &load->config;

	if (load->replay)
		return replaying_length_ns(load);
	if (c->count && c->rate && c->count / c->rate < ABI_YEAR / ABI_SECOND)
		return c->count * 1e9 / c->rate;
	return c->duration_ns;
}

/* The mean of the field at @offset in the replayed events, rounded up. */
static u64 replayed_mean(const struct replay *replay, size_t offset)
{
	u64 sum = 0;

	for (size_t i = 0; i < replay->count; i++)
		sum += *(u64 *)((char *)&replay->events[i] + offset);
	return (sum + replay->count - 1) / replay->count;
}

u64 load_mean_work_ns(const struct load *load)
{
	if (load->extra.flags & HALFSYNC_LOAD_REPLAY_WORK)
		return replayed_mean(load->replay, offsetof(struct replay_event, work_ns));
	return mix_mean_ns(&load->extra.work, given_or(load->config.work_ns, 0));
}

/* Over the events that --sleep-every leaves. */
static u64 mean_of_sleepers(const struct load *load)
{
	if (load->extra.flags & HALFSYNC_LOAD_REPLAY_SLEEP)
		return replayed_mean(load->replay, offsetof(struct replay_event, sleep_ns));
	return mix_mean_ns(&load->extra.sleep, given_or(load->config.sleep_ns, 0));
}

u64 load_mean_sleep_ns(const struct load *load)
{
	return mean_of_sleepers(load) / given_or(load->config.sleep_every, 1);
}

bool load_sleeps(const struct load *load)
{
	return mean_of_sleepers(load);
}
