// SPDX-License-Identifier: GPL-2.0
/*
 * A shard is one CPU. Its running worker takes events in order until none waits
 * or one sleeps. The CPU then goes to a worker whose sleep is over or, if there
 * is an event and a worker to spare, to that. A worker whose event runs long is
 * set aside, and gets only the time that nobody else wants.
 */
#include <common/arrivals.h>

#include "forecast.h"
#include "load/replaying.h"

/* Waits are reported this much longer, so that advice does not sit on the very edge. */
#define WAIT_MARGIN	1.1

/* When a worker is set aside: the rules of module/queue/watchdog.c, on the slow side. */
#define LONG_FACTOR	32
#define LONG_LEAST_NS	(50 * MICROSECOND)
#define USUAL_LOOK_NS	ABI_MS
#define CLOSE_EVENTS	4096
#define CLOSE_FACTOR	8
#define CLOSE_LEAST_NS	(12 * MICROSECOND)
#define ASIDE_COST_NS	(10 * MICROSECOND)
#define TYPICAL_EVENTS	128
/* Lost from each spell that a worker set aside gets, to the switches and the close watch. */
#define SPELL_COST_NS	(3 * MICROSECOND)

/**
 * struct chain_item - an event that a worker has looked at
 * @n: its place in the shard's series
 * @due_ns: when it arrived
 * @start_ns: when its handler started
 * @left_ns: its work still to do, while it is set aside
 * @wake_ns: the end of its sleep, or NEVER while it is set aside
 * @later: the next event that waits for its key
 * @last: the last of those
 */
struct chain_item {
	u64 n;
	u64 due_ns;
	u64 start_ns;
	u64 left_ns;
	u64 wake_ns;
	struct chain_item *later;
	struct chain_item *last;
};

/**
 * struct shard - one shard's simulation
 * @forecast: gets the outcome
 * @unread: the events that no worker has looked at
 * @coming: the events that are not due yet
 * @started: how many have been started
 * @now_ns: the CPU's time
 * @typical_ns: the recent mean of work, with a long event counted as only just long
 * @close_until: up to this many started events, a long one is noticed early
 * @workers: how many there are
 * @held: how many of them have a job in @holders
 * @aside: how many of those are set aside
 * @holders: the jobs that are set aside or asleep, with the first to wake last
 */
struct shard {
	struct forecast *forecast;
	struct arrivals unread;
	struct arrivals coming;
	u64 started;
	u64 now_ns;
	double typical_ns;
	u64 close_until;
	u32 workers;
	u32 held;
	u32 aside;
	struct chain_item *holders[HALFSYNC_MAX_WORKERS];
};

static void observe(struct shard *shard, enum halfsync_span span, u64 ns)
{
	struct halfsync_histogram *h = &shard->forecast->result.spans[span];

	h->min_ns = h->count++ ? smaller(h->min_ns, ns) : ns;
	h->max_ns = larger(h->max_ns, ns);
	h->bins[histogram_bin(ns)]++;
}

/* Returns the next job of its key, if one waits. */
static struct chain_item *finish(struct shard *shard, struct chain_item *job)
{
	u64 wait_ns = (job->start_ns - job->due_ns) * WAIT_MARGIN;
	u64 service_ns = shard->now_ns - job->start_ns;
	struct chain_item *later = job->later;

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

static void hold(struct shard *shard, struct chain_item *job, u64 wake_ns)
{
	u32 place = shard->held++;

	job->wake_ns = wake_ns;
	for (; place && shard->holders[place - 1]->wake_ns <= wake_ns; place--)
		shard->holders[place] = shard->holders[place - 1];
	shard->holders[place] = job;
}

static u64 key_of(const struct shard *shard, const struct chain_item *job)
{
	return schedule_event(shard->unread.schedule, shard->unread.shard, job->n).key;
}

/* Puts @job behind a holder of its key, if there is one. */
static bool waits_for_key(struct shard *shard, struct chain_item *job)
{
	for (u32 i = 0; shard->unread.schedule->config.keys && i < shard->held; i++) {
		struct chain_item *holder = shard->holders[i];

		if (key_of(shard, holder) == key_of(shard, job)) {
			(holder->later ? holder->last : holder)->later = job;
			holder->last = job;
			return true;
		}
	}
	return false;
}

/* The oldest event that is due and may run, or NULL. */
static struct chain_item *next_job(struct shard *shard)
{
	while (shard->unread.next_ns <= shard->now_ns) {
		struct chain_item *job = zalloc(1, sizeof(*job));

		job->n = shard->unread.taken;
		job->due_ns = shard->unread.next_ns;
		arrivals_take(&shard->unread);
		if (!waits_for_key(shard, job))
			return job;
	}
	return NULL;
}

/* How much of @work_ns an event does before its worker is set aside. */
static u64 work_in_turn(struct shard *shard, u64 work_ns)
{
	u64 long_ns = larger(LONG_FACTOR * shard->typical_ns, LONG_LEAST_NS);
	u64 turn_ns = shard->started < shard->close_until ?
		      larger(CLOSE_FACTOR * shard->typical_ns, CLOSE_LEAST_NS) :
		      long_ns + USUAL_LOOK_NS;

	if (shard->started == 1) {
		shard->typical_ns = work_ns;
		return work_ns;
	}
	if (work_ns > long_ns)
		shard->close_until = shard->started + CLOSE_EVENTS;
	shard->typical_ns += (smaller(work_ns, long_ns) - shard->typical_ns) /
			     smaller(shard->started, TYPICAL_EVENTS);
	return shard->held + 1 < shard->workers ? smaller(work_ns, turn_ns) : work_ns;
}

/* Starts @job and does its work. False if it is set aside first. */
static bool work(struct shard *shard, struct chain_item *job)
{
	u64 work_ns = schedule_work_ns(shard->unread.schedule,
				       schedule_id(shard->unread.shard, job->n));

	count_backlog(shard);
	shard->started++;
	job->start_ns = shard->now_ns;
	job->left_ns = work_ns - work_in_turn(shard, work_ns);
	shard->now_ns += ABI_HANDOFF_NS + work_ns - job->left_ns;
	if (!job->left_ns)
		return true;
	shard->now_ns += ASIDE_COST_NS;
	shard->aside++;
	hold(shard, job, NEVER);
	shard->forecast->ample_workers = larger(shard->forecast->ample_workers,
						shard->held + shard->aside + 1);
	return false;
}

/* After its work: true if @job now sleeps. */
static bool sleeps(struct shard *shard, struct chain_item *job)
{
	u64 sleep_ns = schedule_sleep_ns(shard->unread.schedule,
					 schedule_id(shard->unread.shard, job->n));

	if (!sleep_ns)
		return false;
	hold(shard, job, shard->now_ns + sleep_ns);
	shard->now_ns += ABI_SLEEP_NS / 2;
	shard->forecast->sleeping++;
	return true;
}

/* One worker's turn on the CPU. It starts with @job, if that is given. */
static void run_worker(struct shard *shard, struct chain_item *job)
{
	while ((job = job ?: next_job(shard)) && work(shard, job) && !sleeps(shard, job))
		job = finish(shard, job);
}

/* Gives the time until @until_ns to the oldest job that is set aside. True if that is enough. */
static bool run_aside(struct shard *shard, u64 until_ns)
{
	struct chain_item **oldest = &shard->holders[shard->aside - 1], *job = *oldest;
	u64 spent_ns = smaller(job->left_ns, excess(until_ns - shard->now_ns, SPELL_COST_NS));

	job->left_ns -= spent_ns;
	if (job->left_ns)
		return false;
	memmove(oldest, oldest + 1, (shard->held-- - shard->aside--) * sizeof(*oldest));
	shard->now_ns += spent_ns + ASIDE_COST_NS;
	if (!sleeps(shard, job))
		run_worker(shard, finish(shard, job));
	return true;
}

static void run_shard(struct shard *shard)
{
	while (shard->held || shard->unread.next_ns != ARRIVALS_NEVER) {
		u64 event_ns = shard->held < shard->workers ? shard->unread.next_ns : NEVER;
		u64 wake_ns = shard->held ? shard->holders[shard->held - 1]->wake_ns : NEVER;
		u64 next_ns = larger(shard->now_ns, smaller(event_ns, wake_ns));

		if (shard->aside && run_aside(shard, next_ns))
			continue;
		if (wake_ns <= next_ns) {
			shard->now_ns = next_ns + ABI_SLEEP_NS / 2;
			run_worker(shard, finish(shard, shard->holders[--shard->held]));
		} else {
			shard->now_ns = next_ns + ABI_WAKE_NS;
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
		struct shard shard = { .forecast = forecast, .workers = config.max_workers };

		arrivals_init(&shard.unread, &schedule, index);
		shard.coming = shard.unread;
		shard.unread.reply_ns = zalloc(shard.unread.window, sizeof(u64));
		run_shard(&shard);
		free(shard.unread.reply_ns);
	}
	free((void *)schedule.replay);
	return forecast;
}
