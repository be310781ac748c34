// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>

#include "chart.h"
#include "cli/quoting.h"

const struct slice_style slice_styles[SLICE_KINDS] = {
	[SLICE_ARRIVAL] = { "arrival", "an event arrives", 0, "#000000" },
	[SLICE_DROP] = { "drop", "dropped", 'x', "#e00000" },
	[SLICE_TOP_HALF] = { "top-half", "top half", '^', "#d55e00" },
	[SLICE_MASKED] = { "masked", "line masked", '=', "#aaaaaa" },
	[SLICE_QUEUE] = { "queue", "events queued", 0, "#e69f00" },
	[SLICE_HANDLER] = { "handler", "handler runs", 0, "#0072b2" },
	[SLICE_ASLEEP] = { "asleep", "handler sleeps", 'z', "#b5dcf3" },
	[SLICE_PREEMPTED] = { "preempted", "handler waits for the CPU", '_', "#f0e442" },
	[SLICE_WAITING] = { "waiting", "worker waits for the CPU", '.', "#cc79a7" },
	[SLICE_HAND_OFF] = { "hand-off", "worker between handlers", '-', "#009e73" },
	[SLICE_OTHER] = { "other", "something else has the CPU", '#', "#555555" },
};

/* Every shard has these, in this order, and then its workers. */
enum { ROW_ARRIVALS, ROW_TOP_HALF, ROW_MASK, ROW_QUEUE, SHARD_ROWS };

static const char *const row_names[SHARD_ROWS] = {
	[ROW_ARRIVALS] = "events", [ROW_TOP_HALF] = "top half", [ROW_MASK] = "mask",
	[ROW_QUEUE] = "queue length",
};

/* A row that is not one of a shard's own, nor a thread's, and the interval last put in it. */
struct lane {
	size_t row;
	const struct halfsync_interval *last;
};

struct builder {
	struct chart chart;
	const struct history *history;
	struct threads threads;
	u64 origin_ns;
	struct window window;
	u64 shards;
	bool used_cpus[HALFSYNC_MAX_CPUS];
	DECLARE_ARRAY(struct lane, lanes);
};

/* Rows that belong to no shard come last, with @shard equal to the number of shards. */
static __printf(3, 4) size_t add_row(struct builder *b, u64 shard, const char *format, ...)
{
	struct row row = { .rank = shard << 32 | b->chart.rows.count };
	char name[sizeof(row.name)], *text;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(name, sizeof(name), format, arguments);
	va_end(arguments);
	text = as_text(name);
	snprintf(row.name, sizeof(row.name), "%s", text);
	free(text);
	array_add(&b->chart.rows, row);
	return b->chart.rows.count - 1;
}

static size_t add_shard_row(struct builder *b, u64 shard, const char *name)
{
	if (b->shards > 1)
		return add_row(b, shard, "%s %llu", name, shard);
	return add_row(b, shard, "%s", name);
}

/* @slice has the kernel's times. */
static void add_slice(struct builder *b, size_t row, struct slice slice)
{
	slice.from_ns = larger(excess(slice.from_ns, b->origin_ns), b->window.from_ns);
	slice.to_ns = smaller(excess(slice.to_ns, b->origin_ns), b->window.to_ns);
	if (slice.from_ns < slice.to_ns)
		array_add(&b->chart.rows.at[row].slices, slice);
}

/* An instant is given a nanosecond. */
static void add_interval(struct builder *b, size_t row, const struct halfsync_interval *interval,
			 enum slice_kind kind)
{
	add_slice(b, row, (struct slice){
		interval->from_ns, larger(interval->to_ns, interval->from_ns + 1), interval->seq,
		interval->shard, kind
	});
}

static void add_gap(struct builder *b, size_t row, u64 from_ns, u64 to_ns, enum slice_kind kind)
{
	add_slice(b, row, (struct slice){ from_ns, to_ns, .kind = kind });
}

static const struct halfsync_interval *handler_at(const struct builder *b,
						  const struct thread *thread, size_t n)
{
	if (n >= thread->handlers.count)
		return NULL;
	return &b->history->intervals.at[thread->handlers.at[n]];
}

/* The first of the thread's handlers that ends after @ns. Calls come in order of time. */
static const struct halfsync_interval *handler_after(const struct builder *b, struct thread *thread,
						     u64 ns)
{
	const struct halfsync_interval *handler;

	while ((handler = handler_at(b, thread, thread->next_handler)) && handler->to_ns <= ns)
		thread->next_handler++;
	return handler;
}

static size_t thread_row(struct builder *b, struct thread *thread, const char *comm)
{
	const struct halfsync_interval *handler = handler_at(b, thread, 0);

	if (!thread->row)
		thread->row = 1 + add_row(b, handler ? handler->shard : b->shards, "%s", comm);
	return thread->row - 1;
}

/* The parts of a worker's turn that are outside its handlers, and the sleep that follows. */
static void add_worker_turn(struct builder *b, struct thread *thread,
			    const struct halfsync_interval *turn,
			    const struct halfsync_interval *wait)
{
	const struct halfsync_interval *handler = handler_after(b, thread, turn->from_ns);
	bool resumes = handler && handler->from_ns < turn->from_ns;
	size_t row = thread_row(b, thread, turn->comm);
	u64 from_ns = turn->from_ns;

	if (resumes && thread->left_ns)
		add_gap(b, row, thread->left_ns, wait ? wait->from_ns : from_ns, SLICE_ASLEEP);
	if (wait)
		add_interval(b, row, wait, resumes ? SLICE_PREEMPTED : SLICE_WAITING);
	for (size_t n = thread->next_handler;
	     (handler = handler_at(b, thread, n)) && handler->from_ns < turn->to_ns; n++) {
		add_gap(b, row, from_ns, handler->from_ns, SLICE_HAND_OFF);
		from_ns = handler->to_ns;
	}
	add_gap(b, row, from_ns, turn->to_ns, SLICE_HAND_OFF);
	thread->left_ns = turn->to_ns;
}

/* The first row of its sort that is free, for what has no thread to tell it apart. */
static size_t lane_for(struct builder *b, const struct halfsync_interval *interval)
{
	bool handler = interval->kind == HALFSYNC_HANDLER;
	size_t row;

	for_each(lane, &b->lanes) {
		const struct halfsync_interval *last = lane->last;

		if (last->kind == interval->kind && last->to_ns <= interval->from_ns &&
		    (handler ? last->shard == interval->shard :
			       last->cpu == interval->cpu && !strcmp(last->comm, interval->comm))) {
			lane->last = interval;
			return lane->row;
		}
	}
	row = handler ? add_shard_row(b, interval->shard, "handler") :
			add_row(b, b->shards, "%s/%u", interval->comm, interval->cpu);
	array_add(&b->lanes, (struct lane){ row, interval });
	return row;
}

/* threads_find() has put the waits after the @traced intervals, in the order of their turns. */
static void add_intervals(struct builder *b, size_t traced)
{
	const struct halfsync_interval *first = b->history->intervals.at, *wait = first + traced;
	const struct halfsync_interval *end = first + b->history->intervals.count;

	for (const struct halfsync_interval *i = first; i < first + traced; i++) {
		struct thread *thread =
			is_turn(i) && i->pid ? thread_of(&b->threads, i->pid) : NULL;
		bool waited = thread && wait < end && wait->pid == i->pid &&
			      wait->to_ns == i->from_ns;
		size_t rows = i->shard * SHARD_ROWS;

		if (thread && thread->handlers.count)
			add_worker_turn(b, thread, i, waited ? wait : NULL);
		else if (thread && b->used_cpus[i->cpu % HALFSYNC_MAX_CPUS])
			add_interval(b, thread_row(b, thread, i->comm), i, SLICE_OTHER);
		else if (i->kind == INTERVAL_INTERRUPT && b->used_cpus[i->cpu % HALFSYNC_MAX_CPUS])
			add_interval(b, lane_for(b, i), i, SLICE_OTHER);
		else if (i->kind == HALFSYNC_TOP_HALF)
			add_interval(b, rows + ROW_TOP_HALF, i, SLICE_TOP_HALF);
		else if (i->kind == INTERVAL_MASKED)
			add_interval(b, rows + ROW_MASK, i, SLICE_MASKED);
		else if (i->kind == INTERVAL_DROP)
			add_interval(b, rows + ROW_ARRIVALS, i, SLICE_DROP);
		wait += waited;
	}
	/* By now the threads' rows have their names. */
	for (const struct halfsync_interval *i = first; i < first + traced; i++) {
		size_t row;

		if (i->kind != HALFSYNC_HANDLER)
			continue;
		if (i->pid)
			row = thread_row(b, thread_of(&b->threads, i->pid), "worker");
		else
			row = lane_for(b, i);
		add_interval(b, row, i, SLICE_HANDLER);
	}
}

/* An event enters the queue as it leaves the device, and leaves it for its handler or a drop. */
static void add_events(struct builder *b)
{
	DECLARE_ARRAY(u64, *changes) = zalloc(b->shards, sizeof(*changes));

	for_each(event, &b->history->events) {
		const struct halfsync_record *r = &event->record;

		add_slice(b, r->shard * SHARD_ROWS + ROW_ARRIVALS,
			  (struct slice){ r->due_ns, r->due_ns + 1, r->seq, r->shard,
					  SLICE_ARRIVAL });
		array_add(&changes[r->shard], 2 * r->irq_ns);
		array_add(&changes[r->shard], 2 * r->start_ns + 1);
		b->used_cpus[r->cpu % HALFSYNC_MAX_CPUS] = true;
		b->used_cpus[r->irq_cpu % HALFSYNC_MAX_CPUS] = true;
	}
	for (u32 shard = 0; shard < b->shards; shard++) {
		u64 length = 0, since_ns = 0;

		array_sort(&changes[shard], compare_u64);
		for_each(change, &changes[shard]) {
			if (length)
				add_slice(b, shard * SHARD_ROWS + ROW_QUEUE,
					  (struct slice){ since_ns, *change / 2, length, shard,
							  SLICE_QUEUE });
			length += *change % 2 ? -1 : 1;
			since_ns = *change / 2;
		}
		free(changes[shard].at);
	}
	free(changes);
}

static int by_rank(const void *a, const void *b)
{
	return order_of(((struct row *)a)->rank, ((struct row *)b)->rank);
}

struct window chart_extent(const struct traced_run *run)
{
	u64 origin_ns = run->result->stats.started_ns, first_ns = NEVER, last_ns = 0;

	for_each(event, &run->history.events) {
		first_ns = smaller(first_ns, event->record.due_ns);
		last_ns = larger(last_ns, event->record.done_ns + 1);
	}
	last_ns = smaller(last_ns, run->complete_until_ns);
	return (struct window){ excess(first_ns, origin_ns), excess(last_ns, origin_ns) };
}

struct chart chart_of(struct traced_run *run, struct window window)
{
	size_t traced = run->history.intervals.count, kept = 0;
	struct builder b = {
		.history = &run->history, .origin_ns = run->result->stats.started_ns,
		.window = window, .shards = run->result->load.config.shards,
		.threads = threads_find(&run->history, &run->result->load.config),
	};

	for (u64 shard = 0; shard < b.shards; shard++)
		for (int i = 0; i < SHARD_ROWS; i++)
			add_shard_row(&b, shard, row_names[i]);
	add_events(&b);
	add_intervals(&b, traced);
	run->history.intervals.count = traced;
	threads_free(&b.threads);
	free(b.lanes.at);

	/* A shard's own rows stay, so that those of different mechanisms line up. */
	for (size_t i = 0; i < b.chart.rows.count; i++)
		if (b.chart.rows.at[i].slices.count || i < b.shards * SHARD_ROWS)
			b.chart.rows.at[kept++] = b.chart.rows.at[i];
	b.chart.rows.count = kept;
	array_sort(&b.chart.rows, by_rank);
	return b.chart;
}

void chart_free(struct chart *chart)
{
	for_each(row, &chart->rows)
		free(row->slices.at);
	free(chart->rows.at);
}
