/* SPDX-License-Identifier: GPL-2.0 */
/* A pipeline wires a simulated device, a mechanism and the handler together. */
#ifndef HALFSYNC_PIPELINE_H
#define HALFSYNC_PIPELINE_H

#include <linux/mutex.h>

#include "common/waker.h"
#include "history.h"
#include "mechanisms/mechanism.h"
#include "records.h"

/* A directory in debugfs, and the device that owns its files' data. Either may have failed. */
struct debugfs_dir {
	struct dentry *dentry;
	struct platform_device *device;
};

/* How events have ended. Per CPU. */
struct tally {
	u64 completed;
	u64 rejected;
	u64 evicted;
	u64 expired;
	u64 cancelled;
};

/**
 * struct pipeline_shard - the driver's side of one shard
 * @pipeline: constant
 * @line: constant
 * @tally: constant
 * @has_work: the handler has more to do than count; constant
 * @completed_by: completions of each tenant, if there are several
 * @writers: those who wait for a descriptor
 * @sleepers: handlers, so that their sleeps can be cut short
 * @latency_lock: guards writes to @latency; readers take what they find
 * @latency: one histogram for each span, without its count; empty while min > max
 */
struct pipeline_shard {
	struct pipeline *pipeline;
	struct sim_line *line;
	struct tally __percpu *tally;
	bool has_work;
	atomic64_t completed_by[HALFSYNC_MAX_TENANTS];
	struct waker writers;
	struct wait_queue_head sleepers;
	raw_spinlock_t latency_lock;
	struct halfsync_histogram latency[HALFSYNC_SPANS];
};

struct pipeline {
	/* Constant. */
	u32 id;
	char name[HALFSYNC_NAME_SIZE];
	struct halfsync_config config;
	struct cpumask cpus;
	u64 bytes;			/* taken from the module's budget */
	u64 burn_speed;			/* see handler_burn_speed() */
	u32 timed_below;		/* see is_timed() */
	struct schedule schedule;
	struct sim_device sim;
	struct mech mech;
	struct pipeline_shard *shards;
	struct meter_user *meter;	/* or NULL */
	struct debugfs_dir debugfs;

	struct list_head link;		/* under pipelines_mutex */
	u64 started_ns;			/* set once, under pipelines_mutex */
	bool shut_down;			/* set once, after the lines are closed */
	bool cancelled;			/* set once, before the sleepers are woken */
	struct mutex flush_mutex;
	u32 epoch;			/* of new events; under flush_mutex */
	struct waker changed;		/* records, room, or fewer events in flight */
	struct records records;
	struct worst worst;
	struct history history;		/* only if worst.count is set */
};

#define for_each_shard(shard, p) \
	for (struct pipeline_shard *shard = (p)->shards; \
	     shard < (p)->shards + (p)->config.shards; shard++)

static inline struct mech_shard *mech_shard_of(const struct pipeline_shard *shard)
{
	return shard->pipeline->mech.shards[shard->line->index];
}

/* The list is in order of id. */
extern struct mutex pipelines_mutex;
extern struct list_head pipelines;
int pipeline_start(struct pipeline *p);
void pipeline_fetch_written(struct pipeline *p);
int pipeline_flush(struct pipeline *p);
bool pipeline_has_ended(struct pipeline *p);
int pipeline_shutdown(struct pipeline *p);
void pipeline_drain_or_cancel(struct pipeline *p);
void pipelines_pause(bool pause);

#endif /* HALFSYNC_PIPELINE_H */
