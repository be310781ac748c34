/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A wait queue that any context may wake. Its lock sleeps on PREEMPT_RT, and waking
 * takes runqueue locks, so a caller that cannot be preempted takes a detour.
 */
#ifndef HALFSYNC_WAKER_H
#define HALFSYNC_WAKER_H

#include <linux/irq_work.h>
#include <linux/wait.h>

struct waker {
	struct wait_queue_head queue;
	struct irq_work detour;
};

void waker_init(struct waker *waker);
void waker_wake(struct waker *waker);
void waker_destroy(struct waker *waker);

#endif /* HALFSYNC_WAKER_H */
