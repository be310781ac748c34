// SPDX-License-Identifier: GPL-2.0
/* Throughput above, and latency below, against the rate or the depth. */
#include <math.h>

#include "canvas.h"

struct sweeps {
	const struct plot *plot;
	FILE *script;
	/* The first goal, whose figure is drawn in place of the start latency's p99; or NULL. */
	const char *goal;
	struct extent x, throughput, latency;
};

static const char *goal_of(struct saved document)
{
	const char *path = "/points/0/requirement/goals/0/name";

	return saved_has(document, path) ? saved_string(document, path) : NULL;
}

/* The columns are the value, the throughput, the limit or the median, and the latency. */
static void write_points(struct sweeps *s, size_t index)
{
	struct saved document = s->plot->documents.at[index];
	struct saved points = saved_member(document, "/points", json_type_array);

	fprintf(s->script, "$points%zu << END\n", index);
	for (size_t i = 0; i < saved_length(points); i++) {
		struct saved point = saved_at(points, i);
		bool judged = s->goal && saved_number(point, "/latency_ns/total/count");

		fprintf(s->script, "%g %g %g %g\n", stretch(&s->x, saved_number(point, "/value")),
			stretch(&s->throughput, saved_number(point, "/completed_per_s")),
			stretch(&s->latency,
				saved_number(point, s->goal ? "/requirement/goals/0/limit_ns" :
							      "/latency_ns/start/p50")),
			stretch(&s->latency,
				saved_number(point, judged ? "/requirement/goals/0/measured_ns" :
							     "/latency_ns/start/p99")));
	}
	fputs("END\n", s->script);
}

static void write_mark(FILE *script, struct saved document, const char *path, const char *label)
{
	if (saved_has(document, path))
		fprintf(script,
			"mark = %g\nset arrow from mark, graph 0 to mark, graph 1 nohead lw 2 lc '#009e73'\n"
			"set label 1 '%s' at mark, graph 0.08 offset 0.7,0 tc '#009e73'\n",
			fmax(saved_number(document, path), 1), label);
}

/* One curve for each sweep. A single sweep's is called @name, and several take their labels. */
static void write_curves(const struct sweeps *s, int column, const char *name)
{
	for (size_t i = 0; i < s->plot->documents.count; i++) {
		char *label = document_label(s->plot, i);

		fprintf(s->script, "%s $points%zu using 1:%d with linespoints",
			i ? "," : "plot", i, column);
		write_curve_style(s->script, i, 0);
		fputs(" title ", s->script);
		gnuplot_quote(s->script, s->plot->documents.count > 1 ? label : name);
		free(label);
	}
}

void draw_sweeps(const struct plot *plot)
{
	struct saved first = plot->documents.at[0];
	struct sweeps s = { plot, canvas_begin(plot, 800, 680), .goal = goal_of(first) };
	bool rates = saved_is(first, "/over", "rate"), single = plot->documents.count == 1;
	char *text;

	for (size_t i = 0; i < plot->documents.count; i++) {
		struct saved document = plot->documents.at[i];

		if (saved_is(document, "/over", "rate") != rates ||
		    strcmp(goal_of(document) ?: "", s.goal ?: ""))
			usage_error("the sweeps in '%s' and '%s' differ in their axis or their first goal",
				    first.file, document.file);
		write_points(&s, i);
	}
	fputs("set logscale xy\nset format xy '%.0s%c'\nset lmargin 11\nset rmargin 4\n"
	      "set multiplot layout 2,1 title ", s.script);
	text = formatted("%s, %s", saved_string(first, "/points/0/config/mechanism"),
			 saved_string(first, "/points/0/config/policy"));
	write_title(s.script, plot, single ? text : NULL);
	free(text);
	if (single) {
		write_mark(s.script, first, "/knee", "knee");
		write_mark(s.script, first, "/capacity_per_s", "capacity");
		write_mark(s.script, first, "/least_depth", "least depth");
	}
	fprintf(s.script, "set xrange [%g:%g]\nset ylabel 'events per second'\n", s.x.low / 1.2,
		s.x.high * 1.2);
	if (s.x.high < 30 * s.x.low)
		fprintf(s.script, "set for [e = 0:8] for [m in '%s'] xtics add (m * 10**e)\n",
			s.x.high < 6 * s.x.low ? "2 3 4 5 6 8" : "2 5");
	write_range(s.script, "y", s.throughput);
	write_curves(&s, 2, "completed");
	fputs(rates ? ", x with lines lc '#888888' dt 2 title 'offered'\n" : "\n", s.script);

	write_time_axis(s.script, "y", s.latency);
	text = formatted("%s latency", s.goal ?: single ? "start" : "start.p99");
	fprintf(s.script, "unset label 1\nset xlabel '%s'\nset ylabel ",
		rates ? "offered events per second" : "depth");
	gnuplot_quote(s.script, text);
	free(text);
	fputc('\n', s.script);
	write_curves(&s, 4, s.goal ?: "p99");
	if (s.goal)
		fprintf(s.script, ", %g with lines lc '#e00000' lw 2 title 'limit'",
			saved_number(first, "/points/0/requirement/goals/0/limit_ns"));
	else if (single)
		fputs(", $points0 using 1:3 with linespoints lc '#d55e00' lw 2 pt 5 ps 0.6 title 'p50'",
		      s.script);
	fputs("\nunset multiplot\n", s.script);
	gnuplot_finish(s.script, plot->output);
}
