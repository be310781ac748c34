// SPDX-License-Identifier: GPL-2.0
#include <sys/ioctl.h>

#include "report/report.h"
#include "text.h"

#define NAME_COLUMNS	16
#define TICK_COLUMNS	15
#define MAX_COLUMNS	400
#define MAX_ROWS	40
#define MAX_EVENTS	12

static unsigned int chart_columns(void)
{
	struct winsize size = { };

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	return smaller(larger(size.ws_col ?: 80, 40) - NAME_COLUMNS - 2, MAX_COLUMNS);
}

static char symbol_of(const struct slice *slice)
{
	if (slice->kind == SLICE_QUEUE && slice->number > 9)
		return '+';
	return slice_styles[slice->kind].symbol ?: (char)('0' + slice->number % 10);
}

/* What a column shows if several slices touch it. */
static bool covers(const struct slice *slice, const struct slice *under, bool fills_column)
{
	bool pause = slice->kind == SLICE_ASLEEP || slice->kind == SLICE_PREEMPTED;

	if (!under)
		return !pause || fills_column;
	if (slice->kind == under->kind)
		return slice->kind == SLICE_QUEUE && slice->number > under->number;
	return slice->kind > under->kind && (!pause || fills_column);
}

static void print_row(const struct row *row, struct window window, unsigned int columns,
		      bool shown[SLICE_KINDS])
{
	double per_ns = (double)columns / (window.to_ns - window.from_ns);
	const struct slice *cells[MAX_COLUMNS] = { };
	unsigned int used = 0;

	for_each(slice, &row->slices) {
		unsigned int first = (slice->from_ns - window.from_ns) * per_ns;
		unsigned int last = smaller((slice->to_ns - 1 - window.from_ns) * per_ns,
					    columns - 1);

		for (unsigned int column = first; column <= last; column++)
			if (covers(slice, cells[column], column > first && column < last))
				cells[column] = slice;
		used = larger(used, last + 1);
	}
	printf("%-*.*s|", NAME_COLUMNS, NAME_COLUMNS - 1, row->name);
	for (unsigned int column = 0; column < used; column++) {
		putchar(cells[column] ? symbol_of(cells[column]) : ' ');
		if (cells[column])
			shown[cells[column]->kind] = true;
	}
	putchar('\n');
}

void print_chart(const struct chart *chart, struct window window, bool shown[SLICE_KINDS])
{
	unsigned int columns = chart_columns();
	double column_ns = (double)(window.to_ns - window.from_ns) / columns;

	printf("%-*s|%s", NAME_COLUMNS, "time", show_time(window.from_ns).s);
	for (unsigned int at = TICK_COLUMNS, used = strlen(show_time(window.from_ns).s);
	     at + 8 < columns; at += TICK_COLUMNS)
		used += printf("%*s+%s", at - used, "", show_time((at * column_ns)).s);
	putchar('\n');
	for (size_t i = 0; i < smaller(chart->rows.count, MAX_ROWS); i++)
		print_row(&chart->rows.at[i], window, columns, shown);
	if (chart->rows.count > MAX_ROWS)
		printf("and %zu more rows, which --json has\n", chart->rows.count - MAX_ROWS);
}

void print_legend(const bool shown[SLICE_KINDS])
{
	puts("\n  0-9  the last digit of an event, where it arrives and while its handler runs;\n"
	     "       or the length of the queue, with + for 10 or more");
	for (int kind = SLICE_KINDS - 1; kind >= 0; kind--)
		if (shown[kind] && slice_styles[kind].symbol)
			printf("  %-3c  %s\n", slice_styles[kind].symbol,
			       slice_styles[kind].meaning);
}

static int by_arrival(const void *a, const void *b)
{
	const struct halfsync_record *x = a, *y = b;

	return order_of(x->due_ns, y->due_ns) ?: order_of(x->seq, y->seq);
}

void print_events(const struct traced_run *run, struct window window)
{
	u64 origin_ns = run->result->stats.started_ns;
	DECLARE_ARRAY(struct halfsync_record, events) = { };

	for_each(event, &run->history.events)
		if (excess(event->record.due_ns, origin_ns) >= window.from_ns &&
		    excess(event->record.due_ns, origin_ns) < window.to_ns)
			array_add(&events, event->record);
	array_sort(&events, by_arrival);
	printf("\n%8s %5s %8s %10s %9s %11s %8s\n", "event", "shard", "came at", "in device",
	       "in queue", "in handler", "total");
	for (size_t i = 0; i < smaller(events.count, MAX_EVENTS); i++) {
		const struct halfsync_record *r = &events.at[i];

		printf("%8llu %5u %8s %10s %9s %11s %8s\n", r->seq, r->shard,
		       show_time(excess(r->due_ns, origin_ns)).s,
		       show_time(record_span_ns(r, HALFSYNC_SPAN_IRQ)).s,
		       show_time(record_span_ns(r, HALFSYNC_SPAN_QUEUE)).s,
		       r->status ? record_status(r) :
				   show_time(record_span_ns(r, HALFSYNC_SPAN_SERVICE)).s,
		       show_time(record_span_ns(r, HALFSYNC_SPAN_TOTAL)).s);
	}
	if (events.count > MAX_EVENTS)
		printf("and %zu more: --from and --to choose a part of the run\n",
		       events.count - MAX_EVENTS);
	free(events.at);
}
