/* SPDX-License-Identifier: GPL-2.0 */
/* Starting threads, and waiting for a time, for each other or for Ctrl-C. */
#ifndef WAITING_H
#define WAITING_H

#include "cli/util.h"

/* Starts a thread that leaves signals to the main one. Traces show its @name. */
pthread_t spawn(const char *name, void *(*run)(void *), void *argument);

u64 now_ns(void);

/* A flag that threads can sleep on. Opening it is safe in a signal handler. */
struct latch {
	u32 open;
};

void latch_open(struct latch *latch);
void latch_close(struct latch *latch);
bool latch_is_open(const struct latch *latch);
/* Returns true once the latch is open, or false at @deadline_ns. */
bool latch_wait(struct latch *latch, u64 deadline_ns);

/*
 * SIGINT, SIGTERM and SIGHUP open @interrupted and @attention. A second Ctrl-C kills, and
 * so does SIGINT or SIGTERM over a second after the first signal.
 */
extern struct latch interrupted, attention;
void catch_interrupts(void);

#endif /* WAITING_H */
