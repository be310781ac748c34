/* SPDX-License-Identifier: GPL-2.0 */
/* Which mechanism suits a load best, given the trials_of_mechanisms(). */
#ifndef RANKING_H
#define RANKING_H

#include "trial.h"

/* @metric decides among the mechanisms that keep up with the fastest, and do not stall. */
void ranking_print(const struct trial *trials, enum metric metric);
void put_ranking(json_object *to, const struct trial *trials, enum metric metric);

#endif /* RANKING_H */
