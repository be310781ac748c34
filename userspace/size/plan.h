/* SPDX-License-Identifier: GPL-2.0 */
/* The fewest shards and workers that meet a requirement, and a depth that loses nothing. */
#ifndef PLAN_H
#define PLAN_H

#include "report/requirement.h"

/* Waiting grows without bound as a pool nears full use, so leave some slack. */
#define PLAN_UTILISATION	0.8

/**
 * struct plan - the advice
 * @shards: each needs a CPU of its own
 * @workers: per shard
 * @depth: per shard
 * @rate: events per second, which a replay or a closed loop may have decided
 * @interval_ns: between a shard's completions under full load
 * @utilisation: the share of that capacity which the load takes
 * @backlog: the most events that waited in a shard, in the forecast
 * @ample_workers: as in &struct forecast
 * @figures: what the forecast gave for each of the requirement's goals
 * @obstacle: why the load cannot be served, or ""
 */
struct plan {
	u64 shards;
	u64 workers;
	u64 depth;
	u64 rate;
	u64 interval_ns;
	double utilisation;
	u64 backlog;
	u64 ample_workers;
	u64 figures[MAX_GOALS];
	char obstacle[400];
};

/* Keeps the shards of @load, if they are given. */
struct plan plan_load(const struct load *load, const struct requirement *requirement);
/* @load with the plan's settings. */
struct load plan_apply(const struct plan *plan, const struct load *load);

#endif /* PLAN_H */
