// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <stdint.h>
#include <sys/prctl.h>

#include "background.h"
#include "replaying.h"
#include "run.h"
#include "system/idle.h"
#include "system/machine.h"

#define READ_RECORDS	4096
/* What it costs an ordinary thread to be woken for one record, and to check it. */
#define RECORD_NS	(2 * MICROSECOND)
#define TURN_RECORDS	64
#define TURN_PAUSE_US	100
#define PROGRESS_NS	ABI_SECOND
#define RECHECK_NS	(50 * MICROSECOND)

struct run {
	struct result *result;
	const struct load *load;
	struct schedule schedule;
	int fd;
	struct background *background;
	struct rings rings;
	struct writers *writers;
	struct verifier *verifier;
	pthread_t reader;
	struct latch reading;
	u64 start_ns;
};

static bool keeps_records(const struct load *load)
{
	return load->verify || load->read_each || load->source == SOURCE_RING ||
	       (load->source != SOURCE_TIMER && load->extra.window);
}

static bool has_reader(const struct load *load)
{
	return keeps_records(load) && !load->lockstep;
}

/* Also completes the run's schedule, which is the same as the module's. */
static int create_pipeline(struct run *run)
{
	struct result *result = run->result;
	struct load *load = &result->load;
	struct schedule *schedule = &run->schedule;
	struct halfsync_create request = {
		.config = load->config,
		.flags = HALFSYNC_CREATE_METER,
		.worst = load->worst,
		.worst_spans = load->worst_spans,
		.load = (uintptr_t)&schedule->load,
	};
	int fd;

	schedule->load = load->extra;
	if (load->replay) {
		schedule->replay = replaying_arrange(load, &schedule->load.replay_count);
		schedule->load.replay = (uintptr_t)schedule->replay;
		request.config.count = 0;
	}
	memcpy(request.cpus, load->cpus, sizeof(request.cpus));
	if (keeps_records(load))
		request.flags |= HALFSYNC_CREATE_RECORDS;
	if (load->source == SOURCE_RING)
		request.flags |= HALFSYNC_CREATE_RINGS;
	if (load->spread)
		request.flags |= HALFSYNC_CREATE_SPREAD;
	/* With writers the generator stays off, but the module still vets their traffic. */
	if (load->source != SOURCE_TIMER)
		request.config.rate = 0;
	else if (load->extra.window)
		request.config.rate = HALFSYNC_DEFAULT;

	fd = device_create(&request);
	if (fd < 0) {
		result->refusal = fd == -EINVAL ? EXIT_USAGE : EXIT_FAILURE;
		snprintf(result->reason, sizeof(result->reason), "%s", request.error);
		return fd;
	}
	request.config.rate = load->config.rate;
	request.config.count = load->config.count;
	load->config = request.config;
	schedule_init(schedule, &load->config);
	return fd;
}

/*
 * Unread records make the generator overrun. Where waking real-time workers could take a
 * whole CPU, an ordinary thread would get no time to read them, so it joins their priority.
 */
static bool join_workers(const struct run *run)
{
	const struct halfsync_config *c = &run->load->config;

	return run->load->source == SOURCE_TIMER && c->sched != HALFSYNC_SCHED_OTHER &&
	       c->rate / c->shards > ABI_SECOND / (ABI_WAKE_NS + RECORD_NS) &&
	       !sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ c->priority });
}

static void *read_records(void *argument)
{
	struct run *run = argument;
	bool takes_turns = join_workers(run);
	size_t room = run->load->read_each ? 1 : takes_turns ? TURN_RECORDS : READ_RECORDS, count;
	struct halfsync_record *records = zalloc(room, sizeof(*records));

	latch_open(&run->reading);
	while ((count = run->rings.map ? rings_read(&run->rings, records, room) :
					 device_read(run->fd, records, room))) {
		if (run->writers)
			writers_take_records(run->writers, records, count);
		if (run->verifier)
			verifier_take(run->verifier, records, count);
		if (takes_turns && count == room)
			sched_yield();
		else if (takes_turns)
			usleep(TURN_PAUSE_US);
	}
	free(records);
	return NULL;
}

static struct halfsync_stats reading(const struct run *run)
{
	struct halfsync_stats stats;

	device_stats(run->fd, HALFSYNC_ID_SELF, &stats);
	return stats;
}

static void show_progress(const struct run *run)
{
	struct halfsync_stats now = reading(run);

	progress("%.0fs: %llu completed, %llu lost, %llu queued (Ctrl-C ends the run)",
		 (now.now_ns - run->start_ns) / 1e9, now.counters.completed,
		 counters_lost(&now.counters), now.counters.queued);
}

static bool ended_early(const struct run *run)
{
	return latch_is_open(&interrupted) || (run->writers && writers_finished(run->writers));
}

/* Any wake-up would count as CPU cost, so only a terminal gets one. False if cut short. */
static bool sleep_until(const struct run *run, u64 deadline_ns)
{
	while (!ended_early(run)) {
		u64 wake_ns = isatty(STDERR_FILENO) ? now_ns() + PROGRESS_NS : NEVER;

		if (latch_wait(&attention, smaller(wake_ns, deadline_ns)))
			break;
		if (wake_ns >= deadline_ns)
			return true;
		show_progress(run);
	}
	return false;
}

/*
 * Writers that are held up take longer to reach a count or the end of a file,
 * so they say when they have.
 */
static u64 expected_end(const struct run *run)
{
	const struct halfsync_config *c = &run->load->config;
	u64 length_ns = load_length_ns(run->load);

	return !length_ns || (run->writers && !c->duration_ns) ? NEVER :
	       run->start_ns + length_ns + run->load->extra.delay_ns;
}

/* How long to sleep at most, so as not to be long in noticing that the generator has ended. */
static u64 longest_pause(const struct run *run, const struct halfsync_stats *now)
{
	u64 count = run->load->config.count, offered = now->counters.offered;
	u64 elapsed_ns = excess(now->now_ns, run->start_ns);

	if (!count || !offered)
		return 10 * ABI_MS;
	return larger(quotient(elapsed_ns / 2.0 * excess(count, offered), offered), RECHECK_NS);
}

static void wait_for_traffic(const struct run *run)
{
	/* Nobody knows how long a closed loop takes to reach a count. */
	bool unknown = !run->writers && run->load->extra.window && run->load->config.count;
	struct halfsync_stats now;
	u64 pause_ns = RECHECK_NS / 2;

	if (!unknown && (!sleep_until(run, expected_end(run)) || run->writers))
		return;
	do {
		now = reading(run);
		pause_ns = smaller(2 * pause_ns, longest_pause(run, &now));
	} while (now.state & HALFSYNC_STATE_GENERATING && sleep_until(run, now_ns() + pause_ns));
}

/* A reading, and what the background loops had by then. */
struct mark {
	struct halfsync_stats stats;
	u64 kept_ns;
};

static struct mark mark_now(const struct run *run)
{
	return (struct mark){ reading(run),
			      run->background ? background_kept_ns(run->background) : 0 };
}

static void compute_rates(const struct run *run, const struct mark *from, const struct mark *to)
{
	const struct halfsync_stats *warm = &from->stats, *end = &to->stats;
	u64 completed = end->counters.completed - warm->counters.completed;
	struct result *result = run->result;

	result->elapsed_ns = excess(end->now_ns, end->started_ns);
	result->warmup_ns = larger(warm->now_ns, end->started_ns) - end->started_ns;
	result->completed_per_s = quotient(completed * 1e9, result->elapsed_ns - result->warmup_ns);
	if (end->cpu_ns > warm->cpu_ns)
		result->cpu_ns_per_event = quotient(end->cpu_ns - warm->cpu_ns, completed);
	if (run->background)
		result->background_percent = 100.0 * (to->kept_ns - from->kept_ns) /
			(end->now_ns - warm->now_ns) / background_loops(run->background);
}

static void measure(struct run *run)
{
	struct result *result = run->result;
	u64 warmup_ns = run->load->config.warmup_ns, switches = machine_context_switches();
	struct mark cold = mark_now(run), warm = cold, end;

	device_start(run->fd);
	run->start_ns = now_ns() + run->load->extra.delay_ns;
	if (run->writers) {
		if (run->load->extra.delay_ns)
			latch_wait(&interrupted, run->start_ns);
		writers_start(run->writers, run->start_ns);
	} else {
		run->start_ns = reading(run).started_ns;
	}
	if (warmup_ns && run->start_ns + warmup_ns < expected_end(run) &&
	    sleep_until(run, run->start_ns + warmup_ns))
		warm = mark_now(run);
	wait_for_traffic(run);
	if (run->writers)
		writers_stop(run->writers);
	result->interrupted = latch_is_open(&interrupted);
	if (result->interrupted)
		progress("draining (Ctrl-C again gives up)");
	device_drain(run->fd);
	end = mark_now(run);
	result->stats = end.stats;
	result->context_switches = machine_context_switches() - switches;

	/* A mechanism that starves this thread makes the warm reading too late to use. */
	if (warm.stats.now_ns >= expected_end(run) ||
	    warm.stats.counters.completed >= end.stats.counters.completed)
		warm = cold;
	compute_rates(run, &warm, &end);
}

/* An event that its writer was too late to offer is lost, as one that finds the device full. */
static void count_missed(struct halfsync_stats *stats, const struct tally *written)
{
	for (u32 tenant = 0; tenant < stats->config.tenants; tenant++) {
		stats->counters.offered += written->missed[tenant];
		stats->counters.overrun += written->missed[tenant];
		stats->tenants[tenant].offered += written->missed[tenant];
	}
}

static void collect(struct run *run)
{
	struct result *result = run->result;
	struct tally written = { };

	if (run->background)
		background_stop(run->background);
	/* The reader first, since it hands records to the writers. */
	if (has_reader(run->load))
		pthread_join(run->reader, NULL);
	if (run->writers)
		writers_join(run->writers, &written);
	/* A refusal that raced with the shutdown is counted by now. */
	result->stats.counters = reading(run).counters;
	count_missed(&result->stats, &written);
	device_latency(run->fd, HALFSYNC_ID_SELF, result->spans);
	if (run->load->worst)
		result->worst = device_worst(run->fd);
	if (run->verifier)
		result->verdict = verifier_finish(run->verifier, &result->stats.counters, &written);
	result->retries = written.retries;
	if (written.error) {
		result->refusal = EXIT_FAILURE;
		snprintf(result->reason, sizeof(result->reason), "cannot submit events: %s",
			 strerror(written.error));
	}
}

static void run_pipeline(struct run *run)
{
	const struct load *load = run->load;

	latch_close(&attention);
	idle_hold();
	/* Or khugepaged would copy 2 MiB of our memory now and then, and hold up the events. */
	prctl(PR_SET_THP_DISABLE, 1L, 0L, 0L, 0L);
	if (load->background)
		run->background = background_start(run->fd);
	if (load->source == SOURCE_RING)
		rings_map(&run->rings, run->fd, reading(run).map_size,
			  schedule_stamp_bytes(&run->schedule));
	if (load->verify)
		run->verifier = verifier_create(load);
	if (load->source != SOURCE_TIMER)
		run->writers = writers_create(load, &run->schedule, run->fd, &run->rings);
	if (has_reader(load)) {
		run->reader = spawn("record-reader", read_records, run);
		latch_wait(&run->reading, NEVER);
	}

	measure(run);
	collect(run);
	progress_clear();
	rings_unmap(&run->rings);
	close(run->fd);
}

static struct result *attempt(const struct load *wanted, bool start)
{
	struct result *result = zalloc(1, sizeof(*result));
	struct run run = { .result = result, .load = &result->load };

	result->wanted = *wanted;
	result->load = *wanted;
	load_resolve(&result->load);
	run.fd = create_pipeline(&run);
	if (run.fd >= 0 && start)
		run_pipeline(&run);
	else if (run.fd >= 0)
		close(run.fd);
	free((void *)run.schedule.replay);
	return result;
}

struct result *try_load(const struct load *load)
{
	catch_interrupts();
	return attempt(load, true);
}

bool load_is_accepted(const struct load *load)
{
	struct result *result = attempt(load, false);
	bool accepted = !result->refusal;

	free(result);
	return accepted;
}

void exit_if_refused(int refusal, const char *reason)
{
	if (refusal == EXIT_USAGE)
		usage_error("%s", reason);
	if (refusal)
		die("%s", reason);
}

struct result *run_load(const struct load *load)
{
	struct result *result = try_load(load);

	exit_if_refused(result->refusal, result->reason);
	return result;
}

const char *result_ledger_fault(const struct result *result)
{
	const struct halfsync_counters *c = &result->stats.counters;

	if (c->in_flight)
		return "events are still in flight after the drain";
	if (c->offered != c->completed + counters_lost(c))
		return "the outcomes do not add up to the offers";
	if (c->queued_max > result->load.config.depth)
		return "a queue held more than its depth";
	return NULL;
}

bool result_ok(const struct result *result)
{
	return !result_ledger_fault(result) && !result->stats.counters.unacknowledged &&
	       verdict_ok(&result->verdict);
}

u64 result_time_every(const struct result *result)
{
	return keeps_records(&result->load) ? 1 : result->load.config.time_every;
}
