// SPDX-License-Identifier: GPL-2.0
#include "waker.h"

static void take_detour(struct irq_work *work)
{
	wake_up_all(&container_of(work, struct waker, detour)->queue);
}

void waker_init(struct waker *waker)
{
	init_waitqueue_head(&waker->queue);
	init_irq_work(&waker->detour, take_detour);
}

void waker_wake(struct waker *waker)
{
	/* Its barrier pairs with the one in the waiter's prepare_to_wait() or poll. */
	if (!wq_has_sleeper(&waker->queue))
		return;
	if (preemptible())
		wake_up_all(&waker->queue);
	else
		irq_work_queue(&waker->detour);
}

/* Waits for a detour that is under way. A zeroed waker has none. */
void waker_destroy(struct waker *waker)
{
	irq_work_sync(&waker->detour);
}
