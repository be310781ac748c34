/* SPDX-License-Identifier: GPL-2.0 */
/* For the stock mechanisms that run the handler in a thread. */
#ifndef HALFSYNC_THREADS_H
#define HALFSYNC_THREADS_H

#include <linux/sched.h>

#include "mechanism.h"

int mech_add_thread(struct mech_shard *shard, int (*function)(void *data), void *data);
void mech_adopt_irq_thread(struct mech_shard *shard);
void mech_move_threads(struct mech_shard *shard, const struct cpumask *cpus);
void mech_stop_threads(struct mech_shard *shard);
void mech_pin_to_line(struct mech_shard *shard);
void mech_rest_if_hogging(struct mech_shard *shard);

/* Keeps the calling thread on its line's CPU, which smp_affinity and hotplug can change. */
static inline void mech_follow_line(struct mech_shard *shard)
{
	if (unlikely(raw_smp_processor_id() != READ_ONCE(shard->line->cpu) ||
		     current->nr_cpus_allowed != 1 || !(current->flags & PF_NO_SETAFFINITY)))
		mech_pin_to_line(shard);
}

/* Between two events. Most kernels preempt a kernel thread only where it offers. */
static inline void mech_share_cpu(struct mech_shard *shard)
{
	if (need_resched())
		cond_resched();
	if (unlikely(time_after_eq(jiffies, shard->hog.next_check)))
		mech_rest_if_hogging(shard);
}

/* For a shard's only thread. */
static inline void mech_run_in_thread(struct mech_shard *shard, struct sim_event *event)
{
	shard->mech->handler.run(event);
	mech_share_cpu(shard);
}

#endif /* HALFSYNC_THREADS_H */
