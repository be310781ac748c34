/* SPDX-License-Identifier: GPL-2.0 */
/* The search for the highest rate at which a load meets a requirement. */
#ifndef CAPACITY_H
#define CAPACITY_H

#include "report/requirement.h"

/* Why a rate does not count. The first two mean that the mechanism is saturated. */
enum outcome { OUTCOME_LOSES, OUTCOME_FALLS_BEHIND, OUTCOME_LATE, OUTCOME_PASSES };

extern const char *const outcome_names[];

#define MAX_PROBES	64

/**
 * struct search - the caller fills in the first four fields, and zeroes the rest
 * @title: for the progress line
 * @load: with no rate. Unless it has a length, each run is of 10,000 events.
 * @requirement: what a rate must meet
 * @rough_below: a capacity under this need only be known to within a fifth
 * @best: the run at the capacity, or NULL if no rate passes
 * @rough: the search made use of @rough_below
 * @refusal: as in &struct result, if no rate could run or a run broke down
 * @reason: likewise
 * @failed: some run was not result_ok()
 * @count: how many @probes
 * @probes: a run for each rate that was tried, by rising rate
 */
struct search {
	const char *title;
	struct load load;
	const struct requirement *requirement;
	u64 rough_below;
	const struct result *best;
	bool rough;
	int refusal;
	char reason[160];
	bool failed;
	unsigned int count;
	struct probe {
		struct result *result;
		enum outcome outcome;
	} probes[MAX_PROBES];
};

/* Finds the capacity to within 2%. After Ctrl-C, @best is only the best so far. */
void search_run(struct search *search);
void search_free(struct search *search);

static inline u64 search_capacity(const struct search *search)
{
	return search->best ? search->best->load.config.rate : 0;
}

/* Judges a run by the requirement, and by whether it could go on like that for ever. */
enum outcome outcome_of(const struct requirement *requirement, const struct result *result);

#endif /* CAPACITY_H */
