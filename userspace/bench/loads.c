// SPDX-License-Identifier: GPL-2.0
/* The seven standard loads, their targets, and the headline that sums them up. */
#include <math.h>

#include "bench.h"

#define OURS		HALFSYNC_MECH_HALFSYNC
#define RATIO_CAP	10
#define FULL_RATE	0.98
#define FLOOD		"--rate 100M"
#define OVERLOAD	"--rate 500k --work 20us"

static void judge_stream(struct bench *bench, const struct trial *trials, const double *ratios);
static void judge_queues(struct bench *bench, const struct trial *trials, const double *ratios);
static void judge_sleepy(struct bench *bench, const struct trial *trials, const double *ratios);

/*
 * A warm-up lets every pool grow first. The saturating loads have none, because
 * a mechanism that starves the tool would not let it take the second reading.
 */
static const struct standard_load {
	const char *name;
	const char *options;
	u64 ms;
	enum metric metric;
	double goal;		/* against the best sleepable stock mechanism, or 0 */
	void (*judge)(struct bench *bench, const struct trial *trials, const double *ratios);
} loads[STANDARD_LOADS] = {
	{ "sparse", "--rate 2k --warmup 10ms", 250, METRIC_START_P50, 0.9, NULL },
	{ "stream", "--rate 100k --warmup 10ms", 150, METRIC_CPU, 6, judge_stream },
	{ "burst", "--rate 320k --burst 64 --warmup 10ms", 100, METRIC_CPU, 0.85, NULL },
	{ "flood", FLOOD, 50, METRIC_THROUGHPUT, 0.8, judge_queues },
	{ "sleepy", "--rate 50k --sleep 200us --warmup 30ms", 150, METRIC_CPU, 0, judge_sleepy },
	{ "mixed", "--rate 10k --sleep 5ms --sleep-every 100 --warmup 30ms", 300,
	  METRIC_START_P99, 1.2, NULL },
	{ "overload", OVERLOAD, 300, METRIC_THROUGHPUT, 0.95, judge_queues },
};

const char *standard_load_name(unsigned int index)
{
	return loads[index].name;
}

static double share_of_rate(const struct trial *trial)
{
	return trial_median(trial, METRIC_THROUGHPUT) / trial->load.config.rate;
}

static void judge_stream(struct bench *bench, const struct trial *trials, const double *ratios)
{
	(void)ratios;
	bench_target(bench, "p99 start latency",
		     trial_median(&trials[OURS], METRIC_START_P99) / MICROSECOND, AT_MOST, 100, "us");
}

static void judge_queues(struct bench *bench, const struct trial *trials, const double *ratios)
{
	(void)trials;
	bench_target(bench, "against the best that queues",
		     worst_ratio(ratios, HALFSYNC_MECH_ONESHOT), AT_LEAST, 2, "x");
}

static void judge_sleepy(struct bench *bench, const struct trial *trials, const double *ratios)
{
	(void)ratios;
	bench_target(bench, "share of the offered rate", 100 * share_of_rate(&trials[OURS]),
		     AT_LEAST, 100 * FULL_RATE, "%");
	bench_target(bench, "CPU per event against workqueue",
		     trial_advantage(&trials[OURS], &trials[HALFSYNC_MECH_WORKQUEUE],
				     METRIC_CPU) ?: NAN, AT_LEAST, 2, "x");
}

/* With sleeping work, cost only counts between two that both hold the rate. */
static double ratio_on(const struct standard_load *load, const struct trial *ours,
		       const struct trial *theirs)
{
	bool behind = fmin(share_of_rate(ours), share_of_rate(theirs)) < FULL_RATE;
	bool sleeps = given_or(ours->load.config.sleep_ns, 0);
	bool by_rate = behind && sleeps && load->metric == METRIC_CPU;

	return trial_advantage(ours, theirs, by_rate ? METRIC_THROUGHPUT : load->metric);
}

void bench_standard_load(struct bench *bench, unsigned int index)
{
	const struct standard_load *standard = &loads[index];
	struct load load = bench_load(bench, standard->options, standard->ms);
	struct trial *trials = trials_of_mechanisms(&load, &bench->mechanisms);
	double *ratios = bench->ratios[index];

	bench_run(bench, trials, MECHANISMS);
	for (int i = 0; i < MECHANISMS; i++)
		ratios[i] = ratio_on(standard, &trials[OURS], &trials[i]);
	bench_table(bench, standard->options, trials, MECHANISMS, standard->metric, "ratio", ratios);
	if (standard->goal)
		bench_target(bench, "against the best sleepable stock mechanism",
			     worst_ratio(ratios, -1), AT_LEAST, standard->goal, "x");
	if (standard->judge)
		standard->judge(bench, trials, ratios);
	free(trials);
}

/* Zero unless all seven loads ran. */
static double score_against(const struct bench *bench, int mechanism)
{
	double product = 1;

	for (int i = 0; i < STANDARD_LOADS; i++)
		product *= fmin(bench->ratios[i][mechanism], RATIO_CAP);
	return pow(product, 1.0 / STANDARD_LOADS);
}

static void print_scores(const struct bench *bench, const double *scores)
{
	printf("\nheadline: the geometric mean of the ratios, each capped at %dx\n%-17s", RATIO_CAP,
	       "");
	for (int i = 0; i < STANDARD_LOADS; i++)
		printf(" %6s", loads[i].name);
	printf(" %6s\n", "mean");
	for (int mechanism = 0; mechanism < MECHANISMS; mechanism++) {
		if (!scores[mechanism])
			continue;
		printf("%-17s", mechanism_names[mechanism]);
		for (int i = 0; i < STANDARD_LOADS; i++)
			printf(" %*.2f", (int)larger(strlen(loads[i].name), 6),
			       fmin(bench->ratios[i][mechanism], RATIO_CAP));
		printf(" %5.2fx\n", scores[mechanism]);
	}
}

void bench_headline(struct bench *bench, json_object *document)
{
	double scores[MECHANISMS] = { }, worst;
	json_object *headline;

	for (int i = 0; i < MECHANISMS; i++)
		if (is_sleepable_stock(i))
			scores[i] = score_against(bench, i);
	worst = worst_ratio(scores, -1);
	if (isnan(worst))
		return;
	bench->part = "headline";
	bench_target(bench, "against the closest stock mechanism", worst, AT_LEAST, 2, "x");
	if (!document) {
		print_scores(bench, scores);
		return;
	}
	headline = put_object(document, "headline");
	for (int i = 0; i < MECHANISMS; i++)
		if (scores[i])
			put_real(headline, mechanism_names[i], scores[i]);
}

static void fairness_under(struct bench *bench, const char *what, const char *options)
{
	static const struct list usual = {
		3, { OURS, HALFSYNC_MECH_WORKQUEUE, HALFSYNC_MECH_ONESHOT }
	};
	struct load load = bench_load(bench, options, 100);
	struct trial *trials = trials_of_mechanisms(&load, bench->mechanisms.count ?
						    &bench->mechanisms : &usual);
	double shares[MECHANISMS];

	for (int i = 0; i < MECHANISMS; i++)
		trials[i].with_neighbour = true;
	bench_run(bench, trials, MECHANISMS);
	for (int i = 0; i < MECHANISMS; i++)
		shares[i] = trial_median(&trials[i], METRIC_NEIGHBOUR);
	bench_table(bench, options, trials, MECHANISMS, METRIC_NEIGHBOUR, "share", shares);
	bench_target(bench, what, shares[OURS], AT_LEAST, 35, "%");
	free(trials);
}

void bench_fairness(struct bench *bench)
{
	fairness_under(bench, "CPU left to a nice-0 loop under overload", OVERLOAD);
	fairness_under(bench, "CPU left to a nice-0 loop under flood", FLOOD);
}
