/* SPDX-License-Identifier: GPL-2.0 */
/* The CPU time that loads take, without other programs'. meter.c says how it is measured. */
#ifndef HALFSYNC_METER_H
#define HALFSYNC_METER_H

#include <linux/list.h>
#include <linux/percpu.h>
#include <linux/preempt.h>

/* A process that has asked for the meter, and whose threads therefore count. */
struct meter_user {
	struct list_head link;
	struct rcu_head rcu;
	pid_t tgid;
};

#ifdef CONFIG_TRACEPOINTS

/* These three sleep. */
int meter_get(struct meter_user **out);
void meter_put(struct meter_user *user);
void meter_exit(void);

u64 meter_read_ns(void);

/* Around a hardirq handler that no timer called. */
void meter_interrupt_begin(void);
void meter_interrupt_end(void);

/* For meter_claim(). */
DECLARE_PER_CPU(bool, meter_claimed);
DECLARE_PER_CPU(bool, meter_undecided);
void meter_count_turn(void);

/* Says that the current interrupt, softirq or kernel thread is working for a load. */
static inline void meter_claim(void)
{
	this_cpu_write(meter_claimed, true);
	if (unlikely(this_cpu_read(meter_undecided)) && !in_hardirq())
		meter_count_turn();
}

#else

static inline int meter_get(struct meter_user **out) { return 0; }
static inline void meter_put(struct meter_user *user) { }
static inline void meter_exit(void) { }
static inline u64 meter_read_ns(void) { return 0; }
static inline void meter_interrupt_begin(void) { }
static inline void meter_interrupt_end(void) { }
static inline void meter_claim(void) { }

#endif /* CONFIG_TRACEPOINTS */
#endif /* HALFSYNC_METER_H */
