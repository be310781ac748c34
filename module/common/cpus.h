/* SPDX-License-Identifier: GPL-2.0 */
/* How shards, events and counters are spread over the CPUs. */
#ifndef HALFSYNC_CPUS_H
#define HALFSYNC_CPUS_H

#include <linux/cpumask.h>
#include <linux/smp.h>

/* Shards take the CPUs of @cpus in turn. Hotplug may shrink the mask under us. */
static inline u32 cpu_of_shard(u32 shard, const struct cpumask *cpus)
{
	u32 cpu = cpumask_nth(shard % cpumask_weight(cpus), cpus);

	return cpu < nr_cpu_ids ? cpu : cpumask_first(cpus);
}

/* A key has one shard for good. Anything else stays near its submitter. */
static inline u32 shard_of_event(bool keyed, u64 key, u32 shards)
{
	if (shards == 1)
		return 0;
	if (keyed)
		return key % shards;
	return bitmap_weight(cpumask_bits(cpu_online_mask), raw_smp_processor_id()) % shards;
}

/* Reads another CPU's counter. this_cpu_inc() is a single store, but not a marked one. */
#define READ_PER_CPU(counter)	data_race(READ_ONCE(counter))

#endif /* HALFSYNC_CPUS_H */
