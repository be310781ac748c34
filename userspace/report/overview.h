/* SPDX-License-Identifier: GPL-2.0 */
/* The page that "top" shows: what every pipeline and driver's queue did between two readings. */
#ifndef OVERVIEW_H
#define OVERVIEW_H

#include "cli/util.h"

/* @fd is the device, or -1 if there is none. */
struct snapshot *snapshot_take(int fd);
void snapshot_free(struct snapshot *snapshot);
void overview_write(FILE *page, int columns, int fd, const struct snapshot *before,
		    const struct snapshot *now);

#endif /* OVERVIEW_H */
