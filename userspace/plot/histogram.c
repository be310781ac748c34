// SPDX-License-Identifier: GPL-2.0
/* One load's latencies, as a histogram. */
#include <math.h>

#include "canvas.h"
#include "report/report.h"

/* Merges the bins into eight bars to each doubling. */
static void write_bars(FILE *script, struct saved bins, struct extent *x, struct extent *y)
{
	enum { MERGED = 1 << (HALFSYNC_BIN_BITS - 3) };
	double bars[HALFSYNC_BINS / MERGED] = { }, ends[COUNT_OF(bars)] = { };

	for (size_t i = 0; i < saved_length(bins); i++) {
		struct saved bin = saved_at(bins, i);
		unsigned int bar = histogram_bin(fmin(saved_number(bin, "/0"), 1e18)) / MERGED;

		bars[bar] += saved_number(bin, "/2");
		/* The last bin reaches as far as the longest event. */
		ends[bar] = fmax(saved_number(bin, "/1"), histogram_bin_start((bar + 1) * MERGED));
	}
	for (unsigned int i = 0; i < COUNT_OF(bars); i++)
		if (bars[i])
			fprintf(script, "%g %g %g\n", stretch(x, histogram_bin_start(i * MERGED)),
				stretch(x, ends[i]), stretch(y, bars[i]));
}

void draw_histogram(const struct plot *plot)
{
	struct saved run = plot->documents.at[0];
	struct requirement requirement = saved_requirement(run);
	FILE *script = canvas_begin(plot, 800, 500);
	struct extent x = { }, y = { };
	char *subject;

	fputs("$start << END\n", script);
	write_bars(script, saved_member(run, "/histograms/start", json_type_array), &x, &y);
	fputs("END\n$total << END\n", script);
	write_bars(script, saved_member(run, "/histograms/total", json_type_array), &x, &y);
	if (!y.high)
		usage_error("nothing to plot: the run timed no event");
	fputs("END\nset title ", script);
	subject = formatted("%s, %s", saved_string(run, "/config/mechanism"),
			    saved_string(run, "/config/policy"));
	write_title(script, plot, subject);
	free(subject);
	for (unsigned int i = 0; i < requirement.count; i++)
		fprintf(script,
			"x = %g\nset arrow from x, graph 0 to x, graph 0.86 nohead front lw 2 dt 2\n"
			"set label '%s limit' at x, graph 0.84 right rotate offset -1,0 front\n",
			stretch(&x, requirement.goals[i].limit_ns),
			goal_name(&requirement.goals[i]).s);
	fputs("set logscale xy\nset format y '%.0s%c'\n", script);
	write_time_axis(script, "x", x);
	fprintf(script, "set yrange [0.5:%g]\n", 2 * pow(y.high, 1.25) + 2);
	fprintf(script, "set xlabel 'latency'\nset ylabel 'events'\nset key top right\n"
		"set style fill transparent solid 0.55 noborder\n"
		"plot $start using 1:3:1:2:(0.5):3 with boxxyerror lc '#0072b2' title '%s', \\\n"
		"$total using 1:3:1:2:(0.5):3 with boxxyerror lc '#d55e00' title '%s'\n",
		span_meanings[HALFSYNC_SPAN_START], span_meanings[HALFSYNC_SPAN_TOTAL]);
	gnuplot_finish(script, plot->output);
}
