// SPDX-License-Identifier: GPL-2.0
/* How long a load keeps the most urgent task on its CPU waiting, as cyclictest would tell. */
#include <math.h>
#include <sched.h>

#include "bench.h"
#include "system/machine.h"

/* Prime, so that the task does not fall into step with a load. */
#define PERIOD_NS	(197 * MICROSECOND)
#define BOUND_US	100

/* The fields after the latches are the thread's until it is joined. */
struct watcher {
	struct latch ready, stop;
	int error;
	size_t count;
	struct wake {
		u64 due_ns, ran_ns;
	} *wakes;
};

static void *watch(void *argument)
{
	struct watcher *w = argument;

	/* The first shard takes the first CPU. */
	machine_pin_thread(machine_cpu(0));
	w->error = pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 99 });
	latch_open(&w->ready);
	while (!w->error) {
		u64 due_ns = now_ns() + PERIOD_NS;
		bool stop = latch_wait(&w->stop, due_ns);
		struct wake wake = { due_ns, larger(now_ns(), due_ns) };

		w->wakes = resize(w->wakes, w->count + 1, sizeof(wake));
		w->wakes[w->count++] = wake;
		if (stop)
			break;
	}
	return NULL;
}

/*
 * In microseconds, from the start of a run to the end of its drain; NAN if it did not run.
 * Making and freeing a pipeline is left out: there the page allocator has stretches of its own.
 */
static double wait_in_run(struct bench *bench, struct trial *trial)
{
	struct watcher watcher = { };
	pthread_t thread = spawn("fifo-99", watch, &watcher);
	unsigned int before = trial->runs;
	double longest = NAN;

	latch_wait(&watcher.ready, NEVER);
	if (watcher.error)
		complain("%s: cannot run a SCHED_FIFO task: %s", bench->part,
			 strerror(watcher.error));
	else
		bench_run_to(bench, trial, 1, before + 1);
	latch_open(&watcher.stop);
	pthread_join(thread, NULL);
	for (size_t i = 0; i < watcher.count && trial->runs > before; i++) {
		struct wake wake = watcher.wakes[i];

		if (wake.ran_ns > trial->started_ns && wake.due_ns < trial->ended_ns)
			longest = fmax(longest, (double)(wake.ran_ns - wake.due_ns) / MICROSECOND);
	}
	free(watcher.wakes);
	return longest;
}

static double longest_wait(struct bench *bench, struct trial *trial)
{
	double longest = NAN;

	for (u64 run = 0; run < bench->repeat && trial->name && !trial->refusal; run++)
		longest = fmax(longest, wait_in_run(bench, trial));
	return longest;
}

/* Raises @ours and @others to the longest waits beside one load, less one handler's time. */
static void wait_beside(struct bench *bench, const char *options, double *ours, double *others)
{
	struct load load = bench_load(bench, options, 20);
	struct trial *trials = trials_of_mechanisms(&load, &bench->mechanisms);
	double waits_us[MECHANISMS];

	for (int i = 0; i < MECHANISMS; i++) {
		double *most = i == OURS ? ours : others;

		waits_us[i] = longest_wait(bench, &trials[i]);
		*most = fmax(*most, waits_us[i] - (double)load.config.work_ns / MICROSECOND);
	}
	bench_table(bench, options, trials, MECHANISMS, METRIC_THROUGHPUT, "wait", waits_us);
	free(trials);
}

void bench_realtime(struct bench *bench)
{
	static const char *const loads[] = {
		"--rate 100k --work 20us",
		"--rate 2M --arrival poisson --work 1us --depth 65536",
		"--rate 100M --work 0",
		"--rate 256k --work 100us --shards 16 --depth 8",
	};
	double ours = NAN, others = NAN;

	for (size_t i = 0; i < COUNT_OF(loads) && !latch_is_open(&interrupted); i++)
		wait_beside(bench, loads[i], &ours, &others);
	bench_target(bench, "a FIFO-99 task's wait, less one handler", ours,
		     AT_MOST, BOUND_US, "us");
	if (bench->mechanisms.count != 1)
		bench_target(bench, "the same beside any other mechanism", others,
			     AT_MOST, BOUND_US, "us");
}
