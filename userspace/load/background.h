/* SPDX-License-Identifier: GPL-2.0 */
/* Nice-0 loops, which show how much of their CPUs a load leaves to an application. */
#ifndef BACKGROUND_H
#define BACKGROUND_H

#include "cli/util.h"

/* Starts one on each CPU that has a shard of the pipeline @fd, and waits until they run. */
struct background *background_start(int fd);
unsigned int background_loops(const struct background *background);
/* The CPU time that they have had so far, all together, without interrupts. */
u64 background_kept_ns(const struct background *background);
/* Also frees it. */
void background_stop(struct background *background);

#endif /* BACKGROUND_H */
