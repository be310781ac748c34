// SPDX-License-Identifier: GPL-2.0
#include "replaying.h"

/* The process keeps it until it ends, however many runs use it. */
static struct replay file;

/* A column of the file takes the place of an option. */
static void use_column(struct load *load, bool present, u32 flag, bool has_option, const char *name)
{
	if (present && has_option)
		usage_error("the replayed file has a column for --%s: drop one or the other", name);
	if (present)
		load->extra.flags |= flag;
}

void replaying_open(struct load *load)
{
	struct halfsync_config *c = &load->config;

	if (given_or(c->arrival, HALFSYNC_REPLAY) != HALFSYNC_REPLAY || given(c->burst))
		usage_error("--replay takes its times from the file: drop --arrival, --burst and --window");
	file = replay_read(load->replay_path, load->replay_irq);
	load->replay = &file;
	c->arrival = HALFSYNC_REPLAY;
	use_column(load, file.has_work, HALFSYNC_LOAD_REPLAY_WORK,
		   given(c->work_ns) || load->extra.work.count, "work");
	use_column(load, file.has_sleep, HALFSYNC_LOAD_REPLAY_SLEEP,
		   given(c->sleep_ns) || load->extra.sleep.count, "sleep");
	use_column(load, file.keys, HALFSYNC_LOAD_REPLAY_KEYS, given(c->keys), "keys");
	if (file.keys)
		c->keys = file.keys;
}

static u64 last_ns(const struct replay *replay)
{
	return replay->events[replay->count - 1].time_ns;
}

static u64 own_rate(const struct replay *replay)
{
	return schedule_replay_rate(replay->count, last_ns(replay));
}

void replaying_resolve(struct load *load)
{
	struct halfsync_config *c = &load->config;

	if (given(c->rate) && (!c->rate || !last_ns(load->replay)))
		usage_error("--rate stretches a replay to that mean rate, so it %s",
			    c->rate ? "needs events at different times" : "cannot be 0");
	set_default(&c->rate, own_rate(load->replay));
	/* What a file records is one interrupt line. */
	set_default(&c->shards, 1);
}

static u64 due_ns(const struct load *load, size_t index)
{
	const struct replay *replay = load->replay;

	if (load->config.rate == own_rate(replay))
		return replay->events[index].time_ns;
	return mul_u64_u64_div_u64(replay->events[index].time_ns,
				   (replay->count - 1) * ABI_SECOND / load->config.rate,
				   last_ns(replay));
}

static size_t used_events(const struct load *load)
{
	return smaller(load->replay->count, load->config.count ?: NEVER);
}

u64 replaying_length_ns(const struct load *load)
{
	return smaller(due_ns(load, used_events(load) - 1) + 1, load->config.duration_ns ?: NEVER);
}

/* A key has its shard. Other events take the shards in turn. */
static u32 shard_of(const struct load *load, size_t index)
{
	const struct halfsync_config *c = &load->config;

	if (load->replay->keys)
		return load->replay->events[index].key % c->shards;
	return index % schedule_shards(c->shards, c->keys, 0);
}

struct halfsync_replay_event *replaying_arrange(const struct load *load, u32 *count)
{
	struct halfsync_replay_event *events = zalloc(used_events(load), sizeof(*events));
	u32 next[HALFSYNC_MAX_SHARDS + 1] = { };

	*count = used_events(load);
	for (size_t i = 0; i < *count; i++)
		next[shard_of(load, i) + 1]++;
	for (u32 shard = 0; shard < HALFSYNC_MAX_SHARDS; shard++)
		next[shard + 1] += next[shard];
	for (size_t i = 0; i < *count; i++) {
		const struct replay_event *from = &load->replay->events[i];
		u32 shard = shard_of(load, i);

		events[next[shard]++] = (struct halfsync_replay_event){
			due_ns(load, i), from->work_ns, from->sleep_ns, from->key, shard
		};
	}
	return events;
}
