// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "load/neighbour.h"
#include "report/report.h"
#include "trial.h"

const char *const metric_names[] = {
	"completed_per_s", "cpu_ns_per_event", "start_p50_ns", "start_p99_ns", "start_max_ns",
	"queue_p50_ns", "lost", "wakeups", "neighbour_percent", NULL
};

struct trial *trials_of_mechanisms(const struct load *load, const struct list *chosen)
{
	struct trial *trials = zalloc(MECHANISMS, sizeof(*trials));

	for (unsigned int i = 0; i < MECHANISMS; i++) {
		trials[i].name = list_selects(chosen, i) ? mechanism_names[i] : NULL;
		trials[i].load = *load;
		trials[i].load.config.mechanism = i;
	}
	return trials;
}

static void record_run(struct trial *trial, const struct result *result, double neighbour)
{
	const double figures[METRICS] = {
		[METRIC_THROUGHPUT] = result->completed_per_s,
		[METRIC_CPU] = result->cpu_ns_per_event,
		[METRIC_START_P50] = result_latency(result, HALFSYNC_SPAN_START, P50),
		[METRIC_START_P99] = result_latency(result, HALFSYNC_SPAN_START, P99),
		[METRIC_START_MAX] = result_latency(result, HALFSYNC_SPAN_START, P100),
		[METRIC_QUEUE_P50] = result_latency(result, HALFSYNC_SPAN_QUEUE, P50),
		[METRIC_LOST] = counters_lost(&result->stats.counters),
		[METRIC_WAKEUPS] = result->stats.counters.wakeups,
		[METRIC_NEIGHBOUR] = neighbour,
	};

	for (int metric = 0; metric < METRICS; metric++)
		trial->samples[metric][trial->runs] = figures[metric];
	trial->runs++;
	trial->timed_one_in = result_time_every(result);
	trial->failed |= !result_ok(result);
	report_faults(result);
}

/* Every pipeline puts its first shard on the same CPU. */
static unsigned int first_shard_cpu(void)
{
	struct halfsync_stats whole, shard = { };
	int fd = device_open(O_WRONLY);

	if (device_stats(fd, HALFSYNC_ID_DEFAULT, &whole))
		device_shard(fd, &whole, 0, &shard);
	close(fd);
	return shard.cpu;
}

static void run_once(struct trial *trial)
{
	struct neighbour *loop = trial->with_neighbour ? neighbour_start(first_shard_cpu()) : NULL;
	struct result *result = try_load(&trial->load);
	u64 start_ns = result->stats.started_ns, end_ns = start_ns + result->load.config.duration_ns;
	double share = loop ? neighbour_finish(loop, start_ns, end_ns) : 0;

	trial->refusal = result->refusal;
	memcpy(trial->reason, result->reason, sizeof(trial->reason));
	if (!result->refusal && !result->interrupted)
		record_run(trial, result, share);
	free(result);
}

bool trials_run(struct trial *trials, unsigned int count, unsigned int repeat, const char *title)
{
	bool ok = true;

	for (unsigned int round = 1; round <= repeat; round++) {
		for (struct trial *trial = trials; trial < trials + count; trial++) {
			if (!trial->name || trial->refusal || latch_is_open(&interrupted))
				continue;
			progress("%s: %s, round %u of %u", title, trial->name, round, repeat);
			run_once(trial);
			ok &= !trial->failed;
		}
	}
	progress_clear();
	return ok;
}

static int compare_doubles(const void *a, const void *b)
{
	return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b);
}

/* The sample with @rank others below it. */
static double ranked(const struct trial *trial, enum metric metric, unsigned int rank)
{
	double sorted[MAX_REPEATS];

	memcpy(sorted, trial->samples[metric], sizeof(sorted));
	qsort(sorted, trial->runs, sizeof(*sorted), compare_doubles);
	return rank < trial->runs ? sorted[rank] : 0;
}

double trial_median(const struct trial *trial, enum metric metric)
{
	return (ranked(trial, metric, (trial->runs - 1) / 2) +
		ranked(trial, metric, trial->runs / 2)) / 2;
}

double trial_spread(const struct trial *trial, enum metric metric)
{
	return quotient(100 * (ranked(trial, metric, trial->runs - 1) - ranked(trial, metric, 0)),
			trial_median(trial, metric));
}

double trial_advantage(const struct trial *ours, const struct trial *theirs, enum metric metric)
{
	double our = trial_median(ours, metric), their = trial_median(theirs, metric);

	return metric == METRIC_THROUGHPUT ? quotient(our, their) : quotient(their, our);
}

#define ROW	"%-17s %6s %7s %6s %6s %6s %5s %7s %6s"

void trial_print_heading(void)
{
	printf(ROW, "", "done/s", "CPU/ev", "p50", "p99", "max", "lost", "wakeups", "spread");
}

void trial_print(const struct trial *trial, enum metric metric)
{
	enum metric p50 = metric == METRIC_QUEUE_P50 ? metric : METRIC_START_P50;
	char spread[16] = "-";

	if (trial->runs > 1)
		snprintf(spread, sizeof(spread), "%.0f%%", trial_spread(trial, metric));
	printf(ROW, trial->name, show_count(trial_median(trial, METRIC_THROUGHPUT)).s,
	       show_known_time(trial_median(trial, METRIC_CPU)).s,
	       show_known_time(trial_median(trial, p50)).s,
	       show_known_time(trial_median(trial, METRIC_START_P99)).s,
	       show_known_time(trial_median(trial, METRIC_START_MAX)).s,
	       show_count(round(trial_median(trial, METRIC_LOST))).s,
	       show_count(round(trial_median(trial, METRIC_WAKEUPS))).s, spread);
}

void trials_print_sampling(const struct trial *trials, unsigned int count)
{
	u64 one_in = 0;

	while (count--)
		one_in = larger(one_in, trials[count].timed_one_in);
	if (one_in > 1)
		printf("Latency is sampled: one event in %llu.\n", one_in);
}

json_object *put_trial(json_object *array, const struct trial *trial)
{
	json_object *entry = put_object(array, NULL), *spreads;

	put_string(entry, "name", trial->name);
	put_u64(entry, "runs", trial->runs);
	if (trial->refusal)
		put_string(entry, "refused", trial->reason);
	if (!trial->runs)
		return entry;
	put_bool(entry, "ok", !trial->failed);
	put_u64(entry, "timed_one_in", trial->timed_one_in);
	spreads = put_object(entry, "spread_percent");
	for (int metric = 0; metric < METRICS; metric++) {
		double median = trial_median(trial, metric);

		if (metric == METRIC_NEIGHBOUR && !trial->with_neighbour)
			continue;
		put_real(entry, metric_names[metric], metric == METRIC_CPU && !median ? NAN : median);
		put_real(spreads, metric_names[metric], trial_spread(trial, metric));
	}
	return entry;
}
