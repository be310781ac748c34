/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The ABI of /dev/halfsync. docs/device.md describes the calls.
 *
 * No structure has implicit padding, so 32-bit callers see the same layout.
 * Reserved fields and unknown flags must be zero. Times are nanoseconds, and
 * points in time are on CLOCK_MONOTONIC.
 */
#ifndef _UAPI_HALFSYNC_H
#define _UAPI_HALFSYNC_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include "halfsync_queue.h"

#define HALFSYNC_MAX_PAYLOAD	4096
#define HALFSYNC_MAX_STAGES	8
#define HALFSYNC_MAX_CHILDREN	64
#define HALFSYNC_MAX_CPUS	1024
#define HALFSYNC_MAX_PIPELINES	256
#define HALFSYNC_MAX_SHARES	8
#define HALFSYNC_MAX_WINDOW	4096
#define HALFSYNC_MAX_REPLAY	10000000
#define HALFSYNC_MAX_WORST	100

enum halfsync_mechanism {
	HALFSYNC_MECH_HALFSYNC,
	HALFSYNC_MECH_LEADER_FOLLOWERS,
	HALFSYNC_MECH_WORKQUEUE,
	HALFSYNC_MECH_WORKQUEUE_UNBOUND,
	HALFSYNC_MECH_WORKQUEUE_FIFO,
	HALFSYNC_MECH_KTHREAD_WORKER,
	HALFSYNC_MECH_THREADED,
	HALFSYNC_MECH_ONESHOT,
	HALFSYNC_MECH_SOFTIRQ,
	HALFSYNC_MECH_INLINE,
	HALFSYNC_MECH_NAPI,
	HALFSYNC_MECH_ONESHOT_SPLIT,
	HALFSYNC_MECHANISMS
};

/**
 * enum halfsync_arrival - when generated events are due
 * @HALFSYNC_PERIODIC: evenly spaced
 * @HALFSYNC_BURST: in evenly spaced bursts
 * @HALFSYNC_POISSON: singly or in bursts, at random times
 * @HALFSYNC_CLOSED: each event that ends brings the next; see &struct halfsync_load
 * @HALFSYNC_REPLAY: at the times that &struct halfsync_load lists
 */
enum halfsync_arrival {
	HALFSYNC_PERIODIC,
	HALFSYNC_BURST,
	HALFSYNC_POISSON,
	HALFSYNC_CLOSED,
	HALFSYNC_REPLAY,
};

/**
 * enum halfsync_child_mode - how a parent event waits for its children
 * @HALFSYNC_CHILD_CONTINUE: it returns its worker and is resumed later
 * @HALFSYNC_CHILD_POOL: it blocks, and the children have a pool of their own
 * @HALFSYNC_CHILD_BLOCK: it blocks, and the children queue behind it. This can
 *	deadlock, so it gives up after a second and counts as expired.
 */
enum halfsync_child_mode {
	HALFSYNC_CHILD_CONTINUE,
	HALFSYNC_CHILD_POOL,
	HALFSYNC_CHILD_BLOCK,
};

/* Asks for a setting's default. Bytes of 0xff select every default at once. */
#define HALFSYNC_DEFAULT	(~0ULL)

/**
 * struct halfsync_config - the settings of a pipeline
 * @mechanism: &enum halfsync_mechanism
 * @policy: &enum halfsync_policy
 * @shards: interrupt lines, each with its queue and workers
 * @depth: waiting events per shard, and the size of each device FIFO
 * @high_watermark: where masking or sampling starts
 * @low_watermark: where masking ends
 * @sample_every: the N of %HALFSYNC_SAMPLE
 * @min_workers: threads per shard when idle
 * @max_workers: threads per shard at most
 * @sched: &enum halfsync_sched
 * @priority: the workers' real-time priority
 * @moderation_ns: longest that interrupts are held back at high rates
 * @poll_ns: how long a worker spins for more work before it sleeps
 * @deadline_ns: shed events this long overdue
 * @latency_budget_ns: reduce @depth until no event waits longer than this
 * @tenants: sharers of each shard's depth and service
 * @stages: queues in a chain
 * @work_stage: the one stage, from 1, that works and sleeps; 0 is all
 * @children: items that each event spawns
 * @child_mode: &enum halfsync_child_mode
 * @rate: generated events per second, over all shards; 0 turns the generator off
 * @arrival: &enum halfsync_arrival
 * @burst: events per burst
 * @seed: seed of all that is random
 * @count: stop generating after this many events
 * @duration_ns: stop generating after this long
 * @payload: bytes in a generated event; byte i is the low byte of seq + i
 * @keys: generated events cycle through this many keys
 * @hog: tenant 0 generates this many events for each of another tenant's
 * @urgent_every: one generated event in this many is urgent
 * @first_seq: the first sequence number of each shard
 * @max_write: bytes in a written event at most
 * @work_ns: CPU time that the handler burns
 * @sleep_ns: time that the handler sleeps
 * @sleep_every: one event in this many sleeps
 * @time_every: one event in this many enters the latency histograms
 * @warmup_ns: events due this soon after the start stay out of the histograms
 * @ring_entries: entries in the submission and completion rings
 */
struct halfsync_config {
	__aligned_u64 mechanism;
	__aligned_u64 policy;
	__aligned_u64 shards;
	__aligned_u64 depth;
	__aligned_u64 high_watermark;
	__aligned_u64 low_watermark;
	__aligned_u64 sample_every;
	__aligned_u64 min_workers;
	__aligned_u64 max_workers;
	__aligned_u64 sched;
	__aligned_u64 priority;
	__aligned_u64 moderation_ns;
	__aligned_u64 poll_ns;
	__aligned_u64 deadline_ns;
	__aligned_u64 latency_budget_ns;
	__aligned_u64 tenants;
	__aligned_u64 stages;
	__aligned_u64 work_stage;
	__aligned_u64 children;
	__aligned_u64 child_mode;
	__aligned_u64 rate;
	__aligned_u64 arrival;
	__aligned_u64 burst;
	__aligned_u64 seed;
	__aligned_u64 count;
	__aligned_u64 duration_ns;
	__aligned_u64 payload;
	__aligned_u64 keys;
	__aligned_u64 hog;
	__aligned_u64 urgent_every;
	__aligned_u64 first_seq;
	__aligned_u64 max_write;
	__aligned_u64 work_ns;
	__aligned_u64 sleep_ns;
	__aligned_u64 sleep_every;
	__aligned_u64 time_every;
	__aligned_u64 warmup_ns;
	__aligned_u64 ring_entries;
};

/* The time is the mean of an exponential distribution. */
#define HALFSYNC_EXPONENTIAL	(1 << 0)

/**
 * struct halfsync_share - events that take another time than the usual one
 * @ns: their time
 * @ppm: how many in a million they are
 * @flags: %HALFSYNC_EXPONENTIAL
 */
struct halfsync_share {
	__aligned_u64 ns;
	__u32 ppm;
	__u32 flags;
};

/**
 * struct halfsync_mix - how the handler's work, or its sleep, varies
 * @flags: %HALFSYNC_EXPONENTIAL, for the usual time, which is work_ns or sleep_ns
 * @count: shares in use
 * @shares: the exceptions, a million ppm at most together; zero from @count on
 */
struct halfsync_mix {
	__u32 flags;
	__u32 count;
	struct halfsync_share shares[HALFSYNC_MAX_SHARES];
};

/**
 * struct halfsync_replay_event - an event to replay
 * @time_ns: when it is due, from the start
 * @work_ns: with %HALFSYNC_LOAD_REPLAY_WORK
 * @sleep_ns: with %HALFSYNC_LOAD_REPLAY_SLEEP
 * @key: with %HALFSYNC_LOAD_REPLAY_KEYS; below keys, and key % shards is @shard
 * @shard: below shards, and below keys if there are any
 */
struct halfsync_replay_event {
	__aligned_u64 time_ns;
	__u32 work_ns;
	__u32 sleep_ns;
	__u32 key;
	__u32 shard;
};

/* These fields of the replayed events take the place of the settings. */
#define HALFSYNC_LOAD_REPLAY_WORK	(1 << 0)
#define HALFSYNC_LOAD_REPLAY_SLEEP	(1 << 1)
#define HALFSYNC_LOAD_REPLAY_KEYS	(1 << 2)
/* The payload of every written event follows a &struct halfsync_stamp. */
#define HALFSYNC_LOAD_STAMPED		(1 << 3)

/**
 * struct halfsync_load - more about a load than &struct halfsync_config says
 * @work: how work_ns varies
 * @sleep: how sleep_ns varies
 * @window: with %HALFSYNC_CLOSED, requests in flight over all shards
 * @response_ns: with %HALFSYNC_CLOSED, from an event's end to its request's next
 * @replay: with %HALFSYNC_REPLAY, address of an array of
 *	&struct halfsync_replay_event, sorted by shard and then by time
 * @replay_count: its length
 * @flags: HALFSYNC_LOAD_*
 * @delay_ns: the load starts this long after %HALFSYNC_IOC_START; a second at most
 * @reserved: zero
 *
 * All zero says nothing more.
 */
struct halfsync_load {
	struct halfsync_mix work;
	struct halfsync_mix sleep;
	__aligned_u64 window;
	__aligned_u64 response_ns;
	__aligned_u64 replay;
	__u32 replay_count;
	__u32 flags;
	__aligned_u64 delay_ns;
	__u32 reserved[50];
};

/**
 * struct halfsync_stamp - which of the load's events a writer is offering
 * @due_ns: when it was due. Zero, or a time still to come, means now.
 * @id: n * %HALFSYNC_MAX_SHARDS + shard gives it the work and the sleep of the
 *	generator's nth event, from 0, on that shard
 */
struct halfsync_stamp {
	__aligned_u64 due_ns;
	__aligned_u64 id;
};

/* Keep a record of every accepted event until it is read. */
#define HALFSYNC_CREATE_RECORDS	(1 << 0)
/* Also offer the submission and completion rings to mmap(). */
#define HALFSYNC_CREATE_RINGS	(1 << 1)
/* Let a shard that cannot keep up use idle CPUs among those allowed. */
#define HALFSYNC_CREATE_SPREAD	(1 << 2)
/* Measure the CPU time that the load takes, for cpu_ns in &struct halfsync_stats. */
#define HALFSYNC_CREATE_METER	(1 << 3)

/**
 * struct halfsync_create - request for a private pipeline
 * @config: its settings; on success, with the defaults filled in
 * @cpus: bitmap of CPUs that the shards take in turn, or all zero
 * @flags: HALFSYNC_CREATE_*
 * @worst: keep this many of the worst events, for %HALFSYNC_IOC_WORST
 * @worst_spans: with @worst, bit n asks for those of &enum halfsync_span n
 * @reserved: zero
 * @load: address of a &struct halfsync_load, or zero
 * @error: on failure, the reason in words
 */
struct halfsync_create {
	struct halfsync_config config;
	__aligned_u64 cpus[HALFSYNC_MAX_CPUS / 64];
	__u32 flags;
	__u32 worst;
	__u32 worst_spans;
	__u32 reserved[27];
	__aligned_u64 load;
	char error[160];
};

/* Flags that only records have, beside HALFSYNC_KEYED and HALFSYNC_URGENT: */
#define HALFSYNC_WRITTEN	(1 << 2)	/* not from the generator */
#define HALFSYNC_POLLED		(1 << 3)	/* left the device without an interrupt */
#define HALFSYNC_IRQ_HARD	(1 << 4)	/* left the device in hardirq context */
#define HALFSYNC_RAN_ATOMIC	(1 << 5)	/* ended outside a thread */
#define HALFSYNC_CALLER_RAN	(1 << 6)	/* ended in its writer's thread */

/**
 * struct halfsync_event - an event to submit
 * @key: with %HALFSYNC_KEYED, events that share it run in order
 * @tag: comes back in the record
 * @payload: address of the payload; zero in the ring, where it follows the entry
 * @length: bytes of payload
 * @flags: %HALFSYNC_KEYED, %HALFSYNC_URGENT
 * @tenant: below the pipeline's number of tenants
 * @reserved: zero
 */
struct halfsync_event {
	__aligned_u64 key;
	__aligned_u64 tag;
	__aligned_u64 payload;
	__u16 length;
	__u8 flags;
	__u8 tenant;
	__u32 reserved;
};

/* Take the events from the submission ring. */
#define HALFSYNC_SUBMIT_RING	(1 << 0)

/**
 * struct halfsync_submit - a batch of events
 * @events: address of an array of &struct halfsync_event; zero for the ring
 * @count: its length; zero for the ring
 * @flags: %HALFSYNC_SUBMIT_RING
 * @error: set to the errno of the event that ended the batch early, or zero
 * @reserved: zero
 */
struct halfsync_submit {
	__aligned_u64 events;
	__u32 count;
	__u32 flags;
	__u32 error;
	__u32 reserved[3];
};

/**
 * struct halfsync_record - how an accepted event ended
 * @seq: its number within the shard; a gap is an event that was not accepted
 * @key: as submitted
 * @tag: as submitted
 * @due_ns: when it was due from the generator or by its stamp, or else written
 * @irq_ns: when the top half took it
 * @start_ns: when its handler began
 * @done_ns: when it ended
 * @missed: records that this reader lost just before this one
 * @status: 0, or ENOBUFS (evicted), ETIMEDOUT (expired), ECANCELED
 * @crc: CRC-32 of the payload, as zlib computes it
 * @pid: thread that it ended in, or zero
 * @length: bytes of payload
 * @shard: its shard
 * @irq_cpu: CPU of the top half
 * @cpu: CPU that it ended on
 * @flags: %HALFSYNC_KEYED to %HALFSYNC_CALLER_RAN
 * @tenant: as submitted
 * @reserved: zero
 */
struct halfsync_record {
	__aligned_u64 seq;
	__aligned_u64 key;
	__aligned_u64 tag;
	__aligned_u64 due_ns;
	__aligned_u64 irq_ns;
	__aligned_u64 start_ns;
	__aligned_u64 done_ns;
	__aligned_u64 missed;
	__u32 status;
	__u32 crc;
	__u32 pid;
	__u16 length;
	__u16 shard;
	__u16 irq_cpu;
	__u16 cpu;
	__u8 flags;
	__u8 tenant;
	__u16 reserved[5];
};

/**
 * struct halfsync_ring - one mapped ring
 * @head: next entry to consume; stored with release by the consumer
 * @head_pad: keeps the two indices in different cache lines
 * @tail: next entry to fill; stored with release by the producer
 * @tail_pad: likewise
 * @entries: a power of two. Indices start anywhere and run freely.
 * @entry_size: bytes from one entry to the next
 * @offset: bytes from the start of the mapping to the first entry
 * @reserved: zero
 */
struct halfsync_ring {
	__u32 head;
	__u32 head_pad[15];
	__u32 tail;
	__u32 tail_pad[15];
	__u32 entries;
	__u32 entry_size;
	__u32 offset;
	__u32 reserved[13];
};

/**
 * struct halfsync_rings - the start of the mapping
 * @sq: &struct halfsync_event and payload, filled by userspace
 * @cq: &struct halfsync_record, filled by the kernel
 */
struct halfsync_rings {
	struct halfsync_ring sq;
	struct halfsync_ring cq;
};

/* docs/device.md defines each counter. */
struct halfsync_counters {
	__aligned_u64 offered;
	__aligned_u64 completed;
	__aligned_u64 overrun;
	__aligned_u64 rejected;
	__aligned_u64 evicted;
	__aligned_u64 expired;
	__aligned_u64 cancelled;
	__aligned_u64 in_flight;
	__aligned_u64 interrupts;
	__aligned_u64 interrupts_in_hardirq;
	__aligned_u64 polls;
	__aligned_u64 wakeups;
	__aligned_u64 throttles;
	__aligned_u64 contended;
	__aligned_u64 caller_ran;
	__aligned_u64 keyed;
	__aligned_u64 urgent;
	__aligned_u64 children_spawned;
	__aligned_u64 children_completed;
	__aligned_u64 queued;
	__aligned_u64 queued_max;
	__aligned_u64 workers;
	__aligned_u64 unacknowledged;
	__aligned_u64 top_half_ns;
	__aligned_u64 top_half_max_ns;
	__aligned_u64 reserved[7];
};

struct halfsync_tenant {
	__aligned_u64 offered;
	__aligned_u64 completed;
};

struct halfsync_stage {
	__aligned_u64 admitted;
	__aligned_u64 handled;
	__aligned_u64 queued;
	__aligned_u64 queued_max;
	__aligned_u64 workers;
	__aligned_u64 wakeups;
};

#define HALFSYNC_ID_DEFAULT	0		/* the pipeline "default" */
#define HALFSYNC_ID_SELF	0xffffffffU	/* the descriptor's pipeline */
#define HALFSYNC_ID_TOTAL	0xfffffffeU	/* counters since insmod */
#define HALFSYNC_ALL_SHARDS	0xffffffffU

#define HALFSYNC_STATE_GENERATING	(1 << 0)
#define HALFSYNC_STATE_MASKED		(1 << 1)
#define HALFSYNC_STATE_THROTTLED	(1 << 2)
#define HALFSYNC_STATE_SHUT_DOWN	(1 << 3)

/**
 * struct halfsync_stats - a reading of a pipeline or of one of its shards
 * @id: in: HALFSYNC_ID_*, or the lowest id wanted. Out: the pipeline read.
 * @shard: in: a shard, or %HALFSYNC_ALL_SHARDS
 * @reserved: zero
 * @cpu_ns: with %HALFSYNC_CREATE_METER, a running total of the CPU time that loads
 *	take; zero without it, or if the kernel has no tracepoints
 * @name: its directory in debugfs
 * @state: HALFSYNC_STATE_* of any shard read
 * @irq: Linux interrupt number of the last shard read
 * @cpu: CPU of that shard's interrupt
 * @fifo: events waiting in the device
 * @now_ns: time of the reading
 * @started_ns: when the pipeline was started
 * @busy_ns: time that the online CPUs have not been idle, for any reason;
 *	zero if the kernel does not measure its idle time exactly
 * @map_size: bytes to mmap(), or zero
 * @config: its settings
 * @counters: the ledger and the other counters
 * @tenants: counted only if there are several
 * @stages: counted only by the halfsync mechanism
 */
struct halfsync_stats {
	__u32 id;
	__u32 shard;
	__u32 reserved[12];
	__aligned_u64 cpu_ns;
	char name[HALFSYNC_NAME_SIZE];
	__u32 state;
	__u32 irq;
	__u32 cpu;
	__u32 fifo;
	__aligned_u64 now_ns;
	__aligned_u64 started_ns;
	__aligned_u64 busy_ns;
	__aligned_u64 map_size;
	struct halfsync_config config;
	struct halfsync_counters counters;
	struct halfsync_tenant tenants[HALFSYNC_MAX_TENANTS];
	struct halfsync_stage stages[HALFSYNC_MAX_STAGES];
};

enum halfsync_span {
	HALFSYNC_SPAN_IRQ,	/* due to top half */
	HALFSYNC_SPAN_QUEUE,	/* top half to handler */
	HALFSYNC_SPAN_START,	/* due to handler */
	HALFSYNC_SPAN_SERVICE,	/* in the handler */
	HALFSYNC_SPAN_TOTAL,	/* due to done */
	HALFSYNC_SPANS
};

/*
 * Histograms have 64 bins to each doubling. Bin b below 64 holds b ns, and any
 * other starts at (64 + b % 64) << (b / 64 - 1). The last also takes the rest.
 */
#define HALFSYNC_BIN_BITS	6
#define HALFSYNC_BINS		(35 << HALFSYNC_BIN_BITS)

struct halfsync_histogram {
	__aligned_u64 count;
	__aligned_u64 sum_ns;
	__aligned_u64 min_ns;
	__aligned_u64 max_ns;
	__aligned_u64 bins[HALFSYNC_BINS];
};

/**
 * struct halfsync_latency - request for a histogram of completed events
 * @histogram: address of a &struct halfsync_histogram to fill
 * @id: a pipeline's id, or %HALFSYNC_ID_SELF
 * @span: &enum halfsync_span
 * @reserved: zero
 */
struct halfsync_latency {
	__aligned_u64 histogram;
	__u32 id;
	__u32 span;
	__u32 reserved[4];
};

/**
 * struct halfsync_late_event - one of the worst events of a span
 * @record: how it ended
 * @written_ns: when its writer put it in the device; for a generated event, when it was due
 * @latency_ns: its time in @span; zero if there were too few events to fill this entry
 * @span: &enum halfsync_span
 * @reserved: zero
 */
struct halfsync_late_event {
	struct halfsync_record record;
	__aligned_u64 written_ns;
	__aligned_u64 latency_ns;
	__u32 span;
	__u32 reserved[3];
};

/**
 * enum halfsync_interval_kind - what an interval is, and which of its fields are set
 * @HALFSYNC_TURN: task pid, named comm, had the CPU and then slept. The idle task is pid 0.
 * @HALFSYNC_TURN_PREEMPTED: the same, but it still wanted the CPU
 * @HALFSYNC_WAKE_UP: task pid was woken. Left out if that was on its own, idle CPU.
 * @HALFSYNC_NEW_THREAD: the kernel thread pid was created
 * @HALFSYNC_TOP_HALF: the top half of shard ran, for 20 us or more
 * @HALFSYNC_HANDLER: event seq of shard, with its key and flags, was in its handler, in
 *	thread pid or in none. It ended on this CPU.
 */
enum halfsync_interval_kind {
	HALFSYNC_TURN,
	HALFSYNC_TURN_PREEMPTED,
	HALFSYNC_WAKE_UP,
	HALFSYNC_NEW_THREAD,
	HALFSYNC_TOP_HALF,
	HALFSYNC_HANDLER,
};

/* Something that a CPU did. Fields that its kind does not set are zero. */
struct halfsync_interval {
	__aligned_u64 from_ns;
	__aligned_u64 to_ns;
	union {
		char comm[16];
		struct {
			__aligned_u64 seq;
			__aligned_u64 key;
		};
	};
	__u32 pid;
	__u16 cpu;
	__u16 shard;
	__u8 kind;
	__u8 flags;
	__u16 reserved[3];
};

/**
 * struct halfsync_worst - request for the worst events, and for what went on around them
 * @events: address of an array of &struct halfsync_late_event, to fill in no order
 * @intervals: the same of &struct halfsync_interval
 * @event_count: in: the length of @events. Out: how many there are, which may be more.
 * @interval_count: the same for @intervals
 * @reserved: zero
 */
struct halfsync_worst {
	__aligned_u64 events;
	__aligned_u64 intervals;
	__u32 event_count;
	__u32 interval_count;
	__u32 reserved[2];
};

#define HALFSYNC_IOC_MAGIC	0xB9
#define HALFSYNC_IOC_CREATE	_IOWR(HALFSYNC_IOC_MAGIC, 0x80, struct halfsync_create)
#define HALFSYNC_IOC_START	_IO(HALFSYNC_IOC_MAGIC, 0x81)
#define HALFSYNC_IOC_SUBMIT	_IOWR(HALFSYNC_IOC_MAGIC, 0x82, struct halfsync_submit)
#define HALFSYNC_IOC_SHUTDOWN	_IO(HALFSYNC_IOC_MAGIC, 0x83)
#define HALFSYNC_IOC_STATS	_IOWR(HALFSYNC_IOC_MAGIC, 0x84, struct halfsync_stats)
#define HALFSYNC_IOC_LATENCY	_IOW(HALFSYNC_IOC_MAGIC, 0x85, struct halfsync_latency)
#define HALFSYNC_IOC_WORST	_IOWR(HALFSYNC_IOC_MAGIC, 0x86, struct halfsync_worst)

#endif /* _UAPI_HALFSYNC_H */
