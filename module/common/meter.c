// SPDX-License-Identifier: GPL-2.0
/*
 * The CPU time that loads take, without other programs'.
 *
 * The kernel's own accounts cannot give it. They bill an interrupt to whichever task it
 * interrupted, and on some kernels they only sample idle time. So the meter watches the
 * tracepoints of the scheduler, the timers and the softirqs, and adds up:
 *
 *  - the time of the processes that use the meter
 *  - the time of kernel threads above ordinary priority, which is where bottom halves run
 *  - each turn on the CPU in which another kernel thread calls meter_claim()
 *  - while any other task or none runs: each interrupt and softirq that calls
 *    meter_claim(), or that ends in a switch to a task that counts
 *
 * No tracepoint sees the code that enters and leaves an interrupt. The meter times
 * that once, and adds it to each interrupt that it counts.
 */
#include <linux/interrupt.h>
#include <linux/rculist.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/tracepoint.h>

#include "compat.h"
#include "meter.h"
#include "probes.h"

/* Empty interrupts to take the median of. */
#define TRIES	9

/**
 * struct meter - one CPU's. Only that CPU writes it, with interrupts off.
 * @reading: twice the total; or if a counted task is running, one more than twice what
 *	the clock must be added to. It is one word so that other CPUs can read it.
 * @counted_until_ns: everything earlier has been counted, or never will be
 * @turn_began_ns: when the running kernel thread came in, if it is undecided
 * @began_ns: when the last interrupt of an uncounted task began
 * @ended_ns: when its handler, or a softirq after it, returned
 */
struct meter {
	s64 reading;
	u64 counted_until_ns;
	u64 turn_began_ns;
	u64 began_ns;
	u64 ended_ns;
};

static DEFINE_PER_CPU(struct meter, meters);
DEFINE_PER_CPU(bool, meter_claimed);
DEFINE_PER_CPU(bool, meter_undecided);

/* Guards what follows. The probes read the list under RCU, and the times as constants. */
static DEFINE_MUTEX(users_mutex);
static LIST_HEAD(users);
static bool calibrated;
static u64 entry_ns, exit_ns;

static bool is_counting(const struct meter *meter)
{
	return meter->reading & 1;
}

static bool is_counted(const struct task_struct *task)
{
	struct meter_user *user;

	if (task->flags & PF_KTHREAD)
		return task->prio < DEFAULT_PRIO && !is_idle_task(task);
	list_for_each_entry_rcu(user, &users, link, true) {
		if (user->tgid == task->tgid)
			return true;
	}
	return false;
}

/* Adds what has not been counted of the time from the interrupt's beginning to @end_ns. */
static void count_interrupt(struct meter *meter, u64 end_ns)
{
	s64 ns = end_ns - max(meter->began_ns, meter->counted_until_ns);

	if (ns > 0) {
		WRITE_ONCE(meter->reading, meter->reading + 2 * ns);
		meter->counted_until_ns = end_ns;
	}
}

/* A softirq or a switch that comes right after an interrupt is that interrupt's doing. */
static void continue_interrupt(struct meter *meter, u64 now_ns)
{
	if (now_ns - meter->ended_ns > 8 * (entry_ns + exit_ns))
		meter->began_ns = now_ns - entry_ns;
}

void meter_interrupt_begin(void)
{
	struct meter *meter = this_cpu_ptr(&meters);

	/* An interrupt inside a softirq is timed as a part of it. */
	if (is_counting(meter) || in_serving_softirq() || list_empty(&users))
		return;
	meter->began_ns = local_clock() - entry_ns;
	__this_cpu_write(meter_claimed, false);
}

void meter_interrupt_end(void)
{
	struct meter *meter = this_cpu_ptr(&meters);

	if (is_counting(meter) || in_serving_softirq() || list_empty(&users))
		return;
	meter->ended_ns = local_clock();
	if (__this_cpu_read(meter_claimed))
		count_interrupt(meter, meter->ended_ns + exit_ns);
}

static void timer_begins(void *unused, struct hrtimer *timer, hrtimer_trace_time now)
{
	meter_interrupt_begin();
}

static void timer_ends(void *unused, struct hrtimer *timer)
{
	meter_interrupt_end();
}

/* PREEMPT_RT runs softirqs in threads, which the switches account for. */
static bool softirq_needs_timing(void)
{
	return !IS_ENABLED(CONFIG_PREEMPT_RT) && !is_counting(this_cpu_ptr(&meters));
}

/* While it is being served, interrupts leave the meter alone. */
static void softirq_begins(void *unused, unsigned int vector)
{
	if (softirq_needs_timing()) {
		continue_interrupt(this_cpu_ptr(&meters), local_clock());
		__this_cpu_write(meter_claimed, false);
	}
}

static void softirq_ends(void *unused, unsigned int vector)
{
	struct meter *meter;

	if (!softirq_needs_timing())
		return;
	meter = this_cpu_ptr(&meters);
	meter->ended_ns = local_clock();
	if (__this_cpu_read(meter_claimed))
		count_interrupt(meter, meter->ended_ns);
}

static void start_counting(struct meter *meter, u64 from_ns)
{
	from_ns = max(from_ns, meter->counted_until_ns);
	WRITE_ONCE(meter->reading, meter->reading - 2 * from_ns + 1);
}

/* The rest of the switch goes unseen, but the probes have added about as much. */
static void stop_counting(struct meter *meter, u64 now_ns)
{
	meter->counted_until_ns = now_ns;
	WRITE_ONCE(meter->reading, meter->reading + 2 * now_ns - 1);
}

static void task_switches(void *unused, bool preempt, struct task_struct *prev,
			  struct task_struct *next, unsigned int prev_state)
{
	struct meter *meter = this_cpu_ptr(&meters);
	bool counted = is_counted(next);
	bool undecided = !counted && next->flags & PF_KTHREAD && !is_idle_task(next);
	u64 now_ns;

	__this_cpu_write(meter_undecided, undecided);
	if (counted == is_counting(meter) && !undecided)
		return;

	now_ns = local_clock();
	if (is_counting(meter))
		stop_counting(meter, now_ns);
	continue_interrupt(meter, now_ns);
	meter->turn_began_ns = meter->began_ns;
	if (counted)
		start_counting(meter, meter->began_ns);
}

/* For meter_claim(): the running kernel thread has turned out to be working for a load. */
void meter_count_turn(void)
{
	unsigned long flags;

	local_irq_save(flags);
	if (__this_cpu_read(meter_undecided)) {
		__this_cpu_write(meter_undecided, false);
		start_counting(this_cpu_ptr(&meters), __this_cpu_read(meters.turn_began_ns));
	}
	local_irq_restore(flags);
}

static const struct probe probes[] = {
	{ "sched_switch", task_switches },
	{ "hrtimer_expire_entry", timer_begins },
	{ "hrtimer_expire_exit", timer_ends },
	{ "softirq_entry", softirq_begins },
	{ "softirq_exit", softirq_ends },
};

struct stopwatch {
	struct hrtimer timer;
	u64 fired_ns;
};

static enum hrtimer_restart note_time(struct hrtimer *timer)
{
	WRITE_ONCE(container_of(timer, struct stopwatch, timer)->fired_ns, local_clock() ?: 1);
	return HRTIMER_NORESTART;
}

/* Spins on the clock while an empty timer interrupts, and sees how much goes missing. */
static void time_empty_interrupt(struct stopwatch *watch, u64 *entry, u64 *exit)
{
	u64 before_ns, now_ns = local_clock();

	WRITE_ONCE(watch->fired_ns, 0);
	hrtimer_start(&watch->timer, 100 * NSEC_PER_USEC, HRTIMER_MODE_REL_PINNED_HARD);
	do {
		cond_resched();
		before_ns = now_ns;
		now_ns = local_clock();
	} while (!READ_ONCE(watch->fired_ns));
	*exit = local_clock() - watch->fired_ns;
	*entry = watch->fired_ns - (now_ns <= watch->fired_ns ? now_ns : before_ns);
	hrtimer_cancel(&watch->timer);
}

static int compare_times(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

static void calibrate(void)
{
	static struct stopwatch watch;
	u64 entries[TRIES], exits[TRIES];

	hrtimer_setup(&watch.timer, note_time, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	for (u32 i = 0; i < TRIES; i++)
		time_empty_interrupt(&watch, &entries[i], &exits[i]);
	sort(entries, TRIES, sizeof(u64), compare_times, NULL);
	sort(exits, TRIES, sizeof(u64), compare_times, NULL);
	entry_ns = entries[TRIES / 2];
	exit_ns = exits[TRIES / 2];
}

static void reset_meter(void *unused)
{
	__this_cpu_write(meter_undecided, false);
	WRITE_ONCE(this_cpu_ptr(&meters)->reading, 0);
}

static int attach_probes(void)
{
	if (!calibrated)
		calibrate();
	calibrated = true;
	/* A CPU may still be counting a task that left it while the probes were off. */
	on_each_cpu(reset_meter, NULL, true);
	return probes_attach(probes, ARRAY_SIZE(probes), NULL);
}

/* Starts the meter if need be, and has it count the calling process. */
int meter_get(struct meter_user **out)
{
	struct meter_user *user = kmalloc(sizeof(*user), GFP_KERNEL);
	int err;

	if (!user)
		return -ENOMEM;
	user->tgid = current->tgid;

	mutex_lock(&users_mutex);
	err = list_empty(&users) ? attach_probes() : 0;
	if (!err)
		list_add_rcu(&user->link, &users);
	mutex_unlock(&users_mutex);
	if (err) {
		kfree(user);
		return err;
	}

	/* No switch has brought the caller in. */
	local_irq_disable();
	task_switches(NULL, false, NULL, current, 0);
	local_irq_enable();
	*out = user;
	return 0;
}

/* @user may be NULL. */
void meter_put(struct meter_user *user)
{
	if (!user)
		return;
	mutex_lock(&users_mutex);
	list_del_rcu(&user->link);
	if (list_empty(&users))
		probes_detach(probes, ARRAY_SIZE(probes), NULL);
	mutex_unlock(&users_mutex);
	kfree_rcu(user, rcu);
}

/* Waits until no CPU is inside a probe. */
void meter_exit(void)
{
	if (calibrated)
		tracepoint_synchronize_unregister();
}

/* Only the difference between two readings by one user means anything. */
u64 meter_read_ns(void)
{
	u64 sum_ns = 0;
	int cpu;

	/* A CPU goes offline from its idle task, so its total stands still. */
	for_each_possible_cpu(cpu) {
		s64 reading = READ_ONCE(per_cpu(meters, cpu).reading);

		sum_ns += (reading >> 1) + (reading & 1 ? cpu_clock(cpu) : 0);
	}
	return sum_ns;
}
