// SPDX-License-Identifier: GPL-2.0
/*
 * A record of what each CPU did, from which the tool explains the worst events.
 *
 * Tracing a whole run would cost more than the hand-off that it shows, and take memory
 * without end. So each CPU notes only its tasks' turns, wake-ups, handlers and slow top
 * halves, in a ring of pages. Before a page is used again, it is put aside if one of the
 * worst events so far was waiting or running in its time.
 */
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>
#include <linux/uaccess.h>

#include "common/probes.h"
#include "history.h"

/* A top half that is quicker than this counts as a part of the hand-off. */
#define SLOW_TOP_HALF_NS	(20 * NSEC_PER_USEC)
/* Kept pages to consider giving up for another. */
#define TRIES			4

/* The latency of the worst event that needs @page, or 0. */
static u64 importance(const struct history_log *log, const struct history_page *page)
{
	return worst_between(log->history->worst, page->from_ns, page->to_ns);
}

/* Swaps a page that is needed for a kept one that is needed less. */
static void keep_if_needed(struct history_log *log, struct history_page **page)
{
	u64 needed = importance(log, *page);

	for (u32 tries = 0; needed && tries < TRIES; tries++) {
		struct history_page **kept = &log->kept[log->next_kept++ % KEPT_PAGES];

		if (importance(log, *kept) < needed) {
			swap(*page, *kept);
			return;
		}
	}
}

static void open_page(struct history_log *log, struct history_page *page)
{
	page->from_ns = U64_MAX;
	page->to_ns = U64_MAX;
	log->page = page;
	log->next = page->intervals;
}

void history_turn_page(struct history_log *log, u64 now_ns)
{
	struct history_page **oldest = &log->recent[++log->turned % RECENT_PAGES];

	log->page->to_ns = now_ns;
	keep_if_needed(log, oldest);
	open_page(log, *oldest);
}

void history_note_top_half(struct history *history, u32 shard, u64 from_ns, u64 to_ns)
{
	struct halfsync_interval *interval;

	if (to_ns - from_ns < SLOW_TOP_HALF_NS || READ_ONCE(history->stopped))
		return;
	interval = history_add(this_cpu_ptr(history->logs), HALFSYNC_TOP_HALF, from_ns, to_ns);
	interval->shard = shard;
}

/* The scheduler calls the next three with interrupts off. */
static void task_switches(void *data, bool preempt, struct task_struct *prev,
			  struct task_struct *next, unsigned int prev_state)
{
	struct history_log *log = this_cpu_ptr(((struct history *)data)->logs);
	u64 now_ns = ktime_get_mono_fast_ns();
	struct halfsync_interval *turn;

	turn = history_add(log, preempt || !prev_state ? HALFSYNC_TURN_PREEMPTED : HALFSYNC_TURN,
			   log->turn_began_ns, now_ns);
	turn->pid = prev->pid;
	/* The task may be renaming itself, which at worst garbles this copy. */
	data_race(memcpy(turn->comm, prev->comm, sizeof(turn->comm)));
	log->turn_began_ns = now_ns;
}

static void note_task(struct history *history, u8 kind, const struct task_struct *task)
{
	u64 now_ns = ktime_get_mono_fast_ns();

	history_add(this_cpu_ptr(history->logs), kind, now_ns, now_ns)->pid = task->pid;
}

static void task_wakes(void *data, struct task_struct *task)
{
	/* It will not have to wait for an idle CPU. */
	if (!is_idle_task(current) || task_cpu(task) != smp_processor_id())
		note_task(data, HALFSYNC_WAKE_UP, task);
}

static void task_is_born(void *data, struct task_struct *task)
{
	if (task->flags & PF_KTHREAD)
		note_task(data, HALFSYNC_NEW_THREAD, task);
}

static const struct probe probes[] = {
	{ "sched_switch", task_switches },
	{ "sched_waking", task_wakes },
	{ "sched_wakeup_new", task_is_born },
};

/* The ring's pages, and then the kept ones. */
static struct history_page **page_at(struct history_log *log, u32 index)
{
	return index < RECENT_PAGES ? &log->recent[index] : &log->kept[index - RECENT_PAGES];
}

u64 history_bytes(void)
{
	return (u64)num_present_cpus() * (RECENT_PAGES + KEPT_PAGES) * sizeof(struct history_page);
}

int history_start(struct history *history, const struct worst *worst)
{
	int cpu, err;

	history->worst = worst;
	history->stopped = true;
	history->logs = alloc_percpu(struct history_log);
	if (!history->logs)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct history_log *log = per_cpu_ptr(history->logs, cpu);

		log->pages = cpu_present(cpu) ? RECENT_PAGES + KEPT_PAGES : 1;
		for (u32 i = 0; i < RECENT_PAGES + KEPT_PAGES; i++) {
			if (i < log->pages)
				*page_at(log, i) = kzalloc(sizeof(*log->page), GFP_KERNEL);
			else
				*page_at(log, i) = log->recent[0];
			if (!*page_at(log, i))
				return -ENOMEM;
			cond_resched();
		}
		log->history = history;
		log->turn_began_ns = ktime_get_ns();
		open_page(log, log->recent[0]);
	}
	err = probes_attach(probes, ARRAY_SIZE(probes), history);
	if (err)
		tracepoint_synchronize_unregister();
	history->stopped = err;
	return err;
}

/* No event may be in flight. */
void history_stop(struct history *history)
{
	if (history->stopped)
		return;
	WRITE_ONCE(history->stopped, true);
	probes_detach(probes, ARRAY_SIZE(probes), history);
	/* Whatever adds to a log has interrupts off, and so has finished after this. */
	kick_all_cpus_sync();
}

void history_destroy(struct history *history)
{
	int cpu;

	if (!history->logs)
		return;
	history_stop(history);
	for_each_possible_cpu(cpu) {
		struct history_log *log = per_cpu_ptr(history->logs, cpu);

		for (u32 i = 0; i < log->pages; i++)
			kfree(*page_at(log, i));
		cond_resched();
	}
	free_percpu(history->logs);
}

/* An interval still holds what earlier ones of other kinds left there. */
static struct halfsync_interval tidied(const struct halfsync_interval *in, int cpu)
{
	struct halfsync_interval out = {
		.from_ns = in->from_ns, .to_ns = in->to_ns, .kind = in->kind, .cpu = cpu,
	};

	switch (in->kind) {
	case HALFSYNC_HANDLER:
		out.seq = in->seq;
		out.key = in->key;
		out.flags = in->flags;
		out.pid = in->pid;
		fallthrough;
	case HALFSYNC_TOP_HALF:
		out.shard = in->shard;
		break;
	case HALFSYNC_TURN:
	case HALFSYNC_TURN_PREEMPTED:
		memcpy(out.comm, in->comm, strnlen(in->comm, sizeof(out.comm) - 1));
		fallthrough;
	default:
		out.pid = in->pid;
	}
	return out;
}

/* Copies as many as fit of the intervals that are needed, and returns how many those are. */
long history_copy(struct history *history, struct halfsync_interval __user *to, u32 room)
{
	long count = 0;
	int cpu;

	for_each_possible_cpu(cpu) {
		struct history_log *log = per_cpu_ptr(history->logs, cpu);

		for (u32 i = 0; i < log->pages; i++) {
			const struct history_page *page = *page_at(log, i);
			u32 used = page == log->page ? log->next - page->intervals : PAGE_INTERVALS;

			if (!importance(log, page))
				continue;
			for (u32 n = 0; n < used; n++, count++) {
				struct halfsync_interval out = tidied(&page->intervals[n], cpu);

				if (count < room && copy_to_user(&to[count], &out, sizeof(out)))
					return -EFAULT;
			}
			cond_resched();
		}
	}
	return count;
}
