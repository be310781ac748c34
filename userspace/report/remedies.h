/* SPDX-License-Identifier: GPL-2.0 */
/* What to try after each diagnosis: only options that can be added to the load that ran. */
#ifndef REMEDIES_H
#define REMEDIES_H

#include "load/run.h"

#define MAX_REMEDIES	5

/**
 * struct remedies - start from all zeros
 * @count: how many there are, perhaps none
 * @options: of each, such as "--depth 4096"
 * @text: all of them, with what each is for
 */
struct remedies {
	unsigned int count;
	char options[MAX_REMEDIES][64];
	char text[MAX_REMEDIES * 160];
};

void remedy_top_half(const struct result *r, struct remedies *remedies);
void remedy_overrun(const struct result *r, struct remedies *remedies);
void remedy_depth(const struct result *r, struct remedies *remedies);
void remedy_contention(const struct result *r, struct remedies *remedies);
void remedy_handoff(const struct result *r, struct remedies *remedies);
void remedy_copying(const struct result *r, struct remedies *remedies);
void remedy_switches(const struct result *r, struct remedies *remedies);

#endif /* REMEDIES_H */
