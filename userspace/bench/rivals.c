// SPDX-License-Identifier: GPL-2.0
/* Loads at the edges, where a queue could cost more than it gives. */
#include <math.h>

#include "bench.h"

#define ONESHOT		HALFSYNC_MECH_ONESHOT
#define HOLD_NS		(100 * MICROSECOND)
#define MATCHING_TRIES	4

double against_best_rival(const struct trial *ours, const struct trial *trials, enum metric metric,
			  double ratios[MECHANISMS])
{
	double worst = NAN;

	for (int i = 0; i < MECHANISMS; i++) {
		ratios[i] = trial_advantage(ours, &trials[i], metric);
		if (is_rival(i) && ratios[i])
			worst = fmin(worst, ratios[i]);
	}
	return worst;
}

/* Runs a load and shows its table. The caller frees the trials. */
static struct trial *contest(struct bench *bench, const char *options, u64 ms, enum metric metric,
			     double *against_best)
{
	struct load load = bench_load(bench, options, ms);
	struct trial *trials = bench_trials(bench, &load);
	double ratios[MECHANISMS];

	bench_run(bench, trials, MECHANISMS);
	*against_best = against_best_rival(&trials[OURS], trials, metric, ratios);
	bench_table(bench, options, trials, MECHANISMS, metric, "ratio", ratios);
	return trials;
}

void bench_rare(struct bench *bench)
{
	double ratio;

	free(contest(bench, "--rate 2k --warmup 10ms", 250, METRIC_START_P50, &ratio));
	bench_target(bench, "p50 start latency against the best rival", ratio, AT_LEAST, 0.9, "x");
}

/* These have no warm-up: a mechanism that starves the tool would not let it take a reading. */
static void saturate(struct bench *bench, const char *options, u64 ms, double goal)
{
	double best;
	struct trial *trials = contest(bench, options, ms, METRIC_THROUGHPUT, &best);

	bench_target(bench, "rate against oneshot",
		     trial_advantage(&trials[OURS], &trials[ONESHOT], METRIC_THROUGHPUT) ?: NAN,
		     AT_LEAST, goal, "x");
	free(trials);
}

void bench_flood(struct bench *bench)
{
	/* Timing every event would be most of the work, and hide the difference. */
	saturate(bench, "--rate 100M --time-every 1000", 30, 0.6);
}

#define OVERLOAD	"--rate 500k --work 20us"

void bench_overload(struct bench *bench)
{
	static const char options[] = OVERLOAD " --background";
	struct load load = bench_load(bench, options, 200);
	struct trial *trials = bench_trials(bench, &load);
	double shares[MECHANISMS];

	saturate(bench, OVERLOAD, 100, 0.95);
	for (int i = 0; i < MECHANISMS && !bench->mechanisms.count; i++)
		if (i != OURS && i != ONESHOT && i != HALFSYNC_MECH_WORKQUEUE)
			trials[i].name = NULL;
	bench_run(bench, trials, MECHANISMS);
	for (int i = 0; i < MECHANISMS; i++)
		shares[i] = trial_median(&trials[i], METRIC_BACKGROUND);
	bench_table(bench, options, trials, MECHANISMS, METRIC_BACKGROUND, "share", shares);
	bench_target(bench, "CPU left to a nice-0 loop", trials[OURS].runs ? shares[OURS] : NAN,
		     AT_LEAST, 35, "%");
	free(trials);
}

/* Lowers @plain and @moderated to our ratios on one closed loop. */
static void closed_loop(struct bench *bench, unsigned int window, unsigned int response_us,
			double *plain, double *moderated)
{
	struct trial *trials, both[MECHANISMS + 1];
	double ratios[MECHANISMS + 1];
	struct load load;
	char options[96];

	snprintf(options, sizeof(options),
		 "--arrival closed --window %u --response %uus --work 1us --warmup 5ms", window,
		 response_us);
	load = bench_load(bench, options, 15);
	trials = bench_trials(bench, &load);
	memcpy(both, trials, MECHANISMS * sizeof(*trials));
	free(trials);
	both[MECHANISMS] = both[OURS];
	both[MECHANISMS].name = "halfsync, 100us";
	both[MECHANISMS].load.config.moderation_ns = HOLD_NS;
	bench_run(bench, both, COUNT_OF(both));
	*moderated = fmin(*moderated,
			  against_best_rival(&both[MECHANISMS], both, METRIC_THROUGHPUT, ratios));
	*plain = fmin(*plain, against_best_rival(&both[OURS], both, METRIC_THROUGHPUT, ratios));
	ratios[MECHANISMS] = trial_advantage(&both[OURS], &both[MECHANISMS], METRIC_THROUGHPUT);
	bench_table(bench, options, both, COUNT_OF(both), METRIC_THROUGHPUT, "ratio", ratios);
}

void bench_closed(struct bench *bench)
{
	static const unsigned int windows[] = { 1, 4, 32 }, responses_us[] = { 10, 30, 80 };
	double plain = NAN, moderated = NAN;

	for (size_t i = 0; i < COUNT_OF(windows); i++)
		for (size_t j = 0; j < COUNT_OF(responses_us) && !latch_is_open(&interrupted); j++)
			closed_loop(bench, windows[i], responses_us[j], &plain, &moderated);
	bench_target(bench, "worst rate against the best rival", plain, AT_LEAST, 0.9, "x");
	bench_target(bench, "the same with --moderation 100us", moderated, AT_LEAST, 0.8, "x");
}

/* Adjusts the hold of @theirs until its p99 is ours. False if no hold brings it there. */
static bool match_p99(struct bench *bench, const struct trial *ours, struct trial *theirs)
{
	double wanted = trial_median(ours, METRIC_TOTAL_P99);

	for (int tries = MATCHING_TRIES; ours->runs; theirs->runs = 0) {
		u64 *hold_ns = &theirs->load.config.moderation_ns;
		double off;

		bench_run(bench, theirs, 1);
		off = wanted - trial_median(theirs, METRIC_TOTAL_P99);
		if (!theirs->runs)
			break;
		if (fabs(off) <= 0.02 * wanted || (off < 0 && !*hold_ns))
			return true;
		if (!--tries)
			return fabs(off) <= 0.1 * wanted;
		*hold_ns = fmin(fmax(*hold_ns + off, 0), 100 * HOLD_NS);
	}
	return false;
}

/* Raises @cost and @delay to what moderation gives on one load. */
static void moderate(struct bench *bench, const char *options, double *cost, double *delay)
{
	struct load load = bench_load(bench, options, 50);
	struct trial trials[] = {
		{ .name = "halfsync, 100us", .load = load },
		{ .name = "halfsync, off", .load = load },
		{ .name = "oneshot, same p99", .load = load },
	};
	struct trial *ours = &trials[0], *off = &trials[1], *theirs = &trials[2];
	double holds_us[COUNT_OF(trials)];

	ours->load.config.moderation_ns = HOLD_NS;
	off->load.config.moderation_ns = 0;
	theirs->load.config.moderation_ns = HOLD_NS;
	theirs->load.config.mechanism = ONESHOT;
	bench_run(bench, trials, 2);
	if (list_selects(&bench->mechanisms, ONESHOT) && match_p99(bench, ours, theirs))
		*cost = fmax(*cost, trial_advantage(theirs, ours, METRIC_CPU) ?: NAN);
	else
		bench_target(bench, "a oneshot with the same p99", NAN, AT_MOST, 0, "");
	*delay = fmax(*delay, (trial_median(ours, METRIC_START_MAX) -
			       trial_median(off, METRIC_START_MAX)) / MICROSECOND);
	for (size_t i = 0; i < COUNT_OF(trials); i++)
		holds_us[i] = (double)trials[i].load.config.moderation_ns / MICROSECOND;
	bench_table(bench, options, trials, COUNT_OF(trials), METRIC_TOTAL_P99, "hold", holds_us);
}

void bench_moderation(struct bench *bench)
{
	double cost = NAN, delay = NAN;

	moderate(bench, "--rate 100k --warmup 10ms", &cost, &delay);
	moderate(bench, "--rate 50k --arrival poisson --work 1us --warmup 10ms", &cost, &delay);
	moderate(bench, "--rate 200k --arrival poisson --work 1us --warmup 10ms", &cost, &delay);
	bench_target(bench, "CPU against oneshot at the same p99", cost, AT_MOST, 1.1, "x");
	bench_target(bench, "--moderation 100us adds to the longest wait", delay, AT_MOST,
		     HOLD_NS / MICROSECOND, "us");
}
