/* SPDX-License-Identifier: GPL-2.0 */
/* What the counters of a run say is wrong, if anything. */
#ifndef DIAGNOSE_H
#define DIAGNOSE_H

#include "remedies.h"

#define MAX_DIAGNOSES	8

struct diagnosis {
	const char *name;
	const char *title;
	char evidence[200];
	struct remedies remedies;
};

unsigned int diagnose(const struct result *result, struct diagnosis found[MAX_DIAGNOSES]);

#endif /* DIAGNOSE_H */
