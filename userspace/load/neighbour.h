/* SPDX-License-Identifier: GPL-2.0 */
/* A nice-0 counting loop, which shows how much of a CPU a load leaves to others. */
#ifndef NEIGHBOUR_H
#define NEIGHBOUR_H

#include "cli/util.h"

/* Returns once the loop has measured its speed with the CPU to itself. */
struct neighbour *neighbour_start(unsigned int cpu);
/* Frees it, and returns the percentage of that speed that it kept between two times. */
double neighbour_finish(struct neighbour *n, u64 from_ns, u64 to_ns);

#endif /* NEIGHBOUR_H */
