/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the counters. */
#ifndef HALFSYNC_DRIVER_STATS_H
#define HALFSYNC_DRIVER_STATS_H

#include <uapi/halfsync.h>

struct pipeline;

void stats_read(struct pipeline *p, u32 shard, struct halfsync_stats *stats);
void stats_read_totals(struct halfsync_stats *stats);
u64 stats_fold(struct pipeline *p);
void stats_read_latency(struct pipeline *p, enum halfsync_span span, struct halfsync_histogram *h);

#endif /* HALFSYNC_DRIVER_STATS_H */
