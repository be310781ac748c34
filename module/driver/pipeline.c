// SPDX-License-Identifier: GPL-2.0
/* Starting a pipeline, and waiting for its events to end. */
#include <linux/sched/signal.h>

#include "mechanisms/attach.h"
#include "pipeline.h"

/* How long a dying task waits for its pipeline before it cancels the rest. */
#define GRACE		HZ

DEFINE_MUTEX(pipelines_mutex);
LIST_HEAD(pipelines);

static void run_generator(struct pipeline *p, bool run, u64 now_ns)
{
	lockdep_assert_held(&pipelines_mutex);
	for_each_line(line, &p->sim) {
		if (run)
			sim_run(line, now_ns);
		else
			sim_pause(line, now_ns);
		cond_resched();
	}
}

int pipeline_start(struct pipeline *p)
{
	int err = -EALREADY;

	mutex_lock(&pipelines_mutex);
	if (!p->started_ns) {
		WRITE_ONCE(p->started_ns, ktime_get_ns() + p->schedule.load.delay_ns);
		run_generator(p, true, p->started_ns);
		err = 0;
	}
	mutex_unlock(&pipelines_mutex);
	return err;
}

void pipelines_pause(bool pause)
{
	struct pipeline *p;

	mutex_lock(&pipelines_mutex);
	list_for_each_entry(p, &pipelines, link) {
		if (p->started_ns)
			run_generator(p, !pause, ktime_get_ns());
	}
	mutex_unlock(&pipelines_mutex);
}

/*
 * Holding interrupts back pays only while more events are coming. A task that is
 * about to wait for the ones it wrote would just wait longer, so fetch them now.
 */
void pipeline_fetch_written(struct pipeline *p)
{
	for_each_shard(shard, p)
		mech_fetch_written(mech_shard_of(shard), false);
}

/* If this returns false, p->changed will be woken when it is worth asking again. */
static bool epoch_has_ended(struct pipeline *p, u32 epoch)
{
	for_each_line(line, &p->sim) {
		if (!sim_in_flight(line, epoch))
			continue;
		sim_ask_notify(line, SIM_NOTIFY_LAST);
		if (sim_in_flight(line, epoch))
			return false;
	}
	return true;
}

static bool is_drained(struct pipeline *p)
{
	return epoch_has_ended(p, 0) && epoch_has_ended(p, 1);
}

/* Waits for the events accepted so far. */
int pipeline_flush(struct pipeline *p)
{
	int err;

	pipeline_fetch_written(p);
	if (mutex_lock_interruptible(&p->flush_mutex))
		return -ERESTARTSYS;
	/* An interrupted flush may have left events of the epoch that comes next. */
	err = wait_event_interruptible(p->changed.queue, epoch_has_ended(p, !p->epoch));
	if (!err) {
		p->epoch = !p->epoch;
		for_each_line(line, &p->sim)
			sim_set_epoch(line, p->epoch);
		err = wait_event_interruptible(p->changed.queue, epoch_has_ended(p, !p->epoch));
	}
	mutex_unlock(&p->flush_mutex);
	return err;
}

/* Has it been shut down, and has its last event ended? */
bool pipeline_has_ended(struct pipeline *p)
{
	/* Pairs with stop_source(): no line accepts anything more. */
	return smp_load_acquire(&p->shut_down) && is_drained(p);
}

static void stop_source(struct pipeline *p)
{
	for_each_line(line, &p->sim) {
		sim_close(line);
		cond_resched();
	}
	smp_store_release(&p->shut_down, true);	/* pairs with pipeline_has_ended() */
	waker_wake(&p->changed);
	pipeline_fetch_written(p);
}

int pipeline_shutdown(struct pipeline *p)
{
	stop_source(p);
	return wait_event_interruptible(p->changed.queue, is_drained(p)) ?: mech_flush(&p->mech);
}

/* An exiting task takes no more signals, so it could not be killed out of a long wait. */
void pipeline_drain_or_cancel(struct pipeline *p)
{
	stop_source(p);
	if (!(current->flags & PF_EXITING) &&
	    !wait_event_state(p->changed.queue, is_drained(p), (TASK_KILLABLE | TASK_FREEZABLE)))
		return;
	if (wait_event_idle_timeout(p->changed.queue, is_drained(p), GRACE))
		return;

	WRITE_ONCE(p->cancelled, true);
	for_each_shard(shard, p)
		wake_up_all(&shard->sleepers);
	mech_cancel(&p->mech);
	wait_event_idle(p->changed.queue, is_drained(p));
}
