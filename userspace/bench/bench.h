/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the benchmark, and the scorecard that they fill in. */
#ifndef BENCH_H
#define BENCH_H

#include "compare/trial.h"

#define STANDARD_LOADS	7
#define MAX_TARGETS	32

struct target {
	const char *part;
	char what[48];
	double value;
	enum bound { AT_LEAST, AT_MOST } bound;
	double goal;
	const char *unit;
};

/**
 * struct bench - one run of the benchmark
 * @only: the parts to run
 * @mechanisms: the mechanisms to run
 * @repeat: runs of each
 * @duration_ns: of each run, if the user chose it
 * @json: print JSON
 * @check: a missed target fails the run
 * @part: name of the part that is running
 * @tables: where the JSON of each table goes
 * @failed: some run failed its checks
 * @unjudged: a part that the user named was skipped, or one lacked its CPU cost
 * @ratios: our advantage by load and mechanism, or 0
 * @targets: judged so far
 * @target_count: how many
 */
struct bench {
	struct list only;
	struct list mechanisms;
	u64 repeat;
	u64 duration_ns;
	bool json;
	bool check;
	const char *part;
	json_object *tables;
	bool failed;
	bool unjudged;
	double ratios[STANDARD_LOADS][MECHANISMS];
	struct target targets[MAX_TARGETS];
	unsigned int target_count;
};

static inline bool is_sleepable_stock(u64 mechanism)
{
	return mechanism >= HALFSYNC_MECH_WORKQUEUE && mechanism_may_sleep(mechanism);
}

/* bench.c */
/* One shard, unless @options say otherwise. It runs for @ms on the instruction clock. */
struct load bench_load(const struct bench *bench, const char *options, u64 ms);
void bench_run(struct bench *bench, struct trial *trials, unsigned int count);
/* Shows trials that have run. @column names the @values, one for each, or is NULL. */
void bench_table(struct bench *bench, const char *options, const struct trial *trials,
		 unsigned int count, enum metric metric, const char *column, const double *values);

/* targets.c */
/* A @value of NAN could not be measured, and is left out. */
void bench_target(struct bench *bench, const char *what, double value, enum bound bound,
		  double goal, const char *unit);
/* Prints the targets, or adds them to @document. True if there are some, all met. */
bool bench_scorecard(const struct bench *bench, json_object *document);
/* The smallest of the known @ratios of the sleepable stock mechanisms but @except, or NAN. */
double worst_ratio(const double ratios[MECHANISMS], int except);

/* loads.c */
const char *standard_load_name(unsigned int index);
void bench_standard_load(struct bench *bench, unsigned int index);
void bench_headline(struct bench *bench, json_object *document);
void bench_fairness(struct bench *bench);

/* scaling.c */
void bench_polling(struct bench *bench);
void bench_shards(struct bench *bench);
void bench_rings(struct bench *bench);
void bench_tenfold(struct bench *bench);

#endif /* BENCH_H */
