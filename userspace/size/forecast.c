// SPDX-License-Identifier: GPL-2.0
/*
 * A shard is one CPU. Its running worker takes events in order until none waits
 * or one sleeps. The CPU then goes to a worker whose sleep is over or, if there
 * is an event and a worker to spare, to that.
 */
#include <common/arrivals.h>

#include "forecast.h"
#include "load/replaying.h"

/* Waits are reported this much longer, so that advice does not sit on the very edge. */
#define WAIT_MARGIN	1.1

/* The shard's nth event. @later lists the events that wait for its key, and ends at @last. */
struct job {
	u64 n;
	u64 due_ns;
	u64 start_ns;
	u64 wake_ns;
	struct job *later;
	struct job *last;
};

/**
 * struct shard - one shard's simulation
 * @forecast: gets the outcome
 * @unread: the events that no worker has looked at
 * @coming: the events that are not due yet
 * @started: how many have been started
 * @now_ns: the CPU's time
 * @asleep: how many @sleepers there are
 * @sleepers: the jobs whose workers sleep, with the first to wake last
 */
struct shard {
	struct forecast *forecast;
	struct arrivals unread;
	struct arrivals coming;
	u64 started;
	u64 now_ns;
	u32 asleep;
	struct job *sleepers[HALFSYNC_MAX_WORKERS];
};

static void observe(struct shard *shard, enum halfsync_span span, u64 ns)
{
	struct halfsync_histogram *h = &shard->forecast->result.spans[span];

	h->min_ns = h->count++ ? smaller(h->min_ns, ns) : ns;
	h->max_ns = larger(h->max_ns, ns);
	h->bins[histogram_bin(ns)]++;
}

/* Returns the next job of its key, if one waits. */
static struct job *finish(struct shard *shard, struct job *job)
{
	u64 wait_ns = (job->start_ns - job->due_ns) * WAIT_MARGIN;
	u64 service_ns = shard->now_ns - job->start_ns;
	struct job *later = job->later;

	/* An event may spend all of its wait in the device, or all of it in the queue. */
	observe(shard, HALFSYNC_SPAN_IRQ, wait_ns);
	observe(shard, HALFSYNC_SPAN_QUEUE, wait_ns);
	observe(shard, HALFSYNC_SPAN_START, wait_ns);
	observe(shard, HALFSYNC_SPAN_SERVICE, service_ns);
	observe(shard, HALFSYNC_SPAN_TOTAL, wait_ns + service_ns);
	shard->forecast->events++;
	if (shard->unread.window)
		arrivals_reply(&shard->unread, shard->now_ns);
	if (later)
		later->last = job->last;
	free(job);
	return later;
}

static void count_backlog(struct shard *shard)
{
	u64 backlog = shard->unread.window;

	while (!shard->unread.window && shard->coming.next_ns <= shard->now_ns)
		arrivals_take(&shard->coming);
	backlog = backlog ?: shard->coming.taken - shard->started;
	shard->forecast->backlog = larger(shard->forecast->backlog, backlog);
}

static void put_to_sleep(struct shard *shard, struct job *job, u64 sleep_ns)
{
	u32 place = shard->asleep++;

	job->wake_ns = shard->now_ns + sleep_ns;
	for (; place && shard->sleepers[place - 1]->wake_ns <= job->wake_ns; place--)
		shard->sleepers[place] = shard->sleepers[place - 1];
	shard->sleepers[place] = job;
	shard->now_ns += ABI_SLEEP_NS / 2;
	shard->forecast->sleeping++;
}

static u64 key_of(const struct shard *shard, const struct job *job)
{
	return schedule_event(shard->unread.schedule, shard->unread.shard, job->n).key;
}

/* Puts @job behind a sleeper that has its key, if there is one. */
static bool waits_for_key(struct shard *shard, struct job *job)
{
	for (u32 i = 0; shard->unread.schedule->config.keys && i < shard->asleep; i++) {
		struct job *holder = shard->sleepers[i];

		if (key_of(shard, holder) == key_of(shard, job)) {
			(holder->later ? holder->last : holder)->later = job;
			holder->last = job;
			return true;
		}
	}
	return false;
}

/* The oldest event that is due and may run, or NULL. */
static struct job *next_job(struct shard *shard)
{
	while (shard->unread.next_ns <= shard->now_ns) {
		struct job *job = zalloc(1, sizeof(*job));

		job->n = shard->unread.taken;
		job->due_ns = shard->unread.next_ns;
		arrivals_take(&shard->unread);
		if (!waits_for_key(shard, job))
			return job;
	}
	return NULL;
}

/* One worker's turn on the CPU. It starts with @job, if that is given. */
static void run_worker(struct shard *shard, struct job *job)
{
	const struct schedule *schedule = shard->unread.schedule;

	while ((job = job ?: next_job(shard))) {
		u64 id = schedule_id(shard->unread.shard, job->n);
		u64 sleep_ns = schedule_sleep_ns(schedule, id);

		count_backlog(shard);
		shard->started++;
		job->start_ns = shard->now_ns;
		shard->now_ns += ABI_HANDOFF_NS + schedule_work_ns(schedule, id);
		if (sleep_ns)
			return put_to_sleep(shard, job, sleep_ns);
		job = finish(shard, job);
	}
}

static void run_shard(struct shard *shard, u32 workers)
{
	while (shard->asleep || shard->unread.next_ns != ARRIVALS_NEVER) {
		u64 event_ns = shard->asleep < workers ? shard->unread.next_ns : NEVER;
		u64 wake_ns = shard->asleep ? shard->sleepers[shard->asleep - 1]->wake_ns : NEVER;

		if (wake_ns <= larger(event_ns, shard->now_ns)) {
			shard->now_ns = larger(shard->now_ns, wake_ns) + ABI_SLEEP_NS / 2;
			run_worker(shard, finish(shard, shard->sleepers[--shard->asleep]));
		} else {
			shard->now_ns = larger(shard->now_ns, event_ns) + ABI_WAKE_NS;
			run_worker(shard, NULL);
		}
	}
	shard->forecast->elapsed_ns = larger(shard->forecast->elapsed_ns, shard->now_ns);
}

struct forecast *forecast_load(const struct load *load)
{
	struct forecast *forecast = zalloc(1, sizeof(*forecast));
	struct schedule schedule = { .load = load->extra };
	struct halfsync_config config = load->config;

	/* What the module would fill in, as far as a schedule needs it. */
	set_default(&config.sleep_every, 1);
	set_default(&config.first_seq, 0);
	set_default(&config.urgent_every, 0);
	set_default(&config.tenants, 1);
	set_default(&config.hog, 1);
	config.rate = config.rate ?: 1;
	config.time_every = 1;
	forecast->result.load.config = config;
	if (load->replay)
		schedule.replay = replaying_arrange(load, &schedule.load.replay_count);
	schedule_init(&schedule, &config);

	for (u32 index = 0; index < schedule.shards; index++) {
		struct shard shard = { .forecast = forecast };

		arrivals_init(&shard.unread, &schedule, index);
		shard.coming = shard.unread;
		shard.unread.reply_ns = zalloc(shard.unread.window, sizeof(u64));
		run_shard(&shard, config.max_workers);
		free(shard.unread.reply_ns);
	}
	free((void *)schedule.replay);
	return forecast;
}
