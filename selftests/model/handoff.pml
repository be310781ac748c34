/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One shard of module/queue under backpressure, for the Spin model checker.
 * Names follow the C code. selftests/host/model.sh runs it.
 *
 * Each hold of shard->lock is one indivisible step. Everything else interleaves:
 * an edge-triggered device, its interrupt, a submitter, the tick, the kick, the
 * growth of the pool, and workers whose handlers may block for any time.
 * Moderation is a free choice, so the result holds for every arrival rate.
 *
 * Whenever the system comes to rest, every event has run or every worker is
 * blocked: no wake-up was lost and no mask is stuck. No event runs twice.
 *
 * Each WITHOUT_ switch removes one step from the protocol, and must fail.
 */
#ifndef EVENTS
#define EVENTS	3
#endif
#ifndef DEPTH
#define DEPTH	2
#define HIGH	2
#define LOW	0
#endif
#ifndef MIN_WORKERS
#define MIN_WORKERS	1
#endif
#define WORKERS	2
#define NOBODY	255
#define QUIET	128

#define MIN(a, b)	((a) < (b) -> (a) : (b))
/* A list of items is a bit mask, with the oldest item in the lowest bit. */
#define REST_OF(list)	((list) & ((list) - 1))
#define FIRST_OF(list)	((list) ^ REST_OF(list))

mtype = { INTERRUPT, TICK, POLL };

/* The device */
byte offered, in_device;
bool edge, masked;

/* The shard */
bool intake_lock, ticking, throttled, relay, growing, kicked;
byte admitted, plain, waiting, running, workers = MIN_WORKERS;
byte batch_owner = NOBODY;
/* The idle list, most recent first. The first workers start out on it. */
byte idle_first = 0, idle_second = (MIN_WORKERS == 2 -> 1 : NOBODY);

/* Each worker and its runner. "unsettled" is started - settled; "left" is limit - started. */
bool idle[WORKERS] = true, task_idle[WORKERS];
byte next[WORKERS], left[WORKERS], unsettled;

/* The observer */
byte ran, held;

#define pool_should_wake	(idle_first != NOBODY && !relay && plain)
#define pool_should_grow	(idle_first == NOBODY && workers < WORKERS)
#define pool_is_needed		(!running && (pool_should_wake || (pool_should_grow && !growing)))
#define should_unthrottle	(throttled && waiting <= LOW)

inline shard_settle()
{
	waiting = waiting - unsettled;
	unsettled = 0
}

inline admit(count)
{
	plain = plain | (((1 << count) - 1) << admitted);
	admitted = admitted + count;
	waiting = waiting + count;
	assert(waiting <= DEPTH)
}

inline check_watermarks()
{
	if
	:: should_unthrottle -> throttled = false
	:: waiting >= HIGH ->
		throttled = true;
		if
		:: batch_owner != NOBODY -> left[batch_owner] = 0
		:: else
		fi
	:: else
	fi
}

inline pool_summon()
{
	if
	:: pool_is_needed && idle_first == NOBODY -> growing = true
	:: pool_is_needed && idle_first != NOBODY ->
		wake = idle_first + 1;
		idle[idle_first] = false;
		idle_first = idle_second;
		idle_second = NOBODY;
		running++
	:: else
	fi
}

inline pool_deliver()
{
	if
	:: wake -> task_idle[wake - 1] = false; wake = 0
	:: else
	fi
}

inline sync_mask_and_unlock()
{
	masked = throttled || ticking;
	intake_lock = false
}

#define PULL_LOCALS byte budget, count, wake; bool hold

/* With fetch_budget(), and the end of pull_on_request() or tick(). */
inline pull(cause)
{
	d_step {
		!intake_lock -> intake_lock = true;
		shard_settle();
		budget = DEPTH - waiting
	}
	d_step {
		count = MIN(budget, in_device);
		in_device = in_device - count
	}
	atomic {
		shard_settle();
		admit(count);
		check_watermarks();
		if
		:: cause != POLL && count -> hold = true
		:: skip
		fi;
#ifndef WITHOUT_REFETCH
		hold = hold || count == budget;
#endif
		hold = hold && !throttled;
		if
		:: cause == TICK && hold -> relay = true
#ifdef WITHOUT_RELAY_END
		:: cause == TICK && !hold
#else
		:: cause == TICK -> relay = false
#endif
		:: else
		fi;
		pool_summon();
		budget = 0;
		count = 0
	}
	d_step { pool_deliver() }
	d_step {
		ticking = hold || (ticking && cause != TICK);
		hold = false;
		sync_mask_and_unlock()
	}
}

inline runner_give_back()
{
	if
	:: batch_owner == me ->
		shard_settle();
		batch_owner = NOBODY;
		plain = plain | next[me];
#ifndef WITHOUT_BATCH_STOP
		left[me] = 0;
		next[me] = 0
#endif
	:: else
	fi
}

inline runner_claim()
{
	item = FIRST_OF(plain);
	plain = REST_OF(plain);
	waiting--;
	left[me] = 0;
	if
	:: plain ->
		assert(batch_owner == NOBODY);
		left[me] = waiting;
#ifndef WITHOUT_LOW_MARK_STOP
		left[me] = (throttled && waiting > LOW -> waiting - LOW - 1 : waiting);
#endif
		next[me] = plain;
		plain = 0;
		batch_owner = me
	:: else
	fi
}

inline go_idle()
{
	running--;
	idle[me] = true;
	idle_second = idle_first;
	idle_first = me
}

inline sleep_until_summoned()
{
	do
	:: idle[me] ->
		task_idle[me] = true;
#ifdef WITHOUT_IDLE_RECHECK
		!task_idle[me]
#else
		if
		:: idle[me] -> !task_idle[me]
		:: else -> task_idle[me] = false
		fi
#endif
	:: else -> break
	od
}

/* A handler that sleeps, between worker_sched_out() and worker_sched_in(). */
inline block()
{
	d_step {
		slept = true;
#ifndef WITHOUT_GIVE_BACK
		runner_give_back();
#endif
		running--;
#ifndef WITHOUT_KICK
		kicked = kicked || pool_is_needed;
#endif
		held++
	}
	if
	:: d_step { held--; running++ }
	/* Or it sleeps for good, and the others must do without it. */
	:: skip -> false
	fi
}

inline run_batch()
{
	do
	::	d_step {
			assert(!(ran & item));
			ran = ran | item;
			item = 0
		}
		if
		:: block()
		:: skip
		fi;
		if
		:: left[me] ->
			/* Without the lock, so the limit may have dropped to zero by now. */
			d_step {
				item = FIRST_OF(next[me]);
				next[me] = REST_OF(next[me]);
				left[me] = (left[me] -> left[me] - 1 : 0);
				unsettled = unsettled + (batch_owner == me)
			}
		/* The limit, or a change of jiffies. */
		:: break
		fi
	od
}

proctype worker(byte me)
{
	byte item;
	bool slept, poll, resting = (me < MIN_WORKERS);
	PULL_LOCALS;

	workers > me;
	do
	:: resting -> sleep_until_summoned(); resting = false
	:: else ->
		d_step {
			runner_give_back();
			if
			:: running == 1 && plain -> runner_claim()
			:: running == 1 && !plain && slept && ticking -> poll = true
			:: else ->
				resting = true;
#ifndef WITHOUT_BACKLOG_RECHECK
				go_idle()
#endif
			fi;
			slept = false;
#ifndef WITHOUT_UNTHROTTLE
			poll = poll || should_unthrottle
#endif
		}
#ifdef WITHOUT_BACKLOG_RECHECK
		if
		:: d_step { resting -> go_idle() }
		:: else
		fi;
#endif
		if
		:: poll -> poll = false; pull(POLL)
		:: else
		fi;
		if
		:: item -> run_batch()
		:: else
		fi
	od
}

proctype device()
{
	do
	:: d_step { offered < EVENTS -> offered++; in_device++; edge = true }
	/* No later event may be needed to rescue an earlier one. */
	:: offered < EVENTS -> offered = offered | QUIET
	od
}

/* A mask does not stop an interrupt that has begun. */
proctype interrupt()
{
	PULL_LOCALS;

	do
	:: d_step { edge && !masked -> edge = false }
		pull(INTERRUPT)
	od
}

proctype tick()
{
	PULL_LOCALS;

	do
	:: ticking -> pull(TICK)
	od
}

/* intake_submit(), once. */
proctype submitter()
{
	byte wake;

	d_step {
		!intake_lock && offered < EVENTS && waiting - unsettled < DEPTH;
		intake_lock = true;
		offered++;
		shard_settle();
		admit(1);
		if
		:: !throttled -> check_watermarks()
		:: else
		fi;
		pool_summon()
	}
	d_step { pool_deliver() }
	d_step { sync_mask_and_unlock() }
}

proctype kick()
{
	byte wake;

	do
	:: d_step { kicked -> kicked = false; pool_summon() }
		d_step { pool_deliver() }
	od
}

proctype grow()
{
	do
	:: d_step { growing -> growing = !running && pool_should_grow }
		if
		:: d_step { growing -> running++; idle[workers] = false; workers++ }
		:: else
		fi
	od
}

init
{
	atomic {
		run worker(0); run worker(1);
		run device(); run interrupt(); run tick(); run submitter(); run kick(); run grow()
	}
	timeout;
	assert(held == WORKERS || (ran == (1 << admitted) - 1 && admitted == offered % QUIET));
	assert(held == WORKERS || !masked)
}
