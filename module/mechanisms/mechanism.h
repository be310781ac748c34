/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ways to get an event from the interrupt to the handler, behind one table.
 *
 *   halfsync.c          ours, with top_half.c, bottom_half.c, children.c and writers.c
 *   per_event.c         workqueue, workqueue-unbound, kthread-worker
 *   fifo.c              threaded, workqueue-fifo, softirq
 *   oneshot.c           oneshot, oneshot-split
 *   inline.c            inline
 *   napi.c              napi
 *   leader_followers.c  leader-followers
 *
 * They share attach.c, settings.c, threads.c for their threads, and atomic.c where
 * they have none.
 */
#ifndef HALFSYNC_MECHANISM_H
#define HALFSYNC_MECHANISM_H

#include <halfsync.h>
#include <linux/interrupt.h>

#include "sim/sim.h"

/* What a stock top half takes from the device at a time, so that it stays short. */
#define MECH_BUDGET	64
/* About how long the handler runs at a stretch where it cannot be preempted. */
#define MECH_ATOMIC_NS	20000
/* The real-time priority that the kernel gives an interrupt's thread. */
#define MECH_PRIORITY	(MAX_RT_PRIO / 2)

/**
 * struct mech_handler - what every mechanism does with an event in the end
 * @run: @begin, @work and @end in one
 * @begin: the event has reached its first handler
 * @work: burn and sleep; returns 0 or -ECANCELED
 * @end: Give the event up, in any context. The status is 0, -EBUSY (rejected),
 *	-ENOBUFS (evicted), -ETIMEDOUT (expired) or -ECANCELED.
 */
struct mech_handler {
	void (*run)(struct sim_event *event);
	void (*begin)(struct sim_event *event);
	int (*work)(struct sim_event *event);
	void (*end)(struct sim_event *event, int status);
};

/* One pipeline's mechanism. Constant once mech_start() returns. */
struct mech {
	struct sim_device *sim;
	const struct halfsync_config *config;
	bool spread;
	struct mech_handler handler;
	const char *reason;		/* why mech_start() failed */

	const struct mech_ops *ops;
	bool may_sleep;			/* in the handler */
	u64 shared_threads;		/* taken from the module's budget */
	char irq_name[HALFSYNC_NAME_SIZE + 16];
	struct mech_shard **shards;
	void *shared;			/* the mechanism's own */
};

/* One line's part. Each mechanism embeds it at the start of its own structure. */
struct mech_shard {
	struct mech *mech;
	struct sim_line *line;
	bool ready;			/* setup_shard succeeded */
	bool requested;			/* so did request_irq() */

	/* The rest is for stock mechanisms. One context writes these two; anybody may read. */
	u64 wakeups;
	u32 queued_max;
	/* Constant while the pipeline is live. */
	struct task_struct *irq_thread;
	struct task_struct **threads;	/* the others */
	u32 nr_threads;
	/* For mech_rest_if_hogging(), in the one thread that is taking events. */
	struct {
		unsigned long next_check;
		unsigned long sleeps;
		pid_t pid;
	} hog;
};

#define SUBMIT_NOWAIT	BIT(0)	/* the writer may not wait, or run its own event */
#define SUBMIT_BATCH	BIT(1)	/* it raises the interrupt later, for a whole batch */

/**
 * struct mech_ops - a mechanism. Only @shard_size, @top_half and @submit are required.
 * @is_ours: it honours every setting, and urgent events
 * @drops: its top half drops what its queue cannot hold
 * @workers: threads per line by default; zero if it runs one event at a time
 * @event_size: bytes that it needs in each event, at sim_priv()
 * @shard_size: size of the structure that starts with the &struct mech_shard
 * @irq_flags: for request_threaded_irq()
 * @top_half: likewise; gets the shard
 * @irq_thread: likewise
 * @setup: makes what the shards share
 * @setup_shard: makes one shard's part, or cleans up and fails
 * @flush: waits for the handlers of events that have ended to return
 * @cancel: sees to it that every event ends soon; the lines are closed
 * @quiesce: stops whatever masks and unmasks the lines, before they are freed
 * @teardown_shard: undoes @setup_shard, after the lines are freed
 * @teardown: undoes @setup, even a failed one
 * @add_stats: adds what it knows about a shard
 * @submit: takes a written event that has its FIFO slot, with SUBMIT_* flags.
 *	Returns 0 if it is accepted. Either way the event is no longer the caller's.
 * @fetch_written: a writer is about to wait, for its events or for room in a full FIFO,
 *	so it should not hold those events back in the device
 */
struct mech_ops {
	bool is_ours;
	bool drops;
	u32 workers;
	size_t event_size;
	size_t shard_size;
	unsigned long irq_flags;
	irq_handler_t top_half;
	irq_handler_t irq_thread;
	int (*setup)(struct mech *mech);
	int (*setup_shard)(struct mech_shard *shard);
	int (*flush)(struct mech *mech);
	void (*cancel)(struct mech *mech);
	void (*quiesce)(struct mech *mech);
	void (*teardown_shard)(struct mech_shard *shard);
	void (*teardown)(struct mech *mech);
	void (*add_stats)(struct mech_shard *shard, struct halfsync_stats *stats);
	int (*submit)(struct mech_shard *shard, struct sim_event *event, u32 flags);
	void (*fetch_written)(struct mech_shard *shard, bool fifo_full);
};

extern const struct mech_ops mech_halfsync, mech_leader_followers, mech_workqueue,
	mech_workqueue_unbound, mech_workqueue_fifo, mech_kthread_worker, mech_threaded,
	mech_oneshot, mech_oneshot_split, mech_softirq, mech_inline, mech_napi;

/* attach.c: a submit operation for most mechanisms */
int mech_post(struct mech_shard *shard, struct sim_event *event, u32 flags);

/* atomic.c */
u32 mech_atomic_budget(const struct mech_shard *shard);
u32 mech_read_and_run(struct mech_shard *shard, u32 budget);
bool mech_softirq_must_yield(void);
void mech_softirq_ran(void);

/* A stock top half has handed over to a bottom half that had nothing to do. */
static inline void mech_note_wakeup(struct mech_shard *shard)
{
	WRITE_ONCE(shard->wakeups, shard->wakeups + 1);
}

static inline void mech_note_queued(struct mech_shard *shard, u32 queued)
{
	if (queued > shard->queued_max)
		WRITE_ONCE(shard->queued_max, queued);
}

#endif /* HALFSYNC_MECHANISM_H */
