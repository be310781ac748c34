// SPDX-License-Identifier: GPL-2.0
#include <search.h>

#include "threads.h"

static int by_pid(const void *a, const void *b)
{
	return order_of(((struct thread *)a)->pid, ((struct thread *)b)->pid);
}

struct thread *thread_of(struct threads *threads, u32 pid)
{
	struct thread wanted = { .pid = pid };
	struct thread **found = allocated(tsearch(&wanted, &threads->tree, by_pid));

	if (*found == &wanted) {
		*found = zalloc(1, sizeof(**found));
		(*found)->pid = pid;
	}
	return *found;
}

/* A thread is ready from a wake-up, or from being preempted, until its next turn. */
static void take_turn(struct history *history, struct thread *thread, struct halfsync_interval turn)
{
	u64 since_ns = thread->ready_since_ns;

	thread->ready_since_ns = turn.kind == HALFSYNC_TURN_PREEMPTED ? turn.to_ns : 0;
	if (turn.pid && since_ns && since_ns < turn.from_ns) {
		turn.kind = INTERVAL_READY;
		turn.to_ns = turn.from_ns;
		turn.from_ns = since_ns;
		array_add(&history->intervals, turn);
	}
}

struct threads threads_find(struct history *history, const struct halfsync_config *config)
{
	struct threads threads = { };

	for (size_t i = 0, count = history->intervals.count; i < count; i++) {
		struct halfsync_interval *interval = &history->intervals.at[i];
		struct thread *thread;

		if (interval->kind == HALFSYNC_HANDLER && (config->stages > 1 || config->children))
			interval->pid = 0;
		thread = thread_of(&threads, interval->pid);
		if (interval->kind == HALFSYNC_HANDLER)
			array_add(&thread->handlers, i);
		else if (is_turn(interval))
			take_turn(history, thread, *interval);
		else if (interval->kind == HALFSYNC_WAKE_UP && !thread->ready_since_ns)
			thread->ready_since_ns = interval->to_ns;
	}
	return threads;
}

static void free_thread(void *thread)
{
	free(((struct thread *)thread)->handlers.at);
	free(thread);
}

void threads_free(struct threads *threads)
{
	tdestroy(threads->tree, free_thread);
}
