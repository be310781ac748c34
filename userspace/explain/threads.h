/* SPDX-License-Identifier: GPL-2.0 */
/* What the tool works out about each thread from a history's intervals. */
#ifndef THREADS_H
#define THREADS_H

#include "load/run.h"

/* Kinds of &struct halfsync_interval that only the tool makes. */
enum {
	INTERVAL_READY = 128,	/* task pid wanted this CPU, and did not have it */
	INTERVAL_MASKED,	/* the line of shard was masked */
	INTERVAL_INTERRUPT,	/* a softirq, or the handler of another line, named comm */
	INTERVAL_DROP,		/* event seq of shard was dropped */
};

static inline bool is_turn(const struct halfsync_interval *interval)
{
	return interval->kind == HALFSYNC_TURN || interval->kind == HALFSYNC_TURN_PREEMPTED;
}

/**
 * struct thread - a task that the history mentions
 * @pid: 0 for the idle tasks, and for handlers that no one thread ran
 * @ready_since_ns: for threads_find()
 * @row: for the timeline: its row plus one, or 0
 * @next_handler: likewise: the first of @handlers that it has not got past
 * @left_ns: likewise: when its last turn ended
 * @handlers: the handlers that it ran, in order, as places among the history's intervals
 */
struct thread {
	u32 pid;
	u64 ready_since_ns;
	size_t row;
	size_t next_handler;
	u64 left_ns;
	DECLARE_ARRAY(size_t, handlers);
};

struct threads {
	void *tree;
};

/*
 * Also adds an INTERVAL_READY to @history, at its end, for each wait for a CPU. With stages
 * or children an event passes through several threads, so its handler loses its pid.
 */
struct threads threads_find(struct history *history, const struct halfsync_config *config);
/* Adds the thread if it is not known. */
struct thread *thread_of(struct threads *threads, u32 pid);
void threads_free(struct threads *threads);

#endif /* THREADS_H */
