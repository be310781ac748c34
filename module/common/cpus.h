/* SPDX-License-Identifier: GPL-2.0 */
/* Which CPUs to use, and counters that each CPU keeps for itself. */
#ifndef HALFSYNC_CPUS_H
#define HALFSYNC_CPUS_H

#include <linux/cpumask.h>
#include <linux/sched/isolation.h>
#include <linux/smp.h>

/* The online CPUs that isolcpus= and nohz_full= have left for ordinary work. */
static inline void get_housekeeping_cpus(struct cpumask *cpus)
{
	cpumask_and(cpus, housekeeping_cpumask(HK_TYPE_DOMAIN),
		    housekeeping_cpumask(HK_TYPE_KTHREAD));
	if (!cpumask_and(cpus, cpus, cpu_online_mask))
		cpumask_copy(cpus, cpu_online_mask);
}

/* Reads another CPU's counter. this_cpu_inc() is a single store, but not a marked one. */
#define READ_PER_CPU(counter)	data_race(READ_ONCE(counter))

#endif /* HALFSYNC_CPUS_H */
