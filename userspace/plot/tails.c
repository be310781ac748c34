// SPDX-License-Identifier: GPL-2.0
/*
 * The latencies of several runs, against their percentile. The axis is logarithmic in "one
 * event in x", so that 99% and 99.9% are as far apart as 90% and 99%.
 */
#include <math.h>

#include "canvas.h"
#include "report/report.h"

struct curve {
	char *label;
	size_t colour;
	size_t variant;
};

struct tails {
	FILE *script;
	enum halfsync_span span;
	struct extent x, y;
	size_t colours;
	DECLARE_ARRAY(struct curve, curves);
};

static void begin_curve(struct tails *t, struct curve curve)
{
	if (t->curves.count == MAX_CURVES)
		usage_error("a picture takes %d curves at most: draw fewer files", MAX_CURVES);
	fprintf(t->script, "$curve%zu << END\n", t->curves.count);
	array_add(&t->curves, curve);
}

static void add_point(struct tails *t, double one_in, double ns)
{
	fprintf(t->script, "%g %g\n", stretch(&t->x, one_in), stretch(&t->y, ns));
}

static struct saved span_in(struct saved run, const char *group, json_type type,
			    enum halfsync_span span)
{
	char path[2 * WORD_MAX];

	snprintf(path, sizeof(path), "/%s/%s", group, span_names[span]);
	return saved_member(run, path, type);
}

static void add_load(struct tails *t, struct saved run, char *label)
{
	struct saved bins = span_in(run, "histograms", json_type_array, t->span);
	struct saved latency = span_in(run, "latency_ns", json_type_object, t->span);
	double count = saved_number(latency, "/count");
	double left = count;

	if (!count)
		usage_error("nothing to plot: the run in '%s' timed no event", run.file);
	begin_curve(t, (struct curve){ label, t->colours++, 0 });
	for (size_t i = 0; i < saved_length(bins) && left >= 1; i++) {
		struct saved bin = saved_at(bins, i);
		double ns = (saved_number(bin, "/0") + saved_number(bin, "/1")) / 2;

		add_point(t, count / left, ns);
		left -= saved_number(bin, "/2");
		add_point(t, count / fmax(left + 1, 1), ns);
	}
	fputs("END\n", t->script);
}

/* Without "tails", a row has only these two percentiles of the start latency. */
static void add_row_points(struct tails *t, struct saved row)
{
	struct saved one_in, ns;

	if (!saved_has(row, "/tails")) {
		if (t->span != HALFSYNC_SPAN_START)
			usage_error("'%s' has only the start latency: use --span start", row.file);
		add_point(t, 2, saved_number(row, "/start_p50_ns"));
		add_point(t, 100, saved_number(row, "/start_p99_ns"));
		return;
	}
	one_in = saved_member(row, "/tails/one_in", json_type_array);
	ns = span_in(row, "tails", json_type_array, t->span);
	for (size_t i = 0; i < saved_length(one_in); i++)
		add_point(t, json_object_get_double(saved_at(one_in, i).json),
			  json_object_get_double(saved_at(ns, i).json));
}

/* A mechanism's rows with moderation follow its first, and have its colour. */
static void add_comparison(struct tails *t, struct saved document, const char *prefix)
{
	struct saved rows = saved_member(document, "/mechanisms", json_type_array);
	const char *last = "";
	size_t variant = 0;

	for (size_t i = 0; i < saved_length(rows); i++) {
		struct saved row = saved_at(rows, i);
		const char *name = saved_string(row, "/name");
		double held_ns = saved_has(row, "/moderation_ns") ?
				 saved_number(row, "/moderation_ns") : 0;

		if (!saved_number(row, "/runs") || !saved_number(row, "/start_p99_ns"))
			continue;
		variant = strcmp(name, last) ? 0 : variant + 1;
		t->colours += !variant;
		last = name;
		begin_curve(t, (struct curve){
			formatted("%s%s%s%s%s", prefix, *prefix ? ": " : "", name,
				  held_ns ? ", moderation " : "",
				  held_ns ? show_time(held_ns).s : ""),
			t->colours - 1, variant
		});
		add_row_points(t, row);
		fputs("END\n", t->script);
	}
}

static bool has_tails(struct saved document)
{
	struct saved rows = saved_member(document, "/mechanisms", json_type_array);

	for (size_t i = 0; i < saved_length(rows); i++)
		if (saved_has(saved_at(rows, i), "/tails"))
			return true;
	return false;
}

static enum halfsync_span choose_span(const struct plot *plot,
				      const struct requirement *requirement)
{
	if (given(plot->span))
		return plot->span;
	for_each(document, &plot->documents)
		if (saved_has(*document, "/mechanisms") && !has_tails(*document))
			return HALFSYNC_SPAN_START;
	return requirement->count ? requirement->goals[0].span : HALFSYNC_SPAN_TOTAL;
}

/* A curve meets a goal if it stays under the line, which ends at the goal's percentile. */
static void write_goals(struct tails *t, const struct requirement *requirement)
{
	const struct goal *end = requirement->goals + requirement->count;

	for (const struct goal *g = requirement->goals; g < end; g++) {
		if (g->span != t->span)
			continue;
		fprintf(t->script, "x = %g; y = %g\n",
			stretch(&t->x, g->ppm == P100 ? t->x.high : (double)P100 / (P100 - g->ppm)),
			stretch(&t->y, g->limit_ns));
		fprintf(t->script,
			"set arrow from graph 0, first y to x, y nohead front lw 2.5 lc '#e00000'\n"
			"set label '' at x, y point pt 2 ps 1.3 lw 2.5 lc '#e00000' front\n"
			"set label 'required: %s ≤ %s' at graph 0.01, first y offset 0,0.7 tc '#e00000' front\n",
			goal_name(g).s, show_exact(UNIT_TIME, g->limit_ns).s);
	}
}

void draw_tails(const struct plot *plot)
{
	struct tails t = { .script = canvas_begin(plot, 1000, 620) };
	struct requirement all = { };

	for_each(document, &plot->documents) {
		struct requirement own = saved_requirement(*document);

		for (unsigned int i = 0; i < own.count; i++)
			requirement_add(&all, own.goals[i]);
	}
	t.span = choose_span(plot, &all);
	for (size_t i = 0; i < plot->documents.count; i++) {
		char *label = document_label(plot, i);

		if (saved_is(plot->documents.at[i], "/command", "load")) {
			add_load(&t, plot->documents.at[i], label);
			continue;
		}
		add_comparison(&t, plot->documents.at[i], plot->documents.count > 1 ? label : "");
		free(label);
	}
	if (!t.y.high)
		usage_error("nothing to plot: no run timed an event");

	fputs("set title ", t.script);
	write_title(t.script, plot, NULL);
	write_goals(&t, &all);
	fprintf(t.script,
		"set logscale xy\nset xrange [1:%g]\nset xlabel 'percentile'\n"
		"set xtics ('0' 1, '50' 2, '90' 10, '99' 1e2, '99.9' 1e3, '99.99' 1e4, '99.999' 1e5, '99.9999' 1e6)\n"
		"set ylabel 'latency, %s'\nset key outside right top%s\n",
		1.2 * fmax(t.x.high, 2), span_meanings[t.span],
		t.curves.count > 24 ? " font ',9'" : "");
	write_time_axis(t.script, "y", t.y);
	for (size_t i = 0; i < t.curves.count; i++) {
		fprintf(t.script, "%s $curve%zu with linespoints pn 7", i ? "," : "plot", i);
		write_curve_style(t.script, t.curves.at[i].colour, t.curves.at[i].variant);
		fputs(" title ", t.script);
		gnuplot_quote(t.script, t.curves.at[i].label);
		free(t.curves.at[i].label);
	}
	fputc('\n', t.script);
	free(t.curves.at);
	gnuplot_finish(t.script, plot->output);
}
