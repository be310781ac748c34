/* SPDX-License-Identifier: GPL-2.0 */
/* How a run stands against a requirement, as text and as JSON. */
#ifndef JUDGEMENT_H
#define JUDGEMENT_H

#include "document.h"
#include "requirement.h"

struct sentence {
	char s[256];
};

/* The first thing that missed and by how much, or "" if the requirement is met. */
struct sentence first_miss(const struct requirement *requirement, const struct result *result);
/* A line for each goal and for loss, and after a miss what is known of the worst event. */
void report_judgement(const struct requirement *requirement, const struct result *result);
/* Adds "requirement", if one is stated. */
void put_judgement(json_object *to, const struct requirement *requirement,
		   const struct result *result);

#endif /* JUDGEMENT_H */
