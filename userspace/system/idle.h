/* SPDX-License-Identifier: GPL-2.0 */
/* Waking a CPU from a deep idle state can take longer than all that a run measures. */
#ifndef IDLE_H
#define IDLE_H

#include "cli/util.h"

/* Makes idle_hold() do nothing. Call it before that. */
void idle_allow_deep(void);
/* Keeps every CPU out of deep idle until the tool exits, as cyclictest does. False if not. */
bool idle_hold(void);
/* Calls that, and prints what came of it. */
void idle_print(void);

#endif /* IDLE_H */
