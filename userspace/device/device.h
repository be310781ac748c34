/* SPDX-License-Identifier: GPL-2.0 */
/* The calls of /dev/halfsync. Failures that no caller could handle end the program. */
#ifndef DEVICE_H
#define DEVICE_H

#include <fcntl.h>

#include "cli/util.h"

/* O_WRONLY for control: a reader makes the default pipeline keep records. */
int device_open(int flags);
/* Returns the pipeline's descriptor, or -errno with the reason in @request. */
int device_create(struct halfsync_create *request);
void device_start(int fd);
void device_drain(int fd);

/* Reads the first pipeline from @id on. False if there is none. */
bool device_stats(int fd, u32 id, struct halfsync_stats *stats);
/* Reads one shard of the pipeline in @whole. False if that has ended. */
bool device_shard(int fd, const struct halfsync_stats *whole, u32 shard,
		  struct halfsync_stats *stats);
bool device_latency(int fd, u32 id, struct halfsync_histogram spans[HALFSYNC_SPANS]);

/* Some events, and what the CPUs did around them, in the order in which that ended. */
struct history {
	DECLARE_ARRAY(struct halfsync_late_event, events);
	DECLARE_ARRAY(struct halfsync_interval, intervals);
};

/* The worst events of a drained pipeline that has kept them: the worst first, for each span. */
struct history device_worst(int fd);
void history_sort_events(struct history *history);
void history_free(struct history *history);

/* Returns how many were accepted, and in @error why the next was not, or 0. */
unsigned int device_submit(int fd, struct halfsync_submit *batch, int *error);
/* Returns how many records it read: 0 at the end, or after a signal. */
size_t device_read(int fd, struct halfsync_record *records, size_t room);

static inline const char *record_status(const struct halfsync_record *record)
{
	return !record->status ? "completed" : record->status == ENOBUFS ? "evicted" :
	       record->status == ETIMEDOUT ? "expired" : "cancelled";
}

static inline u64 counters_lost(const struct halfsync_counters *c)
{
	return c->overrun + c->rejected + c->evicted + c->expired + c->cancelled;
}

#define P50	500000
#define P99	990000
#define P100	1000000

static inline u64 latency_at(const struct halfsync_histogram *h, u64 ppm)
{
	return h->count ? histogram_quantile(h, ppm) : 0;
}

#define for_each_pipeline(fd, stats) \
	for (u32 next_id = 0; device_stats(fd, next_id, stats); next_id = (stats)->id + 1)

#endif /* DEVICE_H */
