/* SPDX-License-Identifier: GPL-2.0 */
/* The page that "top" shows: what every pipeline did between two readings. */
#ifndef OVERVIEW_H
#define OVERVIEW_H

#include "cli/util.h"

/* The caller frees it. */
struct snapshot *snapshot_take(int fd);
void overview_write(FILE *page, int columns, int fd, const struct snapshot *before,
		    const struct snapshot *now);

#endif /* OVERVIEW_H */
