// SPDX-License-Identifier: GPL-2.0
/* The handler that every mechanism runs, and the one place where events end. */
#include <linux/crc32.h>
#include <linux/hash.h>
#include <linux/sched/signal.h>

#include "common/abi_tables.h"
#include "common/meter.h"
#include "common/trace.h"
#include "handler.h"
#include "pipeline.h"

/* Burning stops this often, to let another task have the CPU and to notice a cancel. */
#define BURN_SLICE_NS	2000
/* A speed is in loops per nanosecond, shifted left by this. */
#define SPEED_SHIFT	16
/* A sleep that is shorter than this is not worth cutting short. */
#define LONG_SLEEP_NS	NSEC_PER_MSEC

static bool in_thread(const struct pipeline *p)
{
	return p->mech.may_sleep;
}

/* A writer that runs its own event can be killed in it. */
static __always_inline bool is_cancelled(const bool *cancelled, bool in_thread)
{
	return READ_ONCE(*cancelled) || (fatal_signal_pending(current) && in_thread);
}

/* Work is a count of loops, not a time on the clock, so an interrupt delays it. */
static noinline int burn(u64 work_ns, u64 speed, const bool *cancelled, bool in_thread)
{
	u64 left = work_ns * speed >> SPEED_SHIFT;
	u64 slice = (BURN_SLICE_NS * speed >> SPEED_SHIFT) + 1;

	while (!is_cancelled(cancelled, in_thread)) {
		u64 loops = min(left, slice);

		/* Without full preemption, no task gets this CPU unless we offer it. */
		if (need_resched() && in_thread)
			cond_resched();
		meter_claim();
		left -= loops;
		while (loops--)
			barrier();
		if (!left)
			return 0;
	}
	return -ECANCELED;
}

/* How fast burn() goes when nothing disturbs it, with its stops included. Sleeps. */
u64 handler_burn_speed(void)
{
	static DEFINE_MUTEX(calibration);
	static u64 speed;	/* set once, under the mutex */
	const u64 trial_ns = 20 * BURN_SLICE_NS;

	mutex_lock(&calibration);
	/* The first round tells the second how many loops a slice has. */
	for (int rounds = speed ? 0 : 2; rounds; rounds--) {
		u64 guess = speed ?: BIT(SPEED_SHIFT - 2), best_ns = U64_MAX;

		/* Take the best: a virtual CPU can be slow for milliseconds on end. */
		for (int tries = 0; tries < 256; tries++) {
			u64 before = ktime_get_ns(), began = ktime_get_ns(), took_ns;

			burn(trial_ns, guess, &(bool) { false }, false);
			/* Less what reading the clock takes, unless that was disturbed. */
			took_ns = ktime_get_ns() - began;
			took_ns -= min(began - before, took_ns / 64);
			best_ns = clamp_val(took_ns, 1, best_ns);
			cond_resched();
		}
		speed = DIV_ROUND_UP(guess * trial_ns, best_ns);
	}
	mutex_unlock(&calibration);
	return speed;
}

static noinline int do_sleep(struct pipeline_shard *shard, u64 sleep_ns)
{
	ktime_t until = ktime_add_ns(ktime_get(), sleep_ns);
	DEFINE_WAIT(wait);
	int err;

	/* An interrupt's thread is woken early by the next interrupt. */
	do {
		if (sleep_ns < LONG_SLEEP_NS)
			set_current_state(TASK_KILLABLE | TASK_NOLOAD);
		else
			prepare_to_wait(&shard->sleepers, &wait, TASK_KILLABLE | TASK_NOLOAD);
		err = is_cancelled(&shard->pipeline->cancelled, true) ? -ECANCELED :
		      schedule_hrtimeout(&until, HRTIMER_MODE_ABS);
	} while (err == -EINTR);
	finish_wait(&shard->sleepers, &wait);
	meter_claim();
	return err;
}

static __always_inline int handler_work(struct sim_event *event)
{
	struct pipeline_shard *shard = event->line->owner;
	const struct pipeline *p = shard->pipeline;
	u64 work_ns = p->config.work_ns, sleep_ns = p->config.sleep_ns;
	int err;

	if (p->schedule.varies) {
		work_ns = schedule_work_ns(&p->schedule, event->id);
		sleep_ns = schedule_sleep_ns(&p->schedule, event->id);
	}
	err = work_ns ? burn(work_ns, p->burn_speed, &p->cancelled, in_thread(p)) : 0;
	return !err && sleep_ns ? do_sleep(shard, sleep_ns) : err;
}

/*
 * A record needs its event's times. Without records, one event in time_every is timed.
 * Multiples of the golden ratio fall evenly, so no place in a burst or other cycle is favoured.
 */
static bool is_timed(const struct pipeline_shard *shard, const struct sim_event *event)
{
	const struct pipeline *p = shard->pipeline;

	return (u32)event->seq * GOLDEN_RATIO_32 <= p->timed_below || READ_ONCE(p->records.readers);
}

static __always_inline void handler_begin(struct sim_event *event)
{
	struct pipeline_shard *shard = event->line->owner;

	meter_claim();
	event->start_ns = is_timed(shard, event) ? ktime_get_ns() : 0;
	trace_halfsync_start(shard->pipeline->name, event->line->index, event->seq);
	event->crc = event->length ? ~crc32_le(~0U, sim_payload(event), event->length) : 0;
}

/* Readers do not take the lock, and get the count from the bins. */
static __always_inline void observe(struct halfsync_histogram *h, u64 ns)
{
	__u64 *bin = &h->bins[histogram_bin(ns)];

	if (ns < h->min_ns)
		WRITE_ONCE(h->min_ns, ns);
	if (ns > h->max_ns)
		WRITE_ONCE(h->max_ns, ns);
	WRITE_ONCE(h->sum_ns, h->sum_ns + ns);
	WRITE_ONCE(*bin, *bin + 1);
}

static void fill_ending(const struct pipeline *p, struct sim_event *event, int status, u64 done_ns)
{
	bool threaded = in_task() && !irqs_disabled() && in_thread(p);
	struct sim_ending *ending = &event->ending;

	ending->done_ns = done_ns;
	ending->status = -status;
	ending->pid = threaded ? task_pid_nr(current) : 0;
	ending->cpu = raw_smp_processor_id();
	ending->flags = !threaded ? HALFSYNC_RAN_ATOMIC :
			current->flags & PF_KTHREAD ? 0 : HALFSYNC_CALLER_RAN;
}

static u64 written_ns(const struct sim_event *event)
{
	return event->flags & HALFSYNC_WRITTEN ? event->written_ns : event->due_ns;
}

static noinline void consider_for_worst(struct pipeline *p, struct sim_event *event, u64 done_ns)
{
	struct halfsync_late_event late = { .written_ns = written_ns(event) };

	fill_ending(p, event, 0, done_ns);
	records_fill(&late.record, event);
	worst_consider(&p->worst, &late);
}

static noinline void trace_record(const struct pipeline *p, const struct sim_event *event)
{
	struct halfsync_record record;

	records_fill(&record, event);
	trace_halfsync_record(p->name, &record, written_ns(event));
}

/* Interrupts are off. */
static __always_inline void add_to_history(struct pipeline *p, const struct sim_event *event,
					   u64 done_ns)
{
	struct halfsync_interval *handler = history_add(this_cpu_ptr(p->history.logs),
							HALFSYNC_HANDLER, event->start_ns, done_ns);

	handler->seq = event->seq;
	handler->key = event->key;
	handler->flags = event->flags;
	handler->shard = event->line->index;
	handler->pid = in_thread(p) ? task_pid_nr(current) : 0;
}

static __always_inline void observe_spans(struct pipeline_shard *shard, struct sim_event *event,
					  u64 done_ns)
{
	struct pipeline *p = shard->pipeline;
	bool warm = !p->config.warmup_ns ||
		    event->due_ns >= READ_ONCE(p->started_ns) + p->config.warmup_ns;
	unsigned long flags;

	if (unlikely(p->worst.count) && warm &&
	    done_ns - event->due_ns > READ_ONCE(p->worst.threshold_ns))
		consider_for_worst(p, event, done_ns);

	raw_spin_lock_irqsave(&shard->latency_lock, flags);
	if (unlikely(p->worst.count))
		add_to_history(p, event, done_ns);
	if (warm) {
		observe(&shard->latency[HALFSYNC_SPAN_IRQ], event->irq_ns - event->due_ns);
		observe(&shard->latency[HALFSYNC_SPAN_QUEUE], event->start_ns - event->irq_ns);
		observe(&shard->latency[HALFSYNC_SPAN_START], event->start_ns - event->due_ns);
		observe(&shard->latency[HALFSYNC_SPAN_SERVICE], done_ns - event->start_ns);
		observe(&shard->latency[HALFSYNC_SPAN_TOTAL], done_ns - event->due_ns);
	}
	raw_spin_unlock_irqrestore(&shard->latency_lock, flags);
}

static __always_inline void count_completed(struct pipeline_shard *shard,
					    const struct sim_event *event)
{
	trace_halfsync_complete(shard->pipeline->name, event->line->index, event->seq);
	this_cpu_inc(shard->tally->completed);
}

static void count_dropped(struct pipeline_shard *shard, struct sim_event *event, int status)
{
	trace_halfsync_drop(shard->pipeline->name, event->line->index, event->seq);
	if (status == -EBUSY)
		this_cpu_inc(shard->tally->rejected);
	else if (status == -ENOBUFS)
		this_cpu_inc(shard->tally->evicted);
	else if (status == -ETIMEDOUT)
		this_cpu_inc(shard->tally->expired);
	else
		this_cpu_inc(shard->tally->cancelled);
}

static __always_inline void handler_end(struct sim_event *event, int status)
{
	struct pipeline_shard *shard = event->line->owner;
	struct pipeline *p = shard->pipeline;
	bool timed, recorded;
	u64 done_ns;

	if (status) {
		count_dropped(shard, event, status);
	} else {
		count_completed(shard, event);
		if (p->config.tenants > 1)
			atomic64_inc(&shard->completed_by[event->tenant]);
	}
	/* It was never accepted, so it has no record. */
	if (status == -EBUSY)
		return sim_release(event);

	timed = !status && event->start_ns;
	recorded = READ_ONCE(p->records.readers);
	if (!timed && !recorded && !trace_halfsync_record_enabled())
		return sim_release(event);

	done_ns = ktime_get_ns();
	/* It may have arrived between the interrupt and the read. */
	event->irq_ns = max(event->irq_ns, event->due_ns);
	if (timed)
		observe_spans(shard, event, done_ns);
	else
		event->start_ns = done_ns;
	if (!recorded && !trace_halfsync_record_enabled())
		return sim_release(event);

	fill_ending(p, event, status, done_ns);
	if (trace_halfsync_record_enabled())
		trace_record(p, event);
	if (recorded)
		records_put(&p->records, event);
	else
		sim_release(event);
}

static noinline void run_in_steps(struct sim_event *event)
{
	handler_begin(event);
	handler_end(event, handler_work(event));
}

static void handler_run(struct sim_event *event)
{
	struct pipeline_shard *shard = event->line->owner;

	if (event->length || shard->has_work || is_timed(shard, event) ||
	    trace_halfsync_start_enabled() || trace_halfsync_record_enabled())
		return run_in_steps(event);

	/* Nothing to compute, time or record: the steps would come down to this. */
	count_completed(shard, event);
	sim_release(event);
}

const struct mech_handler event_handler = {
	.run = handler_run,
	.begin = handler_begin,
	.work = handler_work,
	.end = handler_end,
};
