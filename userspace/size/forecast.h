/* SPDX-License-Identifier: GPL-2.0 */
/* What a run would give, from a simulation of the queue on the run's own events. */
#ifndef FORECAST_H
#define FORECAST_H

#include "load/run.h"

/**
 * struct forecast - the outcome, with queues that are never full
 * @result: holds only the latencies, so that a requirement can judge it
 * @events: how many there were
 * @sleeping: how many of them slept
 * @backlog: the most that waited in one shard
 * @ample_workers: enough if twice as many were set aside at once; 0 if none was
 * @elapsed_ns: until the last was done
 */
struct forecast {
	struct result result;
	u64 events;
	u64 sleeping;
	u64 backlog;
	u64 ample_workers;
	u64 elapsed_ns;
};

/* Of a settled @load that ends, with its shards and its max_workers. The caller frees it. */
struct forecast *forecast_load(const struct load *load);

#endif /* FORECAST_H */
