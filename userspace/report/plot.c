// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "gnuplot.h"
#include "plot.h"

static const char style[] =
	"set border 3 lc '#666666'\n"
	"set tics nomirror out\n"
	"set grid lc '#dddddd' dt 1\n"
	"set linetype 1 lc '#0072b2' lw 2 pt 7 ps 0.6\n"
	"set linetype 2 lc '#d55e00' lw 2 pt 5 ps 0.6\n"
	"set linetype 3 lc '#009e73' lw 2\n"
	"set linetype 4 lc '#888888' lw 1.5 dt 2\n"
	"set lmargin 11\n"
	"set rmargin 4\n"
	"set key left top Left reverse\n"
	"set logscale xy\n"
	"set format xy '%.0s%c'\n";

static __noreturn void malformed(const char *path)
{
	usage_error("not a result of 'halfsync load --json' or 'sweep --json': %s is missing or wrong",
		    path + 1);
}

/* @path is a JSON pointer, such as "/config/rate". */
static json_object *member(json_object *in, const char *path, json_type type)
{
	json_object *found;

	if (json_pointer_get(in, path, &found))
		malformed(path);
	if (!json_object_is_type(found, type) &&
	    !(type == json_type_double && json_object_is_type(found, json_type_int)))
		malformed(path);
	return found;
}

static double number(json_object *in, const char *path)
{
	double value = json_object_get_double(member(in, path, json_type_double));

	if (!(value >= 0 && value < 1e20))
		malformed(path);
	return value;
}

static const char *string(json_object *in, const char *path)
{
	return json_object_get_string(member(in, path, json_type_string));
}

/* The second line always names the instrument. */
static void write_title(FILE *script, json_object *document, json_object *run, const char *title)
{
	char text[200];

	snprintf(text, sizeof(text), "%s, %s", string(run, "/config/mechanism"),
		 string(run, "/config/policy"));
	gnuplot_quote(script, title ?: text);
	snprintf(text, sizeof(text), "Linux %s, clock: %s", string(document, "/kernel"),
		 string(document, "/clock"));
	fputs(".\"\\n\".", script);
	gnuplot_quote(script, text);
	fputc('\n', script);
}

/* Whole decades around the data, so that a single point has a range too. */
static void write_range(FILE *script, const char *axis, double low, double high)
{
	fprintf(script, "set %srange [%g:%g]\n", axis, pow(10, floor(log10(low * 0.99))),
		pow(10, ceil(log10(high * 1.01))));
}

static void write_time_tics(FILE *script, const char *axis)
{
	fprintf(script, "set %stics (", axis);
	for (u64 ns = 1; ns <= 1000 * ABI_SECOND; ns *= 10)
		fprintf(script, "%s'%s' %llu.0", ns > 1 ? ", " : "", show_exact(UNIT_TIME, ns).s, ns);
	fputs(")\n", script);
}

struct extent {
	double low, high;
};

/* A logarithmic axis has no zero. */
static double stretch(struct extent *extent, double value)
{
	value = fmax(value, 1);
	extent->low = extent->low ? fmin(extent->low, value) : value;
	extent->high = fmax(extent->high, value);
	return value;
}

static void write_mark(FILE *script, json_object *document, const char *path, const char *label)
{
	if (json_object_object_get(document, path + 1))
		fprintf(script, "mark = %g\nset arrow from mark, graph 0 to mark, graph 1 nohead lt 3\n"
			"set label 1 '%s' at mark, graph 0.08 offset 0.7,0 tc lt 3\n",
			fmax(number(document, path), 1), label);
}

static void write_sweep(FILE *script, json_object *document, const char *title)
{
	json_object *points = member(document, "/points", json_type_array);
	bool rates = !strcmp(string(document, "/over"), "rate");
	struct extent x = { }, throughput = { }, latency = { };
	json_object *goal = NULL;
	const char *name = "p99";

	/* A sweep with a latency goal shows that figure, and its limit. */
	if (!json_pointer_get(points, "/0/requirement/goals/0", &goal))
		name = string(goal, "/name");

	fputs("$points << END\n", script);
	for (size_t i = 0; i < json_object_array_length(points); i++) {
		json_object *point = json_object_array_get_idx(points, i);
		bool timed = !goal || number(point, "/latency_ns/total/count");

		fprintf(script, "%g %g %g %g\n", stretch(&x, number(point, "/value")),
			stretch(&throughput, number(point, "/completed_per_s")),
			stretch(&latency, number(point, goal ? "/requirement/goals/0/limit_ns" :
							       "/latency_ns/start/p50")),
			stretch(&latency, number(point, goal && timed ?
						 "/requirement/goals/0/measured_ns" :
						 "/latency_ns/start/p99")));
	}
	fputs("END\nset multiplot layout 2,1 title ", script);
	write_title(script, document, member(document, "/points/0", json_type_object), title);
	write_mark(script, document, "/knee", "knee");
	write_mark(script, document, "/capacity_per_s", "capacity");
	write_mark(script, document, "/least_depth", "least depth");
	fprintf(script, "set xrange [%g:%g]\n", x.low / 1.2, x.high * 1.2);
	write_range(script, "y", throughput.low, throughput.high);
	fprintf(script, "set ylabel 'events per second'\n"
		"plot $points using 1:2 with linespoints lt 1 title 'completed'%s\n",
		rates ? ", x with lines lt 4 title 'offered'" : "");
	write_range(script, "y", latency.low, latency.high);
	write_time_tics(script, "y");
	fprintf(script, "unset label 1\nset ylabel '%slatency'\nset xlabel '%s'\n"
		"plot $points using 1:4 with linespoints lt 2 title ", goal ? "" : "start ",
		rates ? "offered events per second" : "depth");
	gnuplot_quote(script, name);
	fprintf(script, ", $points using 1:3 with %s\nunset multiplot\n",
		goal ? "lines lt 4 title 'limit'" : "linespoints lt 1 title 'p50'");
}

/* Merges the bins into eight bars to each doubling. */
static void write_bars(FILE *script, json_object *bins, struct extent *x, struct extent *y)
{
	enum { MERGED = 1 << (HALFSYNC_BIN_BITS - 3) };
	double bars[HALFSYNC_BINS / MERGED] = { }, ends[COUNT_OF(bars)] = { };

	for (size_t i = 0; i < json_object_array_length(bins); i++) {
		json_object *bin = json_object_array_get_idx(bins, i);
		unsigned int bar = histogram_bin(fmin(number(bin, "/0"), 1e18)) / MERGED;

		bars[bar] += number(bin, "/2");
		/* The last bin reaches as far as the longest event. */
		ends[bar] = fmax(number(bin, "/1"), histogram_bin_start((bar + 1) * MERGED));
	}
	for (unsigned int i = 0; i < COUNT_OF(bars); i++)
		if (bars[i])
			fprintf(script, "%g %g %g\n", stretch(x, histogram_bin_start(i * MERGED)),
				stretch(x, ends[i]), stretch(y, bars[i]));
}

static void write_histogram(FILE *script, json_object *document, const char *title)
{
	struct extent x = { }, y = { };

	fputs("$start << END\n", script);
	write_bars(script, member(document, "/histograms/start", json_type_array), &x, &y);
	fputs("END\n$total << END\n", script);
	write_bars(script, member(document, "/histograms/total", json_type_array), &x, &y);
	if (!y.high)
		usage_error("nothing to plot: the run timed no event");
	fputs("END\nset title ", script);
	write_title(script, document, document, title);
	write_range(script, "x", x.low, x.high);
	write_time_tics(script, "x");
	fprintf(script, "set yrange [0.5:%g]\n", 5 * y.high);
	fputs("set xlabel 'latency'\nset ylabel 'timed events'\nset key top right\n"
	      "set style fill transparent solid 0.55 noborder\n"
	      "plot $start using 1:3:1:2:(0.5):3 with boxxyerror lt 1 title 'due to handler', \\\n"
	      "$total using 1:3:1:2:(0.5):3 with boxxyerror lt 2 title 'due to done'\n", script);
}

void plot_document(json_object *document, const char *title, const char *path)
{
	double version = number(document, "/version");
	const char *command;
	FILE *script;
	bool sweep;

	if (version != DOCUMENT_VERSION)
		usage_error("the JSON has version %g, and this tool reads version %d", version,
			    DOCUMENT_VERSION);
	command = string(document, "/command");
	sweep = !strcmp(command, "sweep");
	if (!sweep && strcmp(command, "load"))
		usage_error("only the JSON of 'load' and 'sweep' can be drawn, not that of '%s'",
			    command);
	script = gnuplot_begin(800, sweep ? 640 : 480);
	fputs(style, script);
	(sweep ? write_sweep : write_histogram)(script, document, title);
	gnuplot_finish(script, path);
}
