/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One shard of module/queue under backpressure, for the Spin model checker.
 * Names follow the C code. selftests/host/model.sh runs it.
 *
 * An edge-triggered device, its interrupt, a submitter, the irq_work, the two timers,
 * the growth of the pool and the workers all interleave. The preempt notifier takes no
 * lock, so its steps also fall between those of whoever holds the lock. Whatever the C
 * code decides by the clock is a free choice here, so the result holds for any timing.
 *
 * A callback may run or sleep for ever, so nothing may count on its end. The observer,
 * at the bottom, says what must be true whenever only callbacks and the watchdog are left.
 *
 * Each WITHOUT_ switch removes one step from the protocol, and must fail.
 */
#ifndef EVENTS
#define EVENTS		3
#endif
#ifndef DEPTH
#define DEPTH		2
#endif
#ifndef MAX_WORKERS
#define MAX_WORKERS	2
#endif
#define HIGH		DEPTH
#define LOW		(DEPTH / 3)
#define MAX_FETCH	1

#define MIN(a, b)	((a) < (b) -> (a) : (b))

mtype = { UNBORN, IDLE, RUNNING, BLOCKED, ASIDE };
/* Where a worker's thread is. It can stay for ever in the last two. */
mtype = { IN_QUEUE_CODE, IN_CALLBACK, ASLEEP };

/* The device */
byte offered, in_device;
bool edge, masked, interrupting;

/* The shard. "seen" is hsq_wake_and_mask()'s reading of "running". */
bool lock, polling, throttled, holding, unread, crowded, armed, growing, replace;
byte waiting, running, seen, idle_count = 1, workers = 1;

/* Each worker. There is room for three. */
mtype state[3] = { IDLE, UNBORN, UNBORN };
mtype place[3] = ASLEEP;
bool in_round[3];

/* For the observer */
byte started;

hidden byte budget, count, chosen;

#ifdef WITHOUT_POLLING_CHECK
#define needs_worker	(waiting || unread)
#else
#define needs_worker	(waiting || polling || unread)
#endif
#define can_grow	(workers < MAX_WORKERS)
#define replaceable(w)	(in_round[w] && state[w] == RUNNING && (idle_count || can_grow))
#define needs_wake_or_mask	((!armed && needs_worker) || (throttled && waiting <= LOW))

/* source.c */

inline hsq_fetch()
{
	budget = MIN(DEPTH - waiting, MAX_FETCH);
	count = MIN(in_device, budget);
	in_device = in_device - count;
	waiting = waiting + count;
#ifndef WITHOUT_UNREAD
	unread = count == budget
#endif
}

inline hsq_hold()
{
	if
	:: !unread && !waiting && !running -> holding = true
	:: true
	fi
}

/* watchdog.c */

inline set_aside(w)
{
	state[w] = ASIDE;
	assert(running);
	running--;
#ifdef WITHOUT_RECOUNT
	seen--
#else
	seen = running
#endif
}

inline hsq_watchdog_look()
{
	if
	:: replaceable(0) -> set_aside(0)
	:: replaceable(1) -> set_aside(1)
	:: replaceable(2) -> set_aside(2)
	:: polling -> polling = false; armed = true
	:: armed = true
	fi
}

/* wake.c */

inline check_watermarks()
{
	if
	:: throttled && waiting <= LOW ->
		throttled = false;
#ifndef WITHOUT_POLL_AT_LOW
		hsq_fetch()
#endif
	:: else
	fi;
	throttled = throttled || waiting >= HIGH;
	polling = polling && !throttled;
	unread = unread && !throttled
}

inline start_worker()
{
	if
	:: (waiting || unread) && idle_count ->
		chosen = (state[0] == IDLE -> 0 : (state[1] == IDLE -> 1 : 2));
		state[chosen] = RUNNING;
		place[chosen] = IN_QUEUE_CODE;
		idle_count--;
		running++;
		polling = (polling || crowded || unread) && !throttled;
		crowded = false
	:: else ->
		growing = growing || ((waiting || unread) && can_grow);
		polling = false
	fi
}

/* The part of hsq_wake_and_mask() that follows its reading of "running". */
inline act()
{
	do
	:: seen && !armed && needs_worker -> hsq_watchdog_look()
	:: else -> break
	od;
	if
	:: !seen -> start_worker()
	:: else
	fi;
	armed = armed || polling || unread;
	masked = polling || throttled || holding;
	seen = 0
}

/*
 * hsq_wake_and_mask() is two steps, so that the notifier can come between them. The first is
 * the end of the step that changed the shard.
 */
inline wake_and_mask_begin()
{
	check_watermarks();
	seen = running
}

inline wake_and_mask_end_and_unlock()
{
	atomic { act(); lock = false }
}

/* The device, and those who take the lock for a moment */

active proctype device()
{
	do
	:: d_step { offered < EVENTS -> offered++; in_device++; edge = true }
	:: d_step { edge && !masked && !interrupting -> edge = false; interrupting = true }
	od
}

inline halfsync_interrupt()
{
	interrupting = false;
	hsq_fetch();
	if
	:: running ->
		crowded = true;
		if	/* hsq_worker_keeps_up() */
		:: polling = true
		:: polling = false
		fi
	:: else
	fi
}

inline replace_worker()
{
	replace = false;
	if
	:: polling && !waiting -> hsq_fetch()
	:: else
	fi;
	hsq_hold()
}

inline end_hold()
{
	holding = false;
	hsq_fetch();
	polling = polling || (count && !running)
}

inline timer_fired()
{
	if
	:: unread && !polling -> hsq_fetch()
	:: else
	fi;
	armed = false
}

inline add_worker()
{
	state[workers] = IDLE;
	workers++;
	idle_count++;
	growing = false
}

active proctype others()
{
	do
	:: atomic {
		!lock ->
		if
		:: interrupting -> halfsync_interrupt()
		:: offered < EVENTS && waiting < DEPTH -> offered++; waiting++	/* hsq_submit() */
		:: replace -> replace_worker()
		:: holding -> end_hold()
		:: armed -> timer_fired()
#ifndef WITHOUT_SETTLE_AFTER_GROWTH
		:: growing -> add_worker()
#endif
		:: else -> goto nothing
		fi;
		lock = true;
		wake_and_mask_begin()
	   };
	   wake_and_mask_end_and_unlock();
nothing:   skip
#ifdef WITHOUT_SETTLE_AFTER_GROWTH
	:: d_step { !lock && growing -> add_worker() }
#endif
#ifdef WITHOUT_SETTLE_BARRIER
	/* The load of "running" overtakes the store of the item. */
	:: d_step { !lock && offered < EVENTS && !waiting -> lock = true; offered++; seen = running };
	   d_step { waiting++; check_watermarks() };
	   wake_and_mask_end_and_unlock()
#endif
	od
}

/* blocking.c */

#define is_off_cpu(w)	(in_round[w] && place[w] == ASLEEP)
#ifdef WITHOUT_STATE_CHECK
#define takes_over(w)	is_off_cpu(w)
#else
#define takes_over(w)	(is_off_cpu(w) && state[w] == BLOCKED)
#endif
#ifdef WITHOUT_CMPXCHG
#define is_counted	true
#else
#define is_counted	(state[me] == RUNNING)
#endif

inline replace_unless_taken_over()
{
	if	/* The scheduler has picked the next task, which is then sure to run. */
	:: takes_over(0) -> place[0] = IN_QUEUE_CODE
	:: takes_over(1) -> place[1] = IN_QUEUE_CODE
	:: takes_over(2) -> place[2] = IN_QUEUE_CODE
	:: replace = true
	fi
}

inline hsq_sched_out()
{
	if
	:: d_step { is_counted -> place[me] = IN_QUEUE_CODE; state[me] = BLOCKED };
#ifdef WITHOUT_NOTIFIER_BARRIER
	   last = needs_worker;
	   d_step { running--; replace = replace || (last && !running); last = false; place[me] = ASLEEP }
#else
	   d_step { assert(running); running--; last = !running };
	   atomic {
		if
		:: last && needs_worker -> replace_unless_taken_over()
		:: else
		fi;
		last = false;
		place[me] = ASLEEP
	   }
#endif
	:: d_step { !is_counted -> place[me] = ASLEEP }
	fi
}

inline hsq_sched_in()
{
	d_step {
		running = running + (state[me] == BLOCKED);
		state[me] = (state[me] == BLOCKED -> RUNNING : state[me]);
		place[me] = IN_CALLBACK
	}
}

/* worker.c */

inline poll_device()
{
	if
	:: (polling || unread || holding) && !throttled -> hsq_fetch(); crowded = crowded || count
	:: else
	fi
}

inline go_idle()
{
	state[me] = IDLE;
	place[me] = ASLEEP;
	idle_count++;
	assert(running);
	running--;
	hsq_hold()
}

/* Each pass of serve() starts by taking the lock, which lets more happen than in C. */
proctype worker(byte me)
{
	bool last;

serve:	atomic {
		!lock && place[me] == IN_QUEUE_CODE -> lock = true;
		if	/* adjust_priority() */
		:: state[me] == ASIDE -> running++; state[me] = RUNNING
		:: else
		fi;
		if
		:: running > 1 -> go_idle(); goto unlock
		:: poll_device()
		fi;
		if
		:: waiting >= HIGH -> check_watermarks()
		:: else
		fi;
		if
		:: waiting -> in_round[me] = true
		:: !waiting && unread -> goto unlock
		:: else -> go_idle(); goto unlock
		fi;
claim:		waiting--;
		started++;
		place[me] = IN_CALLBACK;
		if
#ifndef WITHOUT_SETTLE_AT_CLAIM
		:: needs_wake_or_mask || masked != (polling || throttled || holding) -> wake_and_mask_begin()
#endif
		:: else -> lock = false; goto call_back
		fi
	};
	wake_and_mask_end_and_unlock();
call_back:
	do
	:: hsq_sched_out(); hsq_sched_in()
	:: atomic {
		!lock -> place[me] = IN_QUEUE_CODE;
		if
		:: waiting && state[me] == RUNNING -> lock = true; goto claim
		:: in_round[me] = false; goto serve
		fi
	   }
	od;
unlock:	atomic { wake_and_mask_begin() };
	wake_and_mask_end_and_unlock();
	goto serve
}

/* The observer */

#define rests(w)	(place[w] != IN_QUEUE_CODE)
#define counts(w)	(state[w] == RUNNING)
#define at_rest		(!lock && !(edge && !masked) && !interrupting && !replace && !holding && \
			 !growing && rests(0) && rests(1) && rests(2))
#define work_is_left	(started < offered)

init
{
	atomic {
		run worker(0);
		run worker(1);
#if MAX_WORKERS > 2
		run worker(2)
#endif
	};
	d_step {
		at_rest ->
		assert(running == counts(0) + counts(1) + counts(2));
		assert(waiting <= DEPTH && started + waiting + in_device == offered);
		/* No event is forgotten in the device. */
		assert(!in_device || masked || (unread && armed));
		/* The line is masked only for a full queue, or for a worker that is watched. */
		assert(!masked || (throttled && waiting > LOW) || (running && armed));
		/* No wake-up is lost: work waits only for lack of workers, or for the watchdog. */
		assert(!work_is_left || (!idle_count && !can_grow) || (running && armed))
	}
}
