/* SPDX-License-Identifier: GPL-2.0 */
/* Loads that are run in turns, several times each, and judged by their medians. */
#ifndef TRIAL_H
#define TRIAL_H

#include "report/judgement.h"

#define MECHANISMS	HALFSYNC_MECHANISMS
#define MAX_REPEATS	99

enum metric {
	METRIC_THROUGHPUT,
	METRIC_CPU,
	METRIC_START_P50,
	METRIC_START_P99,
	METRIC_START_MAX,
	METRIC_TOTAL_P50,
	METRIC_TOTAL_P99,
	METRIC_TOTAL_MAX,
	METRIC_QUEUE_P50,
	METRIC_LOST,
	METRIC_WAKEUPS,
	METRIC_BACKGROUND,
	METRICS
};

extern const char *const metric_names[];

/**
 * struct trial - one contestant. The caller fills in the first three fields.
 * @name: its row in a table; NULL leaves it out
 * @load: what it runs
 * @requirement: NULL, or what every run must meet. A miss ends the trial.
 * @refusal: as in &struct result
 * @reason: likewise
 * @failed: some run was not result_ok()
 * @miss: how a run missed @requirement, or ""
 * @slack_ns: what the handler leaves of the tightest goal that a hold counts towards
 * @timed_one_in: the latencies are samples if this is over 1
 * @started_ns: when the latest run started
 * @ended_ns: when it had drained
 * @runs: finished so far
 * @samples: of each run
 * @spans: the latencies of all runs together
 */
struct trial {
	const char *name;
	struct load load;
	const struct requirement *requirement;
	int refusal;
	char reason[160];
	bool failed;
	struct sentence miss;
	u64 slack_ns;
	u64 timed_one_in;
	u64 started_ns;
	u64 ended_ns;
	unsigned int runs;
	double samples[METRICS][MAX_REPEATS];
	struct halfsync_histogram spans[HALFSYNC_SPANS];
};

#define REPEAT_OPTION(type, help) \
	{ OPTION(type, repeat, "repeat", "N", help), .min = 1, .max = MAX_REPEATS }
#define MECHANISMS_OPTION(type) \
	{ OPTION(type, mechanisms, "mechanisms", "LIST", "only these"), \
	  .parse = option_list, .words = mechanism_names }

/* A trial for each mechanism, indexed by it. The caller frees them. */
struct trial *trials_of_mechanisms(const struct load *load, const struct list *chosen);
/* Brings each up to @repeat runs. Stops early on Ctrl-C. False if any run failed its checks. */
bool trials_run(struct trial *trials, unsigned int count, unsigned int repeat, const char *title);
/* Counts a run that was made elsewhere. */
void trial_record(struct trial *trial, const struct result *result);

double trial_median(const struct trial *trial, enum metric metric);
double trial_largest(const struct trial *trial, enum metric metric);
/* Largest minus smallest, as a percentage of the median. */
double trial_spread(const struct trial *trial, enum metric metric);
/* How many times better @ours is than @theirs; 0 if either figure is unknown. */
double trial_advantage(const struct trial *ours, const struct trial *theirs, enum metric metric);

/*
 * A row, with the spread of @metric. Its latencies are total if @metric is, and otherwise
 * to the start of the handler. The caller may add a column before the newline.
 */
void trial_print_heading(void);
void trial_print(const struct trial *trial, enum metric metric);
void trials_print_sampling(const struct trial *trials, unsigned int count);
/* Adds it to an array, and returns its entry. */
json_object *put_trial(json_object *array, const struct trial *trial);

#endif /* TRIAL_H */
