/* SPDX-License-Identifier: GPL-2.0 */
/* Which of some trials suits a load best. */
#ifndef RANKING_H
#define RANKING_H

#include "trial.h"

/**
 * struct ranking - the outcome of rank()
 * @winner: NULL if no trial is eligible
 * @second: the best with another mechanism, or NULL
 * @metric: what separates those two
 */
struct ranking {
	const struct trial *winner;
	const struct trial *second;
	enum metric metric;
};

/*
 * @metric decides among the trials that met their requirement or, if they have none, among
 * those that lose nothing, keep up and do not stall. @sleepable leaves out the atomic ones.
 */
struct ranking rank(const struct trial *trials, unsigned int count, enum metric metric,
		    bool sleepable);

/* The winner's advantage, the larger spread of the two, and whether that is the greater. */
double ranking_margin(const struct ranking *r);
double ranking_spread(const struct ranking *r);
bool ranking_too_close(const struct ranking *r);

#endif /* RANKING_H */
