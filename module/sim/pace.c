// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the simulated interrupts, together, to half of any CPU.
 *
 * A fixed shortest period cannot do that: an interrupt costs 1 us on one machine and
 * 100 us on an emulated debug kernel, and any number of lines may share a CPU. So each
 * interrupt is timed, and its line stays quiet until tasks have had as much time.
 *
 * Many lines may still come due together. Once they have had the CPU for a while without
 * a break, the rest wait in a list, and one timer lets them in one by one. With a timer
 * each they would fire back to back, and the kernel would pause every timer of that CPU.
 */
#include <halfsync_compat.h>
#include <linux/percpu.h>

#include "pace.h"

#define TIMER_MODE	HRTIMER_MODE_ABS_PINNED_HARD
/*
 * A handler cannot time the code that enters an interrupt, so its lateness stands in for
 * that. More than this is somebody else's doing. In a flood it stands in for the exit too,
 * while a short run of interrupts is held up as little as can be.
 */
#define MAX_ENTRY_NS	(10 * NSEC_PER_USEC)
#define FLOOD_INTERRUPTS	16
/* How long interrupts may follow each other without a break, and the shortest break. */
#define MAX_STRETCH_NS	(20 * NSEC_PER_USEC)
#define MIN_BREAK_NS	(4 * NSEC_PER_USEC)

/**
 * struct pace - one CPU's
 * @paid_at_ns: When tasks will have had as much time as interrupts. Only that CPU touches
 *	it, with interrupts off.
 * @in_a_row: interrupts that have come as soon as they might; likewise
 * @lock: guards the rest, and nests inside the lines' locks
 * @busy: @timer is pending or running; also read without the lock
 * @waiting: the turns, in order
 * @timer: begins the first of them
 */
struct pace {
	u64 paid_at_ns;
	u64 in_a_row;
	raw_spinlock_t lock;
	bool busy;
	struct list_head waiting;
	struct hrtimer timer;
};

static DEFINE_PER_CPU(struct pace, paces);

/**
 * pace_interrupt() - count the cost of the interrupt that is ending
 * @due_ns: when it should have begun
 * @start_ns: when its handler began
 * @end_ns: when that returned
 *
 * Return: the earliest time at which its line may interrupt again.
 */
u64 pace_interrupt(u64 due_ns, u64 start_ns, u64 end_ns)
{
	struct pace *pace = this_cpu_ptr(&paces);
	u64 entry_ns = clamp_t(s64, start_ns - due_ns, 0, MAX_ENTRY_NS);
	u64 cost_ns = end_ns - start_ns + entry_ns;

	pace->in_a_row = due_ns <= pace->paid_at_ns + MIN_BREAK_NS ? pace->in_a_row + 1 : 0;
	if (pace->in_a_row > FLOOD_INTERRUPTS)
		cost_ns += entry_ns;
	pace->paid_at_ns = max(pace->paid_at_ns, start_ns - entry_ns) + 2 * cost_ns;
	return pace->paid_at_ns;
}

/* Should an interrupt that is about to begin wait for a turn instead? */
bool pace_must_wait(u64 now_ns)
{
	const struct pace *pace = this_cpu_ptr(&paces);

	return READ_ONCE(pace->busy) || pace->paid_at_ns > now_ns + MAX_STRETCH_NS;
}

static void arm(struct pace *pace)
{
	hrtimer_start(&pace->timer, max(pace->paid_at_ns, ktime_get_ns() + MIN_BREAK_NS),
		      TIMER_MODE);
}

void pace_wait(struct pace_turn *turn)
{
	struct pace *pace = this_cpu_ptr(&paces);

	raw_spin_lock(&pace->lock);
	turn->cpu = smp_processor_id();
	list_add_tail(&turn->link, &pace->waiting);
	if (!pace->busy)
		arm(pace);
	WRITE_ONCE(pace->busy, true);
	raw_spin_unlock(&pace->lock);
}

/* The timer of a CPU that has gone offline runs on another, and then ends every wait. */
static enum hrtimer_restart next_turn(struct hrtimer *timer)
{
	struct pace *pace = container_of(timer, struct pace, timer);
	struct pace_turn *turn;

	raw_spin_lock(&pace->lock);
	while ((turn = list_first_entry_or_null(&pace->waiting, struct pace_turn, link))) {
		list_del_init(&turn->link);
		raw_spin_unlock(&pace->lock);
		turn->begin(turn, hrtimer_get_expires(timer));
		raw_spin_lock(&pace->lock);
		if (pace == this_cpu_ptr(&paces))
			break;
	}
	WRITE_ONCE(pace->busy, !list_empty(&pace->waiting));
	if (pace->busy)
		arm(pace);
	raw_spin_unlock(&pace->lock);
	return HRTIMER_NORESTART;
}

void pace_cancel(struct pace_turn *turn)
{
	struct pace *pace = per_cpu_ptr(&paces, turn->cpu);

	raw_spin_lock(&pace->lock);
	list_del_init(&turn->link);
	raw_spin_unlock(&pace->lock);
}

void pace_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct pace *pace = per_cpu_ptr(&paces, cpu);

		raw_spin_lock_init(&pace->lock);
		INIT_LIST_HEAD(&pace->waiting);
		hrtimer_setup(&pace->timer, next_turn, CLOCK_MONOTONIC, TIMER_MODE);
	}
}

/* No line is left. */
void pace_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		hrtimer_cancel(&per_cpu(paces, cpu).timer);
}
