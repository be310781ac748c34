// SPDX-License-Identifier: GPL-2.0
/*
 * An event's time is cut wherever anything begins or ends on any CPU.
 * Each piece then goes to the one cause that was holding the event up just then.
 */
#include "causes.h"

/* Waking a thread takes less than this, even on top of another task. */
#define HAND_OFF_NS	(20 * MICROSECOND)

/**
 * struct inquiry - into one event
 * @event: that event
 * @r: its record
 * @config: its pipeline's
 * @history: all that is known
 * @threads: of that
 * @queue_was_full: it left the device only as a full queue made room
 * @pool_grew: a kernel thread was created while it waited
 * @last_ahead_ns: when the last handler began that went ahead of it
 * @own_pid: its handler's thread, or 0
 * @now: the intervals that cover the present piece
 */
struct inquiry {
	const struct halfsync_late_event *event;
	const struct halfsync_record *r;
	const struct halfsync_config *config;
	const struct history *history;
	struct threads *threads;
	bool queue_was_full;
	bool pool_grew;
	u64 last_ahead_ns;
	u32 own_pid;
	DECLARE_ARRAY(const struct halfsync_interval *, now);
};

/* The first interval @it of the present piece for which @test holds, or NULL. */
#define find_now(q, test) ({				\
	const struct halfsync_interval *_found = NULL;			\
							\
	for (size_t _i = 0; _i < (q)->now.count && !_found; _i++) {	\
		const struct halfsync_interval *it = (q)->now.at[_i];	\
							\
		_found = (test) ? it : NULL;		\
	}						\
	_found;						\
})

bool shares_key(const struct halfsync_interval *handler, const struct halfsync_record *record)
{
	return handler->flags & record->flags & HALFSYNC_KEYED && handler->key == record->key &&
	       handler->shard == record->shard;
}

static bool is_shards_handler(const struct inquiry *q, const struct halfsync_interval *interval)
{
	return interval->kind == HALFSYNC_HANDLER && interval->shard == q->r->shard;
}

static bool is_shards_worker(const struct inquiry *q, u32 pid)
{
	const struct thread *thread = thread_of(q->threads, pid);

	/* A workqueue's thread may serve several shards. Its first event will do to tell. */
	return pid && (pid == q->r->pid || (thread->handlers.count &&
		       is_shards_handler(q, &q->history->intervals.at[*thread->handlers.at])));
}

static const struct halfsync_interval *turn_of(const struct inquiry *q, u32 pid)
{
	return find_now(q, is_turn(it) && it->pid == pid);
}

static const struct halfsync_interval *wait_of(const struct inquiry *q, u32 pid)
{
	return find_now(q, it->kind == INTERVAL_READY && it->pid == pid);
}

static bool in_top_half(const struct inquiry *q, u32 cpu)
{
	return find_now(q, it->kind == HALFSYNC_TOP_HALF && it->cpu == cpu);
}

static struct share blame(enum cause cause, const struct halfsync_interval *culprit)
{
	return (struct share){ 0, cause, culprit };
}

/* What has @cpu, which the event needs. */
static struct share blame_cpu(const struct inquiry *q, u32 cpu)
{
	const struct halfsync_interval *turn = find_now(q, is_turn(it) && it->cpu == cpu);
	const struct halfsync_interval *handler = find_now(q, it->kind == HALFSYNC_HANDLER &&
				       (it->pid ? turn && it->pid == turn->pid : it->cpu == cpu));

	if (in_top_half(q, cpu) && (!handler || handler->pid))
		return blame(CAUSE_TOP_HALF, NULL);
	if (handler)
		return blame(CAUSE_OTHER_EVENTS, handler);
	if (!turn)
		return blame(CAUSE_UNKNOWN, NULL);
	if (!turn->pid || is_shards_worker(q, turn->pid))
		return blame(CAUSE_HAND_OFF, NULL);
	return blame(CAUSE_CPU, turn);
}

/* A handler that cannot get on passes the blame to whatever keeps it from the CPU. */
static struct share blame_handler(const struct inquiry *q, const struct halfsync_interval *handler)
{
	const struct halfsync_interval *wanted =
		handler->pid ? turn_of(q, handler->pid) ?: wait_of(q, handler->pid) : NULL;
	struct share share = wanted ? blame_cpu(q, wanted->cpu) : blame(CAUSE_UNKNOWN, NULL);

	return share.cause == CAUSE_CPU || share.cause == CAUSE_TOP_HALF ? share :
	       blame(CAUSE_OTHER_EVENTS, handler);
}

/* No handler of the shard is on a CPU. Returns how many have begun, and the first to end. */
static u64 count_sleepers(const struct inquiry *q, const struct halfsync_interval **first)
{
	u64 count = 0;

	for_each(interval, &q->now)
		if (is_shards_handler(q, *interval) &&
		    (!count++ || (*interval)->to_ns < (*first)->to_ns))
			*first = *interval;
	return count;
}

/* Why the shard is not getting to the event. */
static struct share blame_shard(const struct inquiry *q, u64 from_ns, u64 to_ns)
{
	const struct halfsync_interval *handler =
		find_now(q, it->kind == HALFSYNC_HANDLER && shares_key(it, q->r)) ?:
		find_now(q, is_shards_handler(q, it) && (!it->pid || turn_of(q, it->pid)));
	const struct halfsync_interval *busy, *ready;
	u64 sleepers;

	if (handler)
		return blame_handler(q, handler);
	busy = find_now(q, is_turn(it) && is_shards_worker(q, it->pid));
	ready = busy ? NULL :
		find_now(q, it->kind == INTERVAL_READY && is_shards_worker(q, it->pid));
	if (ready)
		return blame_cpu(q, ready->cpu);
	sleepers = count_sleepers(q, &handler);
	if (sleepers >= q->config->max_workers)
		return blame(CAUSE_OTHER_EVENTS, handler);
	if (!busy && q->config->moderation_ns && from_ns < q->r->irq_ns &&
	    q->r->flags & HALFSYNC_POLLED)
		return blame(CAUSE_MODERATION, NULL);
	if (sleepers && q->pool_grew)
		return blame(CAUSE_NEW_WORKER, NULL);
	if (in_top_half(q, q->r->irq_cpu))
		return blame(CAUSE_TOP_HALF, NULL);
	if (!busy && to_ns - from_ns > HAND_OFF_NS)
		return blame_cpu(q, q->r->irq_cpu);
	return blame(CAUSE_HAND_OFF, NULL);
}

static struct share blame_wait(const struct inquiry *q, u64 from_ns, u64 to_ns)
{
	struct share share = blame_shard(q, from_ns, to_ns);

	/* Getting from one handler to the next is a part of what those events cost. */
	if (share.cause == CAUSE_HAND_OFF && from_ns < q->last_ahead_ns)
		share.cause = CAUSE_OTHER_EVENTS;
	if (q->queue_was_full &&
	    (share.cause == CAUSE_OTHER_EVENTS || share.cause == CAUSE_UNKNOWN))
		share.cause = CAUSE_FULL_QUEUE;
	/* An event that left the device without an interrupt was behind the mask until then. */
	if (from_ns < q->r->irq_ns && q->r->flags & HALFSYNC_POLLED &&
	    (share.cause == CAUSE_OTHER_EVENTS || share.cause == CAUSE_HAND_OFF))
		share.cause = CAUSE_MASKED;
	if (from_ns < q->event->written_ns && share.cause != CAUSE_FULL_QUEUE)
		return blame(CAUSE_WRITER, NULL);
	return share;
}

static struct share blame_service(const struct inquiry *q)
{
	const struct halfsync_interval *wait = wait_of(q, q->own_pid);
	const struct halfsync_interval *turn = turn_of(q, q->own_pid);

	if (wait)
		return blame_cpu(q, wait->cpu);
	if (q->own_pid && turn && in_top_half(q, turn->cpu))
		return blame(CAUSE_TOP_HALF, NULL);
	return blame(CAUSE_HANDLER, NULL);
}

/* Finds the facts that hold for the whole wait. */
static void survey(struct inquiry *q, const struct result *result)
{
	const struct halfsync_record *r = q->r;
	u64 queued_ahead = 0;

	for_each(interval, &q->history->intervals) {
		bool in_wait = interval->from_ns >= r->due_ns && interval->from_ns < r->start_ns;

		q->pool_grew |= in_wait && interval->kind == HALFSYNC_NEW_THREAD;
		if (!is_shards_handler(q, interval))
			continue;
		if (interval->seq == r->seq)
			q->own_pid = interval->pid;
		if (in_wait)
			q->last_ahead_ns = larger(q->last_ahead_ns, interval->from_ns);
		queued_ahead += in_wait && interval->from_ns >= r->irq_ns;
	}
	q->queue_was_full = result->stats.counters.throttles &&
			    queued_ahead >= q->config->low_watermark;
}

static int by_start(const void *a, const void *b)
{
	return order_of((*(const struct halfsync_interval **)a)->from_ns,
			(*(const struct halfsync_interval **)b)->from_ns);
}

/* Tells one event, or one task, from another. */
static int by_culprit(const void *a, const void *b)
{
	const struct share *x = a, *y = b;

	if (x->cause != y->cause || !x->culprit || !y->culprit)
		return order_of(x->cause, y->cause) ?: order_of(!x->culprit, !y->culprit);
	if (x->cause == CAUSE_CPU)
		return order_of(x->culprit->pid, y->culprit->pid);
	return (x->culprit > y->culprit) - (x->culprit < y->culprit);
}

static int largest_first(const void *a, const void *b)
{
	return order_of(((struct share *)b)->ns, ((struct share *)a)->ns) ?: by_culprit(a, b);
}

static void merge_shares(struct explanation *e)
{
	size_t kept = 0;

	array_sort(&e->shares, by_culprit);
	for_each(share, &e->shares) {
		e->ns[share->cause] += share->ns;
		if (kept && !by_culprit(share, &e->shares.at[kept - 1])) {
			const struct share *sum = &e->shares.at[--kept];

			share->ns += sum->ns;
			/* A task goes by its latest name. */
			if (sum->culprit && sum->culprit->to_ns > share->culprit->to_ns)
				share->culprit = sum->culprit;
		}
		e->shares.at[kept++] = *share;
	}
	e->shares.count = kept;
	array_sort(&e->shares, largest_first);
}

/* Drops what has ended by @now_ns. Returns the next time at which the event or those change. */
static u64 next_change(struct inquiry *q, u64 now_ns)
{
	const u64 steps[] = { q->event->written_ns, q->r->irq_ns, q->r->start_ns };
	u64 next_ns = span_end_ns(q->r, q->event->span);
	size_t kept = 0;

	for_each(interval, &q->now) {
		if ((*interval)->to_ns > now_ns) {
			next_ns = smaller(next_ns, (*interval)->to_ns);
			q->now.at[kept++] = *interval;
		}
	}
	q->now.count = kept;
	for (size_t i = 0; i < COUNT_OF(steps); i++)
		if (steps[i] > now_ns)
			next_ns = smaller(next_ns, steps[i]);
	return next_ns;
}

struct explanation explain(const struct halfsync_late_event *event, const struct result *result,
			   const struct history *history, struct threads *threads)
{
	const struct halfsync_record *r = &event->record;
	struct inquiry q = { event, r, &result->load.config, history, .threads = threads };
	DECLARE_ARRAY(const struct halfsync_interval *, ahead) = { };
	struct explanation e = { };
	size_t next = 0;

	survey(&q, result);
	for_each(interval, &history->intervals)
		if (interval->from_ns < r->done_ns && interval->to_ns > r->due_ns)
			array_add(&ahead, interval);
	array_sort(&ahead, by_start);

	for (u64 from_ns = span_start_ns(r, event->span), to_ns;
	     from_ns < span_end_ns(r, event->span); from_ns = to_ns) {
		struct share share;

		while (next < ahead.count && ahead.at[next]->from_ns <= from_ns)
			array_add(&q.now, ahead.at[next++]);
		to_ns = smaller(next_change(&q, from_ns),
				next < ahead.count ? ahead.at[next]->from_ns : NEVER);
		share = from_ns < r->start_ns ? blame_wait(&q, from_ns, to_ns) : blame_service(&q);
		share.ns = to_ns - from_ns;
		array_add(&e.shares, share);
	}
	merge_shares(&e);
	free(ahead.at);
	free(q.now.at);
	return e;
}
