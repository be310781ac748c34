/* SPDX-License-Identifier: GPL-2.0 */
/* The header of a CSV: which line it is, and which column holds what. */
#ifndef HEADER_H
#define HEADER_H

#include "input.h"

enum column { COLUMN_TIME, COLUMN_WORK, COLUMN_SLEEP, COLUMN_KEY, COLUMNS };

extern const char *const column_names[];

/**
 * struct header - what the header says
 * @line: its number
 * @delimiter: between the fields of a row
 * @fields: how many it has
 * @field: of each column, from 1; 0 if there is no such column
 * @bare_ns: what a number without a unit counts in, in each column
 */
struct header {
	size_t line;
	char delimiter;
	size_t fields;
	size_t field[COLUMNS];
	u64 bare_ns[COLUMNS];
};

/* Finds it below any title, or refuses the file. */
struct header header_find(struct input *input);

#endif /* HEADER_H */
