/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* The constants that the queue's API and the ABI of /dev/halfsync share. */
#ifndef _UAPI_HALFSYNC_QUEUE_H
#define _UAPI_HALFSYNC_QUEUE_H

#define HALFSYNC_MAX_DEPTH	65536
#define HALFSYNC_MAX_WORKERS	256
#define HALFSYNC_MAX_SHARDS	1024
#define HALFSYNC_MAX_TENANTS	16
#define HALFSYNC_NAME_SIZE	16

/* Flags of an item or an event. */
#define HALFSYNC_KEYED		(1 << 0)
#define HALFSYNC_URGENT		(1 << 1)

/**
 * enum halfsync_policy - what a full queue does
 * @HALFSYNC_BACKPRESSURE: mask the source; writers wait
 * @HALFSYNC_REJECT: refuse the newest event
 * @HALFSYNC_DROP_OLDEST: evict the oldest waiting event
 * @HALFSYNC_SAMPLE: above the high watermark, refuse all but one in N
 * @HALFSYNC_CALLER_RUNS: as backpressure, but a blocking submitter runs its
 *	event itself
 */
enum halfsync_policy {
	HALFSYNC_BACKPRESSURE,
	HALFSYNC_REJECT,
	HALFSYNC_DROP_OLDEST,
	HALFSYNC_SAMPLE,
	HALFSYNC_CALLER_RUNS,
};

#define HALFSYNC_POLICY_NAMES \
	[HALFSYNC_BACKPRESSURE] = "backpressure", [HALFSYNC_REJECT] = "reject", \
	[HALFSYNC_DROP_OLDEST] = "drop-oldest", [HALFSYNC_SAMPLE] = "sample", \
	[HALFSYNC_CALLER_RUNS] = "caller-runs"

/**
 * enum halfsync_sched - how workers are scheduled
 * @HALFSYNC_SCHED_ADAPTIVE: SCHED_FIFO, but SCHED_OTHER from when they fall behind
 *	until they have caught up
 * @HALFSYNC_SCHED_OTHER: always SCHED_OTHER
 * @HALFSYNC_SCHED_FIFO: SCHED_FIFO, until they have hogged the CPU for half a second
 * @HALFSYNC_SCHED_RR: SCHED_RR, likewise
 */
enum halfsync_sched {
	HALFSYNC_SCHED_ADAPTIVE,
	HALFSYNC_SCHED_OTHER,
	HALFSYNC_SCHED_FIFO,
	HALFSYNC_SCHED_RR,
};

#define HALFSYNC_SCHED_NAMES \
	[HALFSYNC_SCHED_ADAPTIVE] = "adaptive", [HALFSYNC_SCHED_OTHER] = "other", \
	[HALFSYNC_SCHED_FIFO] = "fifo", [HALFSYNC_SCHED_RR] = "rr"

#endif /* _UAPI_HALFSYNC_QUEUE_H */
