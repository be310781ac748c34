// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>

#include "remedies.h"
#include "system/machine.h"

/* Only the module knows every rule about settings, so it is asked. */
static __printf(4, 5) void offer(const struct result *r, struct remedies *remedies,
				 const char *purpose, const char *format, ...)
{
	char *options = remedies->options[remedies->count];
	size_t used = strlen(remedies->text);
	struct load load = r->wanted;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(options, sizeof(*remedies->options), format, arguments);
	va_end(arguments);
	load_amend(&load, options);
	if (!load_is_accepted(&load))
		return;
	snprintf(remedies->text + used, sizeof(remedies->text) - used, "%s%s %s",
		 used ? "; or " : "", options, purpose);
	remedies->count++;
}

static void offer_shards(const struct result *r, struct remedies *remedies)
{
	if (r->load.config.shards < machine_cpus())
		offer(r, remedies, "to use every CPU", "--shards %u", machine_cpus());
}

static void offer_batches(const struct result *r, struct remedies *remedies)
{
	if (r->load.source == SOURCE_WRITE)
		offer(r, remedies, "to submit many events in one call", "--source batch");
}

static void offer_moderation(const struct result *r, struct remedies *remedies)
{
	const struct halfsync_config *c = &r->load.config;

	if (!c->moderation_ns)
		offer(r, remedies, "to trade that much latency for fewer wake-ups",
		      "%s--moderation 100us",
		      mechanism_facts[c->mechanism].moderates ? "" : "--mechanism halfsync ");
}

void remedy_top_half(const struct result *r, struct remedies *remedies)
{
	if (r->load.config.mechanism == HALFSYNC_MECH_INLINE)
		offer(r, remedies, "to run the handler in a thread", "--mechanism oneshot");
}

void remedy_overrun(const struct result *r, struct remedies *remedies)
{
	const struct halfsync_config *c = &r->load.config;
	u64 rate = 0.8 * r->completed_per_s;

	if (!r->load.extra.window && !r->load.replay && rate && rate < c->rate)
		offer(r, remedies, "to offer less than was served", "--rate %llu", rate);
	if (load_sleeps(&r->load) && c->max_workers < HALFSYNC_MAX_WORKERS)
		offer(r, remedies, "to let more handlers sleep at once", "%s--workers %llu",
		      mechanism_facts[c->mechanism].stock ? "--mechanism halfsync " : "",
		      smaller(8 * c->max_workers, HALFSYNC_MAX_WORKERS));
	offer_shards(r, remedies);
	if (c->depth < HALFSYNC_MAX_DEPTH && !c->latency_budget_ns)
		offer(r, remedies, "to ride out bursts", "--depth %llu",
		      smaller(larger(4 * c->depth, 2 * c->burst), HALFSYNC_MAX_DEPTH));
	if (c->policy != HALFSYNC_DROP_OLDEST)
		offer(r, remedies, "to lose the stale events instead", "--policy drop-oldest");
}

void remedy_depth(const struct result *r, struct remedies *remedies)
{
	u64 depth = r->load.config.depth;

	offer(r, remedies, "to have the depth chosen for that wait", "--latency-budget %llums",
	      result_latency(r, HALFSYNC_SPAN_QUEUE, P50) / 2 / ABI_MS);
	if (depth > 1)
		offer(r, remedies, "since a queue that stays full adds delay and no throughput",
		      "--depth %llu", larger(depth / 8, 1));
}

void remedy_contention(const struct result *r, struct remedies *remedies)
{
	offer_shards(r, remedies);
	if (r->load.threads > 1)
		offer(r, remedies, "to have fewer writers at the lock", "--threads %llu",
		      r->load.threads / 2);
	offer_batches(r, remedies);
}

void remedy_handoff(const struct result *r, struct remedies *remedies)
{
	u64 mechanism = r->load.config.mechanism;

	if (mechanism != HALFSYNC_MECH_INLINE)
		offer(r, remedies, "to hand nothing off", "--mechanism inline");
	if (mechanism_facts[mechanism].may_sleep)
		offer(r, remedies, "since work this short needs no thread", "--mechanism softirq");
	offer_moderation(r, remedies);
}

void remedy_copying(const struct result *r, struct remedies *remedies)
{
	offer(r, remedies, "to queue a reference to the data, and touch the data once", "--payload 16");
}

void remedy_switches(const struct result *r, struct remedies *remedies)
{
	offer_moderation(r, remedies);
	offer_batches(r, remedies);
}
