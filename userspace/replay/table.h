/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of a CSV. */
#ifndef TABLE_H
#define TABLE_H

#include "input.h"

#define BARE_TIMES \
	"A time is in seconds unless it or its column has a unit, as in 5us or work_us"

/* Adds an event for each row. There is at least one. */
void table_read(struct input *input);

#endif /* TABLE_H */
