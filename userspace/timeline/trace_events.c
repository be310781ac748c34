// SPDX-License-Identifier: GPL-2.0
/* A long run has a million entries, so they are printed one by one and never held as JSON. */
#include "trace_events.h"

/* Threads' numbers must differ between processes too. */
#define ROWS_PER_RUN	1000000

struct place {
	unsigned int run;
	size_t tid;
};

/* The format counts in microseconds. */
static void print_time(const char *name, u64 ns)
{
	printf(",\"%s\":%llu.%03llu", name, ns / MICROSECOND, ns % MICROSECOND);
}

static void begin_entry(char phase, struct place place, const char *category, u64 ns)
{
	printf(",\n{\"ph\":\"%c\",\"pid\":%u,\"tid\":%zu,\"cat\":\"%s\",\"ts\":%llu.%03llu", phase,
	       place.run, place.tid, category, ns / MICROSECOND, ns % MICROSECOND);
}

static void print_length(struct place place, const char *row, u64 ns, u64 length)
{
	begin_entry('C', place, slice_styles[SLICE_QUEUE].name, ns);
	printf(",\"name\":%s,\"args\":{\"events\":%llu}}", row, length);
}

/* An arrow leads from an event's arrival to its handler. */
static void print_link(struct place place, const struct slice *slice)
{
	u64 event = slice->number % (1ULL << 32) * HALFSYNC_MAX_SHARDS + slice->shard;
	bool starts = slice->kind == SLICE_ARRIVAL;

	begin_entry(starts ? 's' : 'f', place, "event", slice->from_ns);
	printf(",\"name\":\"event\",\"id\":%llu%s}", event * LIST_MAX + place.run - 1,
	       starts ? "" : ",\"bp\":\"e\"");
}

static void print_slice(struct place place, const struct slice *slice)
{
	const struct slice_style *style = &slice_styles[slice->kind];
	bool linked = slice->kind == SLICE_ARRIVAL || slice->kind == SLICE_HANDLER;

	begin_entry('X', place, style->name, slice->from_ns);
	print_time("dur", slice->to_ns - slice->from_ns);
	if (linked || slice->kind == SLICE_DROP)
		printf(",\"name\":\"%s %llu\",\"args\":{\"shard\":%u,\"seq\":%llu}}",
		       linked ? "event" : "dropped", slice->number, slice->shard, slice->number);
	else
		printf(",\"name\":\"%s\"}", style->meaning);
	if (linked)
		print_link(place, slice);
}

static void print_row(struct place place, const struct row *row)
{
	json_object *name = json_object_new_string(row->name);
	const char *quoted = json_object_to_json_string_ext(name, JSON_C_TO_STRING_NOSLASHESCAPE);

	begin_entry('M', place, "__metadata", 0);
	printf(",\"name\":\"thread_name\",\"args\":{\"name\":%s}}", quoted);
	begin_entry('M', place, "__metadata", 0);
	printf(",\"name\":\"thread_sort_index\",\"args\":{\"sort_index\":%zu}}", place.tid);
	for_each(slice, &row->slices) {
		if (slice->kind != SLICE_QUEUE) {
			print_slice(place, slice);
			continue;
		}
		print_length(place, quoted, slice->from_ns, slice->number);
		if (slice + 1 == row->slices.at + row->slices.count ||
		    slice[1].from_ns > slice->to_ns)
			print_length(place, quoted, slice->to_ns, 0);
	}
	json_object_put(name);
}

/* The entries come first, since Perfetto may stop at a member that it does not know. */
void trace_events_begin(void)
{
	printf("{\"traceEvents\":[");
}

void trace_events_add(const struct chart *chart, unsigned int run, const char *name)
{
	printf("%s\n{\"ph\":\"M\",\"pid\":%u,\"name\":\"process_name\",\"args\":{\"name\":\"%s\"}}",
	       run > 1 ? "," : "", run, name);
	for (size_t i = 0; i < chart->rows.count; i++)
		print_row((struct place){ run, run * ROWS_PER_RUN + i }, &chart->rows.at[i]);
}

void trace_events_end(json_object *document)
{
	printf("\n],\n\"displayTimeUnit\":\"ns\",%s\n", document_text(document) + strlen("{"));
	json_object_put(document);
}
