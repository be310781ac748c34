// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <sys/sysinfo.h>

#include "entries.h"
#include "tracer.h"

#define INSTANCE_PREFIX	"halfsync-"
#define MIB		(1ULL << 20)
/* What an event leaves in the trace if it has an interrupt and a wake-up to itself, and sleeps. */
#define EVENT_BYTES	800
/* For setting up, and for other programs. */
#define SPARE_BYTES	(2 * MIB)

/* At most one at a time. */
static struct tracefs_instance *instance;

static void remove_instance(void)
{
	if (instance)
		tracefs_instance_destroy(instance);
	tracefs_instance_free(instance);
	instance = NULL;
}

/* A tool that was killed has left its instance tracing. */
static int remove_if_abandoned(const char *name, void *unused)
{
	int pid, length = 0;

	(void)unused;
	if (sscanf(name, INSTANCE_PREFIX "%d%n", &pid, &length) == 1 && !name[length] &&
	    (pid == getpid() || (kill(pid, 0) && errno == ESRCH))) {
		instance = tracefs_instance_create(name);
		remove_instance();
	}
	return 0;
}

static void configure(const char *file, const char *value)
{
	if (tracefs_instance_file_write(instance, file, value) < 0)
		die("cannot set the trace's %s to %s: %m", file, value);
}

/* Any CPU may get all of the events. Together the buffers take a quarter of the memory at most. */
static u64 suitable_bytes(const struct load *wanted)
{
	u64 most = (u64)get_phys_pages() * getpagesize() / 4 / get_nprocs_conf();
	struct load load = *wanted;
	double events, bytes;

	load_resolve(&load);
	events = load.replay ? load.replay->count : load.config.count ?:
		 (load.config.rate ?: 200e3) * (load.config.duration_ns ?: ABI_YEAR) / 1e9;
	events *= given_or(load.config.stages, 1) + given_or(load.config.children, 0);
	bytes = events * EVENT_BYTES + SPARE_BYTES;
	return bytes < most ? bytes : most;
}

static void create_instance(u64 buffer_bytes)
{
	char text[32];

	tracefs_instances_walk(remove_if_abandoned, NULL);
	snprintf(text, sizeof(text), INSTANCE_PREFIX "%d", getpid());
	instance = tracefs_instance_create(text);
	if (!instance)
		die("cannot create a trace instance in /sys/kernel/tracing: %m");
	atexit(remove_instance);
	configure("tracing_on", "0");
	/* The clock of the events' own times. */
	configure("trace_clock", "mono");
	/* A full buffer keeps the start of the run. */
	configure("options/overwrite", "0");
	snprintf(text, sizeof(text), "%llu", buffer_bytes >> 10);
	configure("buffer_size_kb", text);
}

/* Adds up what the buffers had no room for. */
static void count_lost(struct traced_run *run, const struct entries *entries)
{
	run->complete_until_ns = NEVER;
	for (int cpu = 0; cpu < get_nprocs_conf(); cpu++) {
		char file[48], *stats, *line;
		u64 lost;

		snprintf(file, sizeof(file), "per_cpu/cpu%d/stats", cpu);
		stats = tracefs_instance_file_read(instance, file, NULL);
		line = stats ? strstr(stats, "dropped events:") : NULL;
		lost = line ? strtoull(strchr(line, ':') + 1, NULL, 10) : 0;
		if (lost)
			run->complete_until_ns = smaller(run->complete_until_ns,
							 entries_last_ns(entries, cpu));
		run->lost += lost;
		free(stats);
	}
}

struct traced_run run_traced(const struct load *load, u64 buffer_bytes)
{
	struct traced_run run = { };
	struct entries *entries;

	/* This names the cause if the module is missing. */
	close(device_open(O_WRONLY));
	catch_interrupts();
	create_instance(buffer_bytes ?: suitable_bytes(load));
	entries = entries_enable(instance);
	configure("tracing_on", "1");
	run.result = run_load(load);
	configure("tracing_on", "0");
	run.history = entries_read(entries, instance, run.result->stats.name);
	count_lost(&run, entries);
	entries_free(entries);
	remove_instance();
	return run;
}

void traced_run_free(struct traced_run *run)
{
	history_free(&run->history);
	free(run->result);
}

const char *traced_run_fault(const struct traced_run *run)
{
	const struct halfsync_counters *n = &run->result->stats.counters;
	u64 completed = 0, digest = 0;

	if (run->lost)
		return NULL;
	for_each(event, &run->history.events) {
		completed += !event->record.status;
		digest += record_digest(&event->record);
	}
	if (completed != n->completed ||
	    run->history.events.count - completed != n->evicted + n->expired + n->cancelled)
		return "the trace has other events than were counted";
	if (run->result->load.verify && digest != run->result->verdict.digest)
		return "the trace has other events than the records";
	return NULL;
}
