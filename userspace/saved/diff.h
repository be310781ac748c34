/* SPDX-License-Identifier: GPL-2.0 */
/* What changed between two saved results of one command and one load. */
#ifndef DIFF_H
#define DIFF_H

#include "saved.h"

enum figure_unit { FIGURE_TIME, FIGURE_RATE, FIGURE_PERCENT, FIGURE_PASSED };

/**
 * struct change - one figure of both results
 * @row: the mechanism or the point that it belongs to, or ""
 * @name: the figure, as its JSON member is called
 * @unit: how to show it
 * @old: its value, or NAN if that result lacks it
 * @new: likewise
 * @allowed_percent: the tolerance and the spread of repeats together; NAN if it is not judged
 * @verdict: "same", "better", "worse", "new", or "" if it is not judged
 */
struct change {
	char row[64];
	const char *name;
	enum figure_unit unit;
	double old;
	double new;
	double allowed_percent;
	const char *verdict;
};

struct setting_change {
	const char *name;
	char *old;
	char *new;
};

struct diff {
	DECLARE_ARRAY(struct setting_change, settings);
	DECLARE_ARRAY(struct change, changes);
	unsigned int worse;
};

/* Exits with a usage error if the command, the clock or the load differs. */
struct diff diff_results(struct saved old, struct saved new, double tolerance_percent);
void diff_free(struct diff *diff);

#endif /* DIFF_H */
