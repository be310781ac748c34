// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "report/report.h"
#include "trial.h"

const char *const metric_names[] = {
	[METRIC_THROUGHPUT] = "completed_per_s",
	[METRIC_CPU] = "cpu_ns_per_event",
	[METRIC_START_P50] = "start_p50_ns",
	[METRIC_START_P99] = "start_p99_ns",
	[METRIC_START_MAX] = "start_max_ns",
	[METRIC_TOTAL_P50] = "total_p50_ns",
	[METRIC_TOTAL_P99] = "total_p99_ns",
	[METRIC_TOTAL_MAX] = "total_max_ns",
	[METRIC_QUEUE_P50] = "queue_p50_ns",
	[METRIC_LOST] = "lost",
	[METRIC_WAKEUPS] = "wakeups",
	[METRIC_BACKGROUND] = "background_percent",
	[METRICS] = NULL,
};

struct trial *trials_of_mechanisms(const struct load *load, const struct list *chosen)
{
	struct trial *trials = zalloc(MECHANISMS, sizeof(*trials));

	for (int i = 0; i < MECHANISMS; i++) {
		trials[i].name = list_selects(chosen, i) ? mechanism_names[i] : NULL;
		trials[i].load = *load;
		trials[i].load.config.mechanism = i;
	}
	return trials;
}

/* A hold delays the top half, so it is no part of the spans that begin after that. */
static u64 slack_of(const struct requirement *requirement, const struct result *result)
{
	u64 slack_ns = NEVER;

	for (unsigned int i = 0; i < requirement->count; i++) {
		const struct goal *goal = &requirement->goals[i];
		u64 handler_ns = result_latency(result, HALFSYNC_SPAN_SERVICE, goal->ppm);

		if (goal->span == HALFSYNC_SPAN_TOTAL)
			slack_ns = smaller(slack_ns, excess(goal->limit_ns, handler_ns));
		else if (goal->span == HALFSYNC_SPAN_IRQ || goal->span == HALFSYNC_SPAN_START)
			slack_ns = smaller(slack_ns, goal->limit_ns);
	}
	return slack_ns;
}

void trial_record(struct trial *trial, const struct result *result)
{
	const double figures[METRICS] = {
		[METRIC_THROUGHPUT] = result->completed_per_s,
		[METRIC_CPU] = result->cpu_ns_per_event,
		[METRIC_START_P50] = result_latency(result, HALFSYNC_SPAN_START, P50),
		[METRIC_START_P99] = result_latency(result, HALFSYNC_SPAN_START, P99),
		[METRIC_START_MAX] = result_latency(result, HALFSYNC_SPAN_START, P100),
		[METRIC_TOTAL_P50] = result_latency(result, HALFSYNC_SPAN_TOTAL, P50),
		[METRIC_TOTAL_P99] = result_latency(result, HALFSYNC_SPAN_TOTAL, P99),
		[METRIC_TOTAL_MAX] = result_latency(result, HALFSYNC_SPAN_TOTAL, P100),
		[METRIC_QUEUE_P50] = result_latency(result, HALFSYNC_SPAN_QUEUE, P50),
		[METRIC_LOST] = result_lost(result),
		[METRIC_WAKEUPS] = result->stats.counters.wakeups,
		[METRIC_BACKGROUND] = result->background_percent,
	};

	for (int metric = 0; metric < METRICS; metric++)
		trial->samples[metric][trial->runs] = figures[metric];
	for (int span = 0; span < HALFSYNC_SPANS; span++)
		histogram_add(&trial->spans[span], &result->spans[span]);
	trial->runs++;
	trial->started_ns = result->stats.started_ns;
	trial->ended_ns = result->stats.now_ns;
	trial->timed_one_in = result_time_every(result);
	trial->failed |= !result_ok(result);
	if (trial->requirement) {
		trial->miss = first_miss(trial->requirement, result);
		trial->slack_ns = slack_of(trial->requirement, result);
	}
}

static void run_once(struct trial *trial)
{
	struct result *result = try_load(&trial->load);

	trial->refusal = result->refusal;
	memcpy(trial->reason, result->reason, sizeof(trial->reason));
	if (!result->refusal && !result->interrupted) {
		trial_record(trial, result);
		report_faults(result);
	}
	free(result);
}

bool trials_run(struct trial *trials, unsigned int count, unsigned int repeat, const char *title)
{
	bool ok = true;

	for (unsigned int round = 1; round <= repeat; round++) {
		for (struct trial *trial = trials; trial < trials + count; trial++) {
			if (!trial->name || trial->refusal || *trial->miss.s ||
			    trial->runs >= round || latch_is_open(&interrupted))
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

double trial_largest(const struct trial *trial, enum metric metric)
{
	return ranked(trial, metric, trial->runs - 1);
}

double trial_spread(const struct trial *trial, enum metric metric)
{
	return quotient(100 * (trial_largest(trial, metric) - ranked(trial, metric, 0)),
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
	bool total = metric == METRIC_TOTAL_P50 || metric == METRIC_TOTAL_P99 ||
		     metric == METRIC_TOTAL_MAX;
	enum metric p50 = total ? METRIC_TOTAL_P50 : METRIC_START_P50;
	char spread[16] = "-";

	if (trial->runs > 1)
		snprintf(spread, sizeof(spread), "%.0f%%", trial_spread(trial, metric));
	printf(ROW, trial->name, show_count(trial_median(trial, METRIC_THROUGHPUT)).s,
	       show_known_time(trial_median(trial, METRIC_CPU)).s,
	       show_known_time(trial_median(trial, metric == METRIC_QUEUE_P50 ? metric : p50)).s,
	       show_known_time(trial_median(trial, total ? METRIC_TOTAL_P99 : METRIC_START_P99)).s,
	       show_known_time(trial_median(trial, total ? METRIC_TOTAL_MAX : METRIC_START_MAX)).s,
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
	if (given(trial->load.config.moderation_ns))
		put_u64(entry, "moderation_ns", trial->load.config.moderation_ns);
	if (trial->requirement)
		put_bool(entry, "met", !*trial->miss.s);
	if (*trial->miss.s)
		put_string(entry, "missed", trial->miss.s);
	spreads = put_object(entry, "spread_percent");
	for (int metric = 0; metric < METRICS; metric++) {
		double median = trial_median(trial, metric);

		if (metric == METRIC_BACKGROUND && !trial->load.background)
			continue;
		put_real(entry, metric_names[metric],
			 metric == METRIC_CPU && !median ? NAN : median);
		put_real(spreads, metric_names[metric], trial_spread(trial, metric));
	}
	return entry;
}
