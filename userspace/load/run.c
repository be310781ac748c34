// SPDX-License-Identifier: GPL-2.0
#include "run.h"
#include "system/machine.h"

#define READ_RECORDS	4096
#define PROGRESS_NS	ABI_SECOND
#define RECHECK_NS	(50 * MICROSECOND)

struct run {
	struct result *result;
	const struct load *load;
	int fd;
	struct rings rings;
	struct writers *writers;
	struct verifier *verifier;
	pthread_t reader;
	u64 start_ns;
};

static bool keeps_records(const struct load *load)
{
	return load->verify || load->read_each || load->source == SOURCE_RING;
}

static bool has_reader(const struct load *load)
{
	return keeps_records(load) && !load->lockstep;
}

static int create_pipeline(struct result *result)
{
	struct load *load = &result->load;
	struct halfsync_create request = { .config = load->config };
	int fd;

	memcpy(request.cpus, load->cpus, sizeof(request.cpus));
	if (keeps_records(load))
		request.flags |= HALFSYNC_CREATE_RECORDS;
	if (load->source == SOURCE_RING)
		request.flags |= HALFSYNC_CREATE_RINGS;
	/* With writers the generator stays off, but the module still vets their traffic. */
	if (load->source != SOURCE_TIMER)
		request.config.rate = 0;

	fd = device_create(&request);
	if (fd < 0) {
		result->refusal = fd == -EINVAL ? EXIT_USAGE : EXIT_FAILURE;
		snprintf(result->reason, sizeof(result->reason), "%s", request.error);
		return fd;
	}
	request.config.rate = load->config.rate;
	load->config = request.config;
	return fd;
}

static void *read_records(void *argument)
{
	struct run *run = argument;
	size_t room = run->load->read_each ? 1 : READ_RECORDS, count;
	struct halfsync_record *records = zalloc(room, sizeof(*records));

	while ((count = run->rings.map ? rings_read(&run->rings, records, room) :
					 device_read(run->fd, records, room))) {
		run->result->last_record = records[count - 1];
		if (run->verifier)
			verifier_take(run->verifier, records, count);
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

/* Writers that are held up take longer to reach a count, so they say when they have. */
static u64 expected_end(const struct run *run)
{
	const struct halfsync_config *c = &run->load->config;
	u64 length_ns = load_length_ns(run->load);

	return !length_ns || (run->writers && c->count) ? NEVER : run->start_ns + length_ns;
}

static void wait_for_traffic(const struct run *run)
{
	u64 pause_ns = RECHECK_NS;

	if (!sleep_until(run, expected_end(run)) || run->writers)
		return;
	while ((reading(run).state & HALFSYNC_STATE_GENERATING) &&
	       sleep_until(run, now_ns() + pause_ns))
		pause_ns = smaller(2 * pause_ns, 10 * ABI_MS);
}

static void measure(struct run *run)
{
	struct result *result = run->result;
	u64 warmup_ns = run->load->config.warmup_ns, switches = machine_context_switches();
	struct halfsync_stats cold = reading(run), warm = cold, *end = &result->stats;
	u64 completed;

	device_start(run->fd);
	run->start_ns = now_ns();
	if (run->writers)
		writers_start(run->writers, run->start_ns);
	else
		run->start_ns = reading(run).started_ns;
	if (warmup_ns && run->start_ns + warmup_ns < expected_end(run) &&
	    sleep_until(run, run->start_ns + warmup_ns))
		warm = reading(run);
	wait_for_traffic(run);
	if (run->writers)
		writers_stop(run->writers);
	result->interrupted = latch_is_open(&interrupted);
	if (result->interrupted)
		progress("draining (Ctrl-C again gives up)");
	device_drain(run->fd);
	*end = reading(run);
	result->context_switches = machine_context_switches() - switches;

	/* A mechanism that starves this thread makes the warm reading too late to use. */
	if (warm.now_ns >= expected_end(run) || warm.counters.completed >= end->counters.completed)
		warm = cold;
	completed = end->counters.completed - warm.counters.completed;
	result->elapsed_ns = end->now_ns - end->started_ns;
	result->warmup_ns = larger(warm.now_ns, end->started_ns) - end->started_ns;
	result->completed_per_s = quotient(completed * 1e9, result->elapsed_ns - result->warmup_ns);
	if (end->busy_ns > warm.busy_ns)
		result->cpu_ns_per_event = quotient(end->busy_ns - warm.busy_ns, completed);
}

static void collect(struct run *run)
{
	struct result *result = run->result;
	struct tally written = { };

	if (run->writers)
		writers_join(run->writers, &written);
	if (has_reader(run->load))
		pthread_join(run->reader, NULL);
	/* A refusal that raced with the shutdown is counted by now. */
	result->stats.counters = reading(run).counters;
	device_latency(run->fd, HALFSYNC_ID_SELF, result->spans);
	if (run->verifier)
		result->verdict = verifier_finish(run->verifier, &result->stats.counters, &written);
	result->retries = written.retries;
	if (written.error) {
		result->refusal = EXIT_FAILURE;
		snprintf(result->reason, sizeof(result->reason), "cannot submit events: %s",
			 strerror(written.error));
	}
}

struct result *try_load(const struct load *wanted)
{
	struct result *result = zalloc(1, sizeof(*result));
	struct run run = { .result = result, .load = &result->load };

	result->load = *wanted;
	load_settle(&result->load);
	run.fd = create_pipeline(result);
	if (run.fd < 0)
		return result;
	latch_close(&attention);
	catch_interrupts();
	if (run.load->source == SOURCE_RING)
		rings_map(&run.rings, run.fd, reading(&run).map_size);
	if (run.load->verify)
		run.verifier = verifier_create(run.load);
	if (has_reader(run.load))
		run.reader = spawn(read_records, &run);
	if (run.load->source != SOURCE_TIMER)
		run.writers = writers_create(run.load, run.fd, &run.rings);

	measure(&run);
	collect(&run);
	progress_clear();
	rings_unmap(&run.rings);
	close(run.fd);
	return result;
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
	return !result_ledger_fault(result) && verdict_ok(&result->verdict);
}

u64 result_time_every(const struct result *result)
{
	return keeps_records(&result->load) ? 1 : result->load.config.time_every;
}
