// SPDX-License-Identifier: GPL-2.0
/* Reading the counters. No reading stops the pipeline, so a live one is approximate. */
#include <linux/sched.h>

#include "common/abi_tables.h"
#include "common/compat.h"
#include "common/cpus.h"
#include "common/meter.h"
#include "mechanisms/attach.h"
#include "pipeline.h"
#include "stats.h"

/* Under pipelines_mutex. */
static struct halfsync_counters ended_pipelines;
static struct halfsync_stats scratch;

/* Time that the online CPUs have spent on anything at all, interrupts included, or 0. */
static u64 busy_ns(void)
{
	u64 busy_us = 0;
	int cpu;

	for_each_online_cpu(cpu) {
		u64 idle_us = exact_idle_us(cpu);

		if (idle_us == U64_MAX)
			return 0;
		busy_us += ktime_to_us(ktime_get()) - idle_us;
	}
	return busy_us * NSEC_PER_USEC;
}

static void add_shard(struct pipeline_shard *shard, struct halfsync_stats *stats)
{
	struct halfsync_counters *counters = &stats->counters;
	int cpu;

	/* First, so that if it finds nothing in flight, the tallies are final. */
	sim_add_stats(shard->line, stats);
	mech_add_stats(mech_shard_of(shard), stats);
	for_each_possible_cpu(cpu) {
		const struct tally *tally = per_cpu_ptr(shard->tally, cpu);

		counters->completed += READ_PER_CPU(tally->completed);
		counters->rejected += READ_PER_CPU(tally->rejected);
		counters->evicted += READ_PER_CPU(tally->evicted);
		counters->expired += READ_PER_CPU(tally->expired);
		counters->cancelled += READ_PER_CPU(tally->cancelled);
	}
	for (u32 tenant = 0; tenant < shard->pipeline->config.tenants; tenant++)
		stats->tenants[tenant].completed += atomic64_read(&shard->completed_by[tenant]);
}

static void begin_reading(struct halfsync_stats *stats, u32 id, u32 index)
{
	memset(stats, 0, sizeof(*stats));
	stats->id = id;
	stats->shard = index;
	stats->busy_ns = busy_ns();
	stats->now_ns = ktime_get_ns();
}

/* @index is one of @p's, or HALFSYNC_ALL_SHARDS. */
void stats_read(struct pipeline *p, u32 index, struct halfsync_stats *stats)
{
	begin_reading(stats, p->id, index);
	memcpy(stats->name, p->name, sizeof(stats->name));
	stats->started_ns = READ_ONCE(p->started_ns);
	stats->map_size = p->records.rings.sq_entry_size ? p->records.rings.size : 0;
	stats->cpu_ns = p->meter ? meter_read_ns() ?: 1 : 0;
	stats->config = p->config;
	if (index != HALFSYNC_ALL_SHARDS)
		return add_shard(&p->shards[index], stats);
	for_each_shard(shard, p) {
		add_shard(shard, stats);
		cond_resched();
	}
}

static void add_pipeline(struct halfsync_counters *sum, struct pipeline *p)
{
	u64 queued_max, top_half_max_ns;

	lockdep_assert_held(&pipelines_mutex);
	stats_read(p, HALFSYNC_ALL_SHARDS, &scratch);
	queued_max = max(sum->queued_max, scratch.counters.queued_max);
	top_half_max_ns = max(sum->top_half_max_ns, scratch.counters.top_half_max_ns);
	for (const struct abi_field *field = counter_fields; field->name; field++)
		*abi_at(sum, field) += *abi_at(&scratch.counters, field);
	sum->queued_max = queued_max;
	sum->top_half_max_ns = top_half_max_ns;
}

void stats_read_totals(struct halfsync_stats *stats)
{
	struct pipeline *p;

	begin_reading(stats, HALFSYNC_ID_TOTAL, HALFSYNC_ALL_SHARDS);
	mutex_lock(&pipelines_mutex);
	stats->counters = ended_pipelines;
	list_for_each_entry(p, &pipelines, link)
		add_pipeline(&stats->counters, p);
	mutex_unlock(&pipelines_mutex);
}

/* Keeps the counts of a drained pipeline that is leaving the list. Returns "cancelled". */
u64 stats_fold(struct pipeline *p)
{
	add_pipeline(&ended_pipelines, p);
	ended_pipelines.queued = 0;
	ended_pipelines.workers = 0;
	return scratch.counters.cancelled;
}

void stats_read_latency(struct pipeline *p, enum halfsync_span span, struct halfsync_histogram *sum)
{
	memset(sum, 0, sizeof(*sum));
	for_each_shard(shard, p) {
		histogram_add(sum, &shard->latency[span]);
		cond_resched();
	}
}
