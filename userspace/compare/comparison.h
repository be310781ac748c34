/* SPDX-License-Identifier: GPL-2.0 */
/* One load through every mechanism: the runs, and their report. */
#ifndef COMPARISON_H
#define COMPARISON_H

#include "ranking.h"

/**
 * struct comparison - the caller fills in the first five fields, and zeroes the rest
 * @mechanisms: those to try; empty for all
 * @repeat: runs of each
 * @metric: the &enum metric that decides
 * @requirement: what a winner must meet, if one is stated
 * @options: those of "halfsync load" that give the load, each after a blank; or NULL
 * @trials: by mechanism, each followed by its trials with moderation. The caller frees them.
 * @count: how many
 */
struct comparison {
	struct list mechanisms;
	u64 repeat;
	u64 metric;
	struct requirement requirement;
	const char *options;
	struct trial *trials;
	unsigned int count;
};

/* False if any run failed its checks. Exits if every mechanism refuses the load. */
bool comparison_run(struct comparison *c, const struct load *load);
bool comparison_has_winner(const struct comparison *c);
void comparison_print(const struct comparison *c);
void put_comparison(json_object *to, const struct comparison *c);

#endif /* COMPARISON_H */
