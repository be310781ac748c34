// SPDX-License-Identifier: GPL-2.0
/* Loads that nobody tuned for: on none of them should a rival be plainly better. */
#include <math.h>

#include "bench.h"

#define EVENTS		3000
/* Rough CPU costs, to keep each load's rate well within what a CPU can do. */
#define EVENT_US	1.5
#define SLEEP_COST_US	12
#define MAX_ASLEEP	20

/* There is one load for each combination. */
enum trait { EXPONENTIAL = 1, HEAVY_TAIL = 2, SLEEPS = 4, BURSTS = 8, LOADS = 16 };

/* Evenly spread on a logarithmic scale. */
static double draw(unsigned short state[3], double low, double high)
{
	return low * pow(high / low, erand48(state));
}

/* Writes the options of a random load, and returns its rate. */
static double invent(unsigned short state[3], unsigned int traits, char *options)
{
	double work_us = ceil(draw(state, 0.5, 30)), cpu_us = EVENT_US + work_us;
	double sleep_us = 0, rate;

	options += sprintf(options, "--work %s%.0fus", traits & EXPONENTIAL ? "exp:" : "", work_us);
	if (traits & HEAVY_TAIL) {
		double us = round(draw(state, 100, 1000)), percent = round(draw(state, 2, 30)) / 10;

		options += sprintf(options, " --work %.0fus@%g%%", us, percent);
		cpu_us += us * percent / 100;
	}
	if (traits & SLEEPS) {
		double us = round(draw(state, 50, 3000)), percent = round(draw(state, 2, 990)) / 10;

		options += sprintf(options, " --sleep %.0fus@%g%%", us, percent);
		cpu_us += SLEEP_COST_US * percent / 100;
		sleep_us = us * percent / 100;
	}
	if (traits & BURSTS)
		options += sprintf(options, " --burst %.0f", draw(state, 2, 32));
	rate = round(1e6 * fmin(draw(state, 0.02, 0.6) / cpu_us, MAX_ASLEEP / sleep_us));
	sprintf(options, " --arrival poisson --rate %.0f --warmup 20ms", rate);
	return rate;
}

/* By what percentage @theirs is better in p99 or CPU while no worse in the other, or 0. */
static double lead_of(const struct trial *theirs, const struct trial *ours)
{
	double p99 = trial_advantage(ours, theirs, METRIC_TOTAL_P99);
	double cpu = trial_advantage(ours, theirs, METRIC_CPU);

	if (!p99 || !cpu)
		return NAN;
	/* Whoever drops events saves their time and their cost. */
	if (trial_median(theirs, METRIC_LOST) != trial_median(ours, METRIC_LOST))
		return trial_median(theirs, METRIC_LOST) ? 0 : 100;
	return p99 > 1 || cpu > 1 ? 0 : 100 * (1 - fmin(p99, cpu));
}

/* The text shows only the rival with the largest lead or, if none has one, the lowest p99. */
static double try_one(struct bench *bench, const char *options, double rate)
{
	struct load load = bench_load(bench, options, ceil(1e3 * EVENTS / rate));
	struct trial *trials = bench_trials(bench, &load), *closest = NULL;
	double leads[MECHANISMS], most = NAN;

	bench_run(bench, trials, MECHANISMS);
	for (int i = 0; i < MECHANISMS; i++) {
		leads[i] = lead_of(&trials[i], &trials[OURS]);
		if (!is_rival(i) || isnan(leads[i]) || leads[i] < most)
			continue;
		if (leads[i] != most || trial_advantage(&trials[i], closest, METRIC_TOTAL_P99) > 1)
			closest = &trials[i];
		most = leads[i];
	}
	for (int i = 0; i < MECHANISMS && !bench->json; i++)
		if (is_rival(i) && &trials[i] != closest)
			trials[i].name = NULL;
	bench_table(bench, options, trials, MECHANISMS, METRIC_TOTAL_P99, "lead", leads);
	free(trials);
	return most;
}

void bench_family(struct bench *bench)
{
	u64 mixed = scramble(bench->seed);
	unsigned short state[3] = { mixed, mixed >> 16, mixed >> 32 };
	double most = NAN;

	for (int i = 0; i < LOADS && !latch_is_open(&interrupted); i++) {
		char options[200];
		double rate = invent(state, i, options);

		most = fmax(most, try_one(bench, options, rate));
	}
	bench_target(bench, "a rival's largest lead in p99 or CPU", most, AT_MOST, 20, "%");
}
