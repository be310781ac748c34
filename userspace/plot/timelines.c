// SPDX-License-Identifier: GPL-2.0
/* Timelines one under another, on one scale. A unit of y is a row, and of x a microsecond. */
#include <math.h>

#include "canvas.h"
#include "timeline/chart.h"

#define WIDTH		1000
#define ROW_PIXELS	19
/* About how wide the plotting area is. */
#define AREA_PIXELS	820
#define MAX_ROWS	150
#define MAX_BOXES	50000
/* Beyond this many events, their numbers and arrows would hide the picture. */
#define MAX_LINKS	120

struct box {
	enum slice_kind kind;
	double from, to;
	size_t row;
	/* An event's seq, or a queue's length. */
	double number;
	/* Tells events apart. */
	size_t run;
	double shard;
};

struct line {
	char *name;
	bool is_heading;
	bool is_queue;
};

struct drawing {
	FILE *script;
	DECLARE_ARRAY(struct box, boxes);
	DECLARE_ARRAY(struct line, lines);
	double from, to;
	size_t runs;
	size_t arrivals;
	double longest_queue;
};

static void add_line(struct drawing *d, struct line line)
{
	if (d->lines.count == MAX_ROWS)
		usage_error("a picture takes %d rows at most: draw fewer runs, or open the file in Perfetto",
			    MAX_ROWS);
	array_add(&d->lines, line);
}

static void add_box(struct drawing *d, struct saved entry)
{
	struct box box = {
		0, saved_number(entry, "/ts"), .row = d->lines.count - 1, .run = d->runs
	};

	while (box.kind < SLICE_KINDS && !saved_is(entry, "/cat", slice_styles[box.kind].name))
		box.kind++;
	if (box.kind == SLICE_KINDS || !d->lines.count)
		usage_error("'%s' has a slice that halfsync timeline did not write", entry.file);
	if (d->boxes.count == MAX_BOXES)
		usage_error("a picture takes %d slices at most: save a part of the run with --from and --to, or open the file in Perfetto",
			    MAX_BOXES);
	box.to = box.from;
	if (box.kind == SLICE_QUEUE) {
		struct box *last = d->boxes.count ? &d->boxes.at[d->boxes.count - 1] : NULL;

		/* A length holds until the next one. */
		if (last && last->row == box.row)
			last->to = box.from;
		box.number = saved_number(entry, "/args/events");
		d->lines.at[box.row].is_queue = true;
		d->longest_queue = fmax(d->longest_queue, box.number);
	} else {
		box.to += saved_number(entry, "/dur");
	}
	if (box.kind == SLICE_ARRIVAL || box.kind == SLICE_HANDLER) {
		box.number = saved_number(entry, "/args/seq");
		box.shard = saved_number(entry, "/args/shard");
	}
	d->arrivals += box.kind == SLICE_ARRIVAL;
	array_add(&d->boxes, box);
}

/* The tool writes each run's name, and each row's, ahead of their slices. */
static void add_document(struct drawing *d, struct saved document, const char *label)
{
	struct saved entries = saved_member(document, "/traceEvents", json_type_array);
	size_t run = 0;

	d->from = fmin(d->from, saved_number(document, "/from_ns") / 1e3);
	d->to = fmax(d->to, saved_number(document, "/to_ns") / 1e3);
	for (size_t i = 0; i < saved_length(entries); i++) {
		struct saved entry = saved_at(entries, i);

		if (saved_is(entry, "/name", "process_name")) {
			struct saved runs = saved_member(document, "/runs", json_type_array);
			struct saved own = saved_at(runs, run++);
			const char *name = saved_string(entry, "/args/name");
			bool labelled = *label && strcmp(label, name);

			d->runs++;
			add_line(d, (struct line){
				formatted("%s%s%s%s", labelled ? label : "", labelled ? ": " : "",
					  name, saved_number(own, "/trace_entries_lost") ?
					  " (the trace buffer overflowed, so this ends early)" :
					  ""),
				.is_heading = true
			});
		} else if (saved_is(entry, "/name", "thread_name")) {
			const char *name = saved_string(entry, "/args/name");

			add_line(d, (struct line){ .name = formatted("%s", name) });
		} else if (saved_is(entry, "/ph", "X") || saved_is(entry, "/ph", "C")) {
			add_box(d, entry);
		}
	}
}

static void write_lines(const struct drawing *d)
{
	fputs("set ytics scale 0 font ',11' ('' -1", d->script);
	for (size_t i = 0; i < d->lines.count; i++) {
		const struct line *line = &d->lines.at[i];
		char *name = formatted(line->is_queue ? "%s, 0-%.0f" : "%s", line->name,
				       d->longest_queue);

		if (!line->is_heading) {
			fputs(", ", d->script);
			gnuplot_quote(d->script, name);
			fprintf(d->script, " %zu", i);
		}
		free(name);
	}
	fputs(")\n", d->script);
	for (size_t i = 0; i < d->lines.count; i++) {
		if (!d->lines.at[i].is_heading)
			continue;
		fprintf(d->script,
			"set object rect from screen 0.005, first %zu - 0.4 to graph 1, first %zu + 0.45 noclip front fc '#ececec' fs solid noborder\n"
			"set label ", i, i);
		gnuplot_quote(d->script, d->lines.at[i].name);
		fprintf(d->script, " at screen 0.012, first %zu front\n", i);
	}
}

/* Numbers each event, and leads an arrow from its arrival to its handler. */
static void write_links(const struct drawing *d, double pixel)
{
	const struct box *numbered = NULL;

	for_each(arrival, &d->boxes) {
		if (arrival->kind != SLICE_ARRIVAL)
			continue;
		if (!numbered || numbered->row != arrival->row ||
		    fabs(arrival->from - numbered->from) >
		    (10 + 7 * floor(log10(numbered->number + 1))) * pixel) {
			fprintf(d->script,
				"set label '%.0f' at %f, %zu offset 0.3,0 font ',10' front\n",
				arrival->number, arrival->from, arrival->row);
			numbered = arrival;
		}
		for_each(handler, &d->boxes) {
			if (handler->kind != SLICE_HANDLER || handler->run != arrival->run ||
			    handler->shard != arrival->shard || handler->number != arrival->number)
				continue;
			fprintf(d->script,
				"set arrow from %f, %zu + 0.35 to %f, %zu - 0.35 front lw 0.7 lc '#60000000' filled size screen 0.006,18 fixed\n",
				arrival->from, arrival->row, handler->from, handler->row);
		}
	}
}

/* Returns whether there are any of @kind. None is drawn too thin to see. */
static bool write_boxes(const struct drawing *d, enum slice_kind kind, double pixel)
{
	bool any = false;

	fprintf(d->script, "$kind%d << END\n", kind);
	for_each(box, &d->boxes) {
		double height = kind == SLICE_QUEUE ? box->number / d->longest_queue : 1;

		if (box->kind != kind || !(height > 0))
			continue;
		fprintf(d->script, "%f %f %f %f\n",
			box->from, fmax(box->to, box->from + 1.2 * pixel),
			box->row + 0.35 - 0.7 * height, box->row + 0.35);
		any = true;
	}
	fputs("END\n", d->script);
	return any;
}

void draw_timelines(const struct plot *plot)
{
	struct drawing d = { .from = INFINITY };
	bool drawn[SLICE_KINDS], first = true;
	double pixel;

	for (size_t i = 0; i < plot->documents.count; i++) {
		char *label = document_label(plot, i);

		add_document(&d, plot->documents.at[i], plot->documents.count > 1 ? label : "");
		free(label);
	}
	if (!d.boxes.count || d.from >= d.to)
		usage_error("nothing to plot: the timeline is empty");
	pixel = (d.to - d.from) / AREA_PIXELS;
	d.script = canvas_begin(plot, WIDTH, d.lines.count * ROW_PIXELS + 180);
	fputs("set title ", d.script);
	write_title(d.script, plot, NULL);
	fprintf(d.script, "set xrange [%f:%f]\nset yrange [%zu - 0.4:-0.5]\nset grid noytics\n"
		"set format x '%%.10gus'\n"
		"set key below horizontal font ',11' samplen 1.5 width -2\nset style fill solid noborder\n",
		d.from - 4 * pixel, d.to + 8 * pixel, d.lines.count);
	write_lines(&d);
	if (d.arrivals <= MAX_LINKS)
		write_links(&d, pixel);
	for (int kind = 0; kind < SLICE_KINDS; kind++)
		drawn[kind] = write_boxes(&d, kind, pixel);
	for (int kind = 0; kind < SLICE_KINDS; kind++) {
		if (!drawn[kind])
			continue;
		fprintf(d.script, "%s $kind%d using 1:3:1:2:3:4 with boxxyerror lc '%s' title '%s'",
			first ? "plot" : ",", kind, slice_styles[kind].colour,
			slice_styles[kind].meaning);
		first = false;
	}
	fputc('\n', d.script);
	gnuplot_finish(d.script, plot->output);
	for_each(line, &d.lines)
		free(line->name);
	free(d.lines.at);
	free(d.boxes.at);
}
