/* SPDX-License-Identifier: GPL-2.0 */
/* Loads that are run in turns, several times each, and judged by their medians. */
#ifndef TRIAL_H
#define TRIAL_H

#include "report/document.h"

#define MECHANISMS	(HALFSYNC_MECH_INLINE + 1)
#define MAX_REPEATS	99

enum metric {
	METRIC_THROUGHPUT,
	METRIC_CPU,
	METRIC_START_P50,
	METRIC_START_P99,
	METRIC_START_MAX,
	METRIC_QUEUE_P50,
	METRIC_LOST,
	METRIC_WAKEUPS,
	METRIC_NEIGHBOUR,
	METRICS
};

extern const char *const metric_names[];

/**
 * struct trial - one contestant
 * @name: its row in a table; NULL leaves it out
 * @load: what it runs
 * @with_neighbour: beside a counting loop on the first shard's CPU
 * @refusal: as in &struct result
 * @reason: likewise
 * @failed: some run was not result_ok()
 * @timed_one_in: the latencies are samples if this is over 1
 * @runs: finished so far
 * @samples: of each run
 */
struct trial {
	const char *name;
	struct load load;
	bool with_neighbour;
	int refusal;
	char reason[160];
	bool failed;
	u64 timed_one_in;
	unsigned int runs;
	double samples[METRICS][MAX_REPEATS];
};

#define REPEAT_OPTION(type, help) \
	{ OPTION(type, repeat, "repeat", "N", help), .min = 1, .max = MAX_REPEATS }
#define MECHANISMS_OPTION(type) \
	{ OPTION(type, mechanisms, "mechanisms", "LIST", "only these"), \
	  .parse = option_list, .words = mechanism_names }

static inline bool mechanism_may_sleep(u64 mechanism)
{
	return mechanism < HALFSYNC_MECH_SOFTIRQ;
}

/* A trial for each mechanism, indexed by it. The caller frees them. */
struct trial *trials_of_mechanisms(const struct load *load, const struct list *chosen);
/* Stops early on Ctrl-C. False if any run failed its checks. */
bool trials_run(struct trial *trials, unsigned int count, unsigned int repeat, const char *title);

double trial_median(const struct trial *trial, enum metric metric);
/* Largest minus smallest, as a percentage of the median. */
double trial_spread(const struct trial *trial, enum metric metric);
/* How many times better @ours is than @theirs; 0 if either figure is unknown. */
double trial_advantage(const struct trial *ours, const struct trial *theirs, enum metric metric);

/* A row, with the spread of @metric. The caller may add a column before the newline. */
void trial_print_heading(void);
void trial_print(const struct trial *trial, enum metric metric);
void trials_print_sampling(const struct trial *trials, unsigned int count);
/* Adds it to an array, and returns its entry. */
json_object *put_trial(json_object *array, const struct trial *trial);

#endif /* TRIAL_H */
