/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between the supported kernels. Kbuild's probes define HAVE_*. */
#ifndef HALFSYNC_COMPAT_H
#define HALFSYNC_COMPAT_H

#include <halfsync_compat.h>
#include <linux/interrupt.h>
#include <linux/tick.h>
#include <linux/workqueue.h>

/* How the tracepoint hrtimer_expire_entry passes the time. */
#ifdef HAVE_TRACE_TIME_BY_VALUE
#define hrtimer_trace_time	ktime_t
#else
#define hrtimer_trace_time	ktime_t *
#endif

#ifndef __uninitialized
#define __uninitialized __attribute__((__uninitialized__))
#endif

/* On older kernels, x86 moves an interrupt at once only if it has this flag. */
#ifndef HAVE_IRQ_MOVE_PCNTXT
#define IRQ_MOVE_PCNTXT 0
#endif

#ifndef HAVE_WQ_PERCPU
#define WQ_PERCPU 0
#endif

/*
 * The time that @cpu has been idle, with no interrupt counted in, or U64_MAX if the
 * kernel does not measure that. Linux 7.3 only samples it while the tick runs, and
 * takes most interrupts for idle time, so costs derived from it would be nonsense.
 */
static inline u64 exact_idle_us(int cpu)
{
#ifdef HAVE_SAMPLED_IDLE
	return U64_MAX;
#else
	u64 idle_us = get_cpu_idle_time_us(cpu, NULL);

	return idle_us == U64_MAX ? idle_us : idle_us + get_cpu_iowait_time_us(cpu, NULL);
#endif
}

/* Work that runs in softirq context: a BH work item, or its forerunner. */
#ifdef HAVE_SYSTEM_BH_WQ
#define bh_work			work_struct
#define bh_work_init		INIT_WORK
#define bh_work_queue(work)	queue_work(system_bh_wq, work)
#define bh_work_cancel		cancel_work_sync
#else
#define bh_work			tasklet_struct
#define bh_work_init		tasklet_setup
#define bh_work_queue		tasklet_schedule
#define bh_work_cancel		tasklet_kill
#endif

#endif /* HALFSYNC_COMPAT_H */
