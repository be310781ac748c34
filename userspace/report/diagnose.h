/* SPDX-License-Identifier: GPL-2.0 */
/* What the counters of a run say is wrong, if anything. */
#ifndef DIAGNOSE_H
#define DIAGNOSE_H

#include "load/run.h"

#define MAX_DIAGNOSES	6

struct diagnosis {
	const char *name;
	const char *title;
	const char *advice;
	char evidence[200];
};

unsigned int diagnose(const struct result *result, struct diagnosis found[MAX_DIAGNOSES]);

#endif /* DIAGNOSE_H */
