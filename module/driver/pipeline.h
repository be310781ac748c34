/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A pipeline wires a simulated device, a mechanism and the handler together.
 *
 *   config.c    settings: defaults and the validator
 *   params.c    settings from insmod
 *   pipeline.c  creation, draining and destruction
 *   handler.c   what happens to an event in the end
 *   submit.c    events from userspace
 *   records.c   completion records for userspace
 *   rings.c     the memory that userspace maps
 *   stats.c     reading the counters
 *   chardev.c   /dev/halfsync
 *   debugfs.c   the text files
 */
#ifndef HALFSYNC_PIPELINE_H
#define HALFSYNC_PIPELINE_H

#include <linux/mutex.h>

#include "common/waker.h"
#include "mechanisms/mechanism.h"

struct iov_iter;
struct vm_area_struct;

#define WHY_SIZE	sizeof_field(struct halfsync_create, error)

/* How events have ended. Per CPU. */
struct tally {
	u64 completed;
	u64 rejected;
	u64 evicted;
	u64 expired;
	u64 cancelled;
};

/**
 * struct lane - the driver's side of one shard
 * @pipeline: constant
 * @line: constant
 * @tally: constant
 * @has_work: the handler has more to do than count; constant
 * @may_hog: one thread, which may be real-time, runs every event; constant
 * @hog_check: when to look next at whether it has slept. Private to that thread.
 * @hog_sleeps: how often it had by the last look. Private to that thread.
 * @timed_below: events whose hash is at most this are timed. Written under
 *	the records' lock.
 * @completed_by: completions of each tenant, if there are several
 * @writers: those who wait for a descriptor
 * @sleepers: handlers, so that their sleeps can be cut short
 * @latency_lock: guards writes to @latency; readers take what they find
 * @latency: one histogram for each span, without its count; empty while min > max
 */
struct lane {
	struct pipeline *pipeline;
	struct sim_line *line;
	struct tally __percpu *tally;
	bool has_work;
	bool may_hog;
	unsigned long hog_check;
	unsigned long hog_sleeps;
	u32 timed_below;
	atomic64_t completed_by[HALFSYNC_MAX_TENANTS];
	struct waker writers;
	struct wait_queue_head sleepers;
	raw_spinlock_t latency_lock;
	struct halfsync_histogram latency[HALFSYNC_SPANS];
};

/* Just short of wrapping, so that every run shows whether a consumer copes. */
#define RINGS_FIRST_INDEX	(U32_MAX - 99)

/**
 * struct rings - memory for the records, and for submissions if it can be mapped
 * @shared: its start, or NULL. Userspace may write any of it at any time.
 * @size: its bytes
 * @entries: in each ring
 * @cq: the records
 * @sq: the submissions, or NULL
 * @sq_entry_size: bytes from one to the next
 * @sq_mutex: guards @sq_head
 * @sq_head: the true head of @sq
 */
struct rings {
	struct halfsync_rings *shared;
	size_t size;
	u32 entries;
	struct halfsync_record *cq;
	void *sq;
	u32 sq_entry_size;
	struct mutex sq_mutex;
	u32 sq_head;
};

/**
 * struct records - the producer's side of the completion ring
 * @lossless: never overwrite an unread record; constant
 * @lock: guards the rest, with interrupts off
 * @readers: there are no records without one; also read locklessly
 * @asked: somebody has looked for records since the last wake-up. Every waiter
 *	looks again once woken, so one wake-up serves a whole batch.
 * @tail: the true tail, which does not wrap
 * @held: ended events whose records did not fit, oldest first
 */
struct records {
	bool lossless;
	raw_spinlock_t lock;
	u32 readers;
	bool asked;
	u64 tail;
	struct list_head held;
};

/* One file's place in the records, under its mutex. */
struct reader {
	struct mutex mutex;
	u64 next;
	u64 missed;
};

/* A directory, and the device that owns its files' data. Either may have failed. */
struct debugfs_dir {
	struct dentry *dentry;
	struct platform_device *device;
};

struct pipeline {
	/* Constant. */
	u32 id;
	char name[HALFSYNC_NAME_SIZE];
	struct halfsync_config config;
	struct cpumask cpus;
	u64 bytes;			/* taken from the module's budget */
	u64 work_loops;
	struct sim_device sim;
	struct mech mech;
	struct lane *lanes;
	struct debugfs_dir debugfs;

	struct list_head link;		/* under pipelines_mutex */
	u64 started_ns;			/* set once, under pipelines_mutex */
	bool shut_down;			/* set once, after the lines are closed */
	bool cancelled;			/* set once, before the sleepers are woken */
	struct mutex flush_mutex;
	u32 colour;			/* of new events; under flush_mutex */
	struct waker changed;		/* records, room, or fewer events in flight */
	struct rings rings;
	struct records records;
};

#define for_each_lane(lane, p) \
	for (struct lane *lane = (p)->lanes; lane < (p)->lanes + (p)->config.shards; lane++)

static inline struct mech_lane *mech_lane_of(const struct lane *lane)
{
	return lane->pipeline->mech.lanes[lane->line->index];
}

/* config.c */
struct abi_field;
void config_explain(const struct abi_field *field, const char *name, u64 unit, char *why);
int config_resolve(struct halfsync_create *request, struct cpumask *cpus);

/* params.c */
struct halfsync_create *params_request(void);

/* pipeline.c. The list is in order of id. */
extern struct mutex pipelines_mutex;
extern struct list_head pipelines;
struct pipeline *pipeline_create(struct halfsync_create *request, bool is_default);
int pipeline_start(struct pipeline *p);
void pipeline_hurry_lane(struct lane *lane);
void pipeline_hurry(struct pipeline *p);
int pipeline_flush(struct pipeline *p);
bool pipeline_has_ended(struct pipeline *p);
int pipeline_shutdown(struct pipeline *p);
void pipeline_destroy(struct pipeline *p);
void pipelines_pause(bool pause);

/* handler.c */
extern const struct mech_handler event_handler;
u64 handler_loops_for(u64 work_ns);
void handler_set_timing(struct pipeline *p, bool every_event);

/* submit.c */
#define SUBMIT_NOWAIT	BIT(0)
#define SUBMIT_BATCH	BIT(1)	/* the caller ends with submit_ring_bells() */
struct payload {
	struct iov_iter *user;
	const void *mapped;	/* if @user is NULL */
};

int submit_event(struct pipeline *p, const struct halfsync_event *event, struct payload payload,
		 u32 flags);
bool submit_would_wait(struct pipeline *p);
void submit_ring_bells(struct pipeline *p);
int submit_breathe(void);
int submit_array(struct pipeline *p, struct halfsync_submit *batch, u32 flags, u32 *accepted);

/* records.c */
void records_init(struct pipeline *p, bool lossless);
void records_attach(struct pipeline *p, struct reader *reader);
void records_detach(struct pipeline *p);
void records_put(struct pipeline *p, struct sim_event *event, int status, u64 done_ns);
bool records_available(struct pipeline *p, struct reader *reader);
void records_refill(struct pipeline *p);
ssize_t records_read(struct pipeline *p, struct reader *reader, struct iov_iter *to, bool nowait);

/* rings.c */
size_t rings_plan(struct rings *rings, const struct halfsync_config *config, u32 entries,
		  bool mapped);
int rings_alloc(struct rings *rings);
int rings_mmap(struct rings *rings, struct vm_area_struct *vma);
int rings_submit(struct pipeline *p, u32 flags, u32 *accepted);

/* stats.c */
void stats_read(struct pipeline *p, u32 shard, struct halfsync_stats *stats);
void stats_read_totals(struct halfsync_stats *stats);
u64 stats_fold(struct pipeline *p);
void stats_read_latency(struct pipeline *p, enum halfsync_span span, struct halfsync_histogram *h);

/* chardev.c */
int chardev_register(struct pipeline *default_pipeline);
void chardev_unregister(void);

/* debugfs.c */
void debugfs_add_root(void);
void debugfs_remove_root(void);
void debugfs_add_pipeline(struct pipeline *p);
void debugfs_remove_pipeline(struct pipeline *p);

#endif /* HALFSYNC_PIPELINE_H */
