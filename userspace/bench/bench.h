/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the benchmark, and the scorecard that they fill in. */
#ifndef BENCH_H
#define BENCH_H

#include "compare/trial.h"

#define STANDARD_LOADS	7
#define MAX_TARGETS	48
#define OURS		HALFSYNC_MECH_HALFSYNC

struct target {
	const char *part;
	char what[48];
	double value;
	enum bound { AT_LEAST, AT_MOST } bound;
	double goal;
	const char *unit;
};

/**
 * struct standing - how halfsync did on a standard load
 * @ran: the other fields are filled in
 * @capacities: by mechanism; 0 if no rate passed, NAN if it was not tried
 * @best: the sleepable stock mechanism with the most, or -1
 */
struct standing {
	bool ran;
	double capacities[MECHANISMS];
	int best;
};

/**
 * struct bench - one run of the benchmark
 * @only: the parts to run
 * @mechanisms: the mechanisms to run, if the user chose them
 * @repeat: runs of each
 * @searches: for each capacity
 * @duration_ns: of each run, if the user chose it
 * @seed: of all random loads
 * @json: print JSON
 * @check: a missed target fails the run
 * @part: name of the part that is running
 * @tables: where the JSON of each table goes
 * @failed: some run failed its checks
 * @unjudged: a part that the user named was skipped, or a target lacked a figure
 * @standings: on the standard loads
 * @targets: judged so far
 * @target_count: how many
 */
struct bench {
	struct list only;
	struct list mechanisms;
	u64 repeat;
	u64 searches;
	u64 duration_ns;
	u64 seed;
	bool json;
	bool check;
	const char *part;
	json_object *tables;
	bool failed;
	bool unjudged;
	struct standing standings[STANDARD_LOADS];
	struct target targets[MAX_TARGETS];
	unsigned int target_count;
};

static inline bool is_rival(u64 mechanism)
{
	return mechanism_facts[mechanism].stock && mechanism_facts[mechanism].may_sleep;
}

/* bench.c */
/* One shard, unless @options say otherwise. It runs for @ms on the instruction clock. */
struct load bench_load(const struct bench *bench, const char *options, u64 ms);
/* As trials_of_mechanisms(), of those that the user chose, or else ours and its rivals. */
struct trial *bench_trials(const struct bench *bench, const struct load *load);
/* Brings each trial up to @runs, or to &bench.repeat. */
void bench_run_to(struct bench *bench, struct trial *trials, unsigned int count, unsigned int runs);
void bench_run(struct bench *bench, struct trial *trials, unsigned int count);
/* Starts a table. Returns its JSON, or NULL after printing its title. */
json_object *bench_title(struct bench *bench, const char *options, u64 duration_ns,
			 const char *judged_by);
/* Shows trials that have run. @column names the @values, one for each, or is NULL. */
void bench_table(struct bench *bench, const char *options, const struct trial *trials,
		 unsigned int count, enum metric metric, const char *column, const double *values);

/* targets.c */
/* A @value of NAN could not be measured, and fails --check. */
void bench_target(struct bench *bench, const char *what, double value, enum bound bound,
		  double goal, const char *unit);
/* Prints the targets, or adds them to @document. True if there are some, all met. */
bool bench_scorecard(const struct bench *bench, json_object *document);

/* capacities.c */
const char *standard_load_name(unsigned int index);
void bench_standard_load(struct bench *bench, unsigned int index);
void bench_headline(struct bench *bench, json_object *document);

/* rivals.c */
/* Our advantage in @metric over the best rival, or NAN. Fills in @ratios for each trial. */
double against_best_rival(const struct trial *ours, const struct trial *trials, enum metric metric,
			  double ratios[MECHANISMS]);
void bench_rare(struct bench *bench);
void bench_closed(struct bench *bench);
void bench_moderation(struct bench *bench);
void bench_overload(struct bench *bench);
void bench_flood(struct bench *bench);

/* family.c */
void bench_family(struct bench *bench);

/* costs.c */
void bench_features(struct bench *bench);
void bench_memory(struct bench *bench);

/* realtime.c */
void bench_realtime(struct bench *bench);

/* scaling.c */
void bench_spread(struct bench *bench);
void bench_polling(struct bench *bench);
void bench_shards(struct bench *bench);
void bench_rings(struct bench *bench);
void bench_tenfold(struct bench *bench);

#endif /* BENCH_H */
