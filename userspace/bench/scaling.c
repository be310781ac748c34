// SPDX-License-Identifier: GPL-2.0
/*
 * What more CPUs, a faster interface or a larger size does to our mechanism. But for
 * spread, the goals guard what has been measured, less its noise.
 */
#include <math.h>

#include "bench.h"

void bench_polling(struct bench *bench)
{
	static const char options[] = "--rate 2k --warmup 20ms";
	struct load load = bench_load(bench, options, 300);
	struct trial *trials = bench_trials(bench, &load);
	struct trial *ours = &trials[OURS];
	double ratios[MECHANISMS], worst;

	ours->name = "--poll 10ms";
	ours->load.config.poll_ns = 10 * ABI_MS;
	bench_run(bench, trials, MECHANISMS);
	worst = against_best_rival(ours, trials, METRIC_QUEUE_P50, ratios);
	bench_table(bench, options, trials, MECHANISMS, METRIC_QUEUE_P50, "ratio", ratios);
	bench_target(bench, "p50 top half to handler against the best", worst, AT_LEAST, 13, "x");
	free(trials);
}

static void set_pair(struct trial pair[2], struct load load, const char *first, const char *second)
{
	pair[0] = (struct trial){ .name = first, .load = load };
	pair[1] = (struct trial){ .name = second, .load = load };
}

/* Returns the second's figure over the first's, or NAN. */
static double run_pair(struct bench *bench, const char *options, struct trial pair[2],
		       enum metric metric)
{
	double ratios[2] = { 1 };

	bench_run(bench, pair, 2);
	ratios[1] = quotient(trial_median(&pair[1], metric), trial_median(&pair[0], metric));
	bench_table(bench, options, pair, 2, metric, "ratio", ratios);
	return ratios[1] ?: NAN;
}

static void two_shards(struct bench *bench, const char *what, const char *options, double goal)
{
	struct trial pair[2];

	set_pair(pair, bench_load(bench, options, 500), "1 shard", "2 shards");
	pair[1].load.config.shards = 2;
	bench_target(bench, what, run_pair(bench, options, pair, METRIC_THROUGHPUT), AT_LEAST, goal,
		     "x");
}

void bench_shards(struct bench *bench)
{
	two_shards(bench, "two against one, CPU-bound", "--rate 200k --work 50us", 1.7);
	two_shards(bench, "two against one, empty handler", "--rate 1G --time-every 1000", 1.85);
}

void bench_spread(struct bench *bench)
{
	static const char options[] = "--rate 200k --work 50us";
	struct load load = bench_load(bench, options, 500);
	struct trial trials[] = {
		{ .name = "--spread", .load = load },
		{ .name = "without", .load = load },
		{ .name = "workqueue-unbound", .load = load },
	};
	double ratios[COUNT_OF(trials)];

	trials[0].load.spread = true;
	trials[2].load.config.mechanism = HALFSYNC_MECH_WORKQUEUE_UNBOUND;
	bench_run(bench, trials, COUNT_OF(trials));
	for (size_t i = 0; i < COUNT_OF(trials); i++)
		ratios[i] = trial_advantage(trials, &trials[i], METRIC_THROUGHPUT);
	bench_table(bench, options, trials, COUNT_OF(trials), METRIC_THROUGHPUT, "ratio", ratios);
	bench_target(bench, "against one shard without it", ratios[1] ?: NAN, AT_LEAST, 1.7, "x");
	bench_target(bench, "against workqueue-unbound", ratios[2] ?: NAN, AT_LEAST, 1, "x");
}

static void rings_against(struct bench *bench, const char *what, bool lockstep, double goal)
{
	static const char options[] = "--source ring";
	struct trial pair[2];

	set_pair(pair, bench_load(bench, options, 500),
		 lockstep ? "write, then read" : "writer and reader", "rings");
	pair[0].load.source = SOURCE_WRITE;
	pair[0].load.read_each = true;
	pair[0].load.lockstep = lockstep;
	bench_target(bench, what, run_pair(bench, options, pair, METRIC_THROUGHPUT), AT_LEAST, goal,
		     "x");
}

/* There are two ways to make one write and one read for each event. */
void bench_rings(struct bench *bench)
{
	rings_against(bench, "against write and read in one thread", true, 9.4);
	rings_against(bench, "against write and read in two threads", false, 2.6);
}

static void tenfold(struct bench *bench, const char *what, const char *options, size_t setting)
{
	const struct abi_field field = { .offset = setting };
	struct trial pair[2];

	set_pair(pair, bench_load(bench, options, 30), "as given", "ten times");
	*abi_at(&pair[1].load.config, &field) *= 10;
	bench_target(bench, what, run_pair(bench, options, pair, METRIC_CPU), AT_MOST, 1.1, "x");
}

void bench_tenfold(struct bench *bench)
{
	tenfold(bench, "CPU per event at 10x the depth",
		"--rate 100M --time-every 1000 --depth 1024",
		offsetof(struct halfsync_config, depth));
	tenfold(bench, "CPU per event at 10x the keys", "--rate 100M --time-every 1000 --keys 100",
		offsetof(struct halfsync_config, keys));
	tenfold(bench, "CPU per event at 10x the run length", "--rate 100k --warmup 10ms",
		offsetof(struct halfsync_config, duration_ns));
}
