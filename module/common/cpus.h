/* SPDX-License-Identifier: GPL-2.0 */
/* Counters that each CPU keeps for itself. */
#ifndef HALFSYNC_CPUS_H
#define HALFSYNC_CPUS_H

#include <linux/cpumask.h>
#include <linux/smp.h>

/* Reads another CPU's counter. this_cpu_inc() is a single store, but not a marked one. */
#define READ_PER_CPU(counter)	data_race(READ_ONCE(counter))

#endif /* HALFSYNC_CPUS_H */
