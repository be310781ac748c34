// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "commands.h"
#include "load/quiet.h"
#include "report/plot.h"
#include "report/report.h"
#include "system/machine.h"

#define RUN_NS	(250 * ABI_MS)
#define ENOUGH	0.95
#define ROW	"%10s %12s %10s %9s %9s %9s %9s\n"

struct sweep {
	struct list rates;
	struct list depths;
	const char *svg;
	bool json;
	/* The one of the lists that is in use, and what each of its values gave. */
	struct list *values;
	const char *over;
	struct result *points[LIST_MAX];
	unsigned int count;
};

static const struct option options[] = {
	{ OPTION(struct sweep, rates, "rates", "LIST",
		 "rates to try, for 250ms each (1k,2k,5k and so on to 1M)"),
	  .parse = option_list, .unit = UNIT_RATE, .min = 1, .max = 1000000000 },
	{ OPTION(struct sweep, depths, "depths", "LIST", "depths to try instead"),
	  .parse = option_list, .min = 1, .max = HALFSYNC_MAX_DEPTH },
	{ OPTION(struct sweep, svg, "svg", "FILE", "also draw the result, with gnuplot"),
	  .parse = option_string },
	JSON_OPTION(struct sweep),
	{ }
};

static void choose_values(struct sweep *sweep, const struct load *load)
{
	static const struct list usual = {
		10, { 1000, 2000, 5000, 10000, 20000, 50000, 100000, 200000, 500000, 1000000 }
	};
	bool depths = sweep->depths.count;

	if (depths && sweep->rates.count)
		usage_error("give --rates or --depths, not both");
	sweep->over = depths ? "depth" : "rate";
	sweep->values = depths ? &sweep->depths : &sweep->rates;
	if (given(depths ? load->config.depth : load->config.rate))
		usage_error("the sweep sets --%s itself: list the values in --%ss", sweep->over,
			    sweep->over);
	if (!sweep->values->count)
		*sweep->values = usual;
	qsort(sweep->values->at, sweep->values->count, sizeof(u64), compare_u64);
}

static void print_point(u64 value, const struct result *r)
{
	printf(ROW, show_exact(UNIT_COUNT, value).s, show_count(r->completed_per_s).s,
	       show_known_time(r->cpu_ns_per_event).s,
	       show_known_time(result_latency(r, HALFSYNC_SPAN_START, P50)).s,
	       show_known_time(result_latency(r, HALFSYNC_SPAN_START, P99)).s,
	       show_known_time(result_latency(r, HALFSYNC_SPAN_START, P100)).s,
	       show_count(counters_lost(&r->stats.counters)).s);
	fflush(stdout);
}

static bool run_points(struct sweep *sweep, struct load load)
{
	bool ok = true;

	while (sweep->count < sweep->values->count && !latch_is_open(&interrupted)) {
		u64 value = sweep->values->at[sweep->count];
		struct result *result;

		*(sweep->depths.count ? &load.config.depth : &load.config.rate) = value;
		progress("sweep: %s %s", sweep->over, show_exact(UNIT_COUNT, value).s);
		result = run_load(&load);
		if (!sweep->json && !sweep->count) {
			machine_print();
			printf("\n" ROW, sweep->over, "completed/s", "CPU/event", "start p50", "p99",
			       "max", "lost");
		}
		if (!sweep->json)
			print_point(value, result);
		report_faults(result);
		ok &= result_ok(result);
		sweep->points[sweep->count++] = result;
	}
	return ok;
}

/*
 * The last rate that is sustained, or 0 if that is none or the highest. Random
 * arrivals can fall short at a low rate by chance, so look from the top.
 */
static u64 knee_of_rates(const struct sweep *sweep)
{
	for (unsigned int i = sweep->count; i--;)
		if (sweep->points[i]->completed_per_s >= ENOUGH * sweep->values->at[i])
			return i + 1 < sweep->count ? sweep->values->at[i] : 0;
	return 0;
}

/* The first depth that gives nearly the best throughput. */
static u64 knee_of_depths(const struct sweep *sweep)
{
	double best = 0;

	for (unsigned int i = 0; i < sweep->count; i++)
		best = fmax(best, sweep->points[i]->completed_per_s);
	for (unsigned int i = 0; i < sweep->count; i++)
		if (sweep->points[i]->completed_per_s >= ENOUGH * best)
			return sweep->values->at[i];
	return 0;
}

static json_object *describe(const struct sweep *sweep, u64 knee)
{
	json_object *document = document_new(), *points;

	put_string(document, "over", sweep->over);
	put_real(document, "knee", knee ?: NAN);
	points = put_array(document, "points");
	for (unsigned int i = 0; i < sweep->count; i++) {
		json_object *point = put_object(points, NULL);

		put_u64(point, "value", sweep->values->at[i]);
		put_result(point, sweep->points[i], NULL);
	}
	return document;
}

static void print_knee(const struct sweep *sweep, u64 knee)
{
	if (!knee)
		puts("\nknee: outside these rates");
	else if (sweep->depths.count)
		printf("\nknee: depth %llu; a deeper queue adds under 5%% throughput\n", knee);
	else
		printf("\nknee: %s/s; the next rate is not sustained\n",
		       show_exact(UNIT_RATE, knee).s);
}

static int run(char **arguments)
{
	struct load load;
	struct sweep sweep = { };
	const struct option_group own = { "Sweeping", options, &sweep };
	json_object *document;
	u64 knee;
	bool ok;

	load_parse(&load, &sweep_command, arguments, own);
	choose_values(&sweep, &load);
	load_must_end(&load, RUN_NS);
	wait_for_quiet();
	ok = run_points(&sweep, load);
	knee = sweep.depths.count ? knee_of_depths(&sweep) : knee_of_rates(&sweep);
	document = describe(&sweep, knee);
	if (sweep.json)
		document_print(json_object_get(document));
	else
		print_knee(&sweep, knee);
	if (sweep.svg)
		plot_document(document, NULL, sweep.svg);
	json_object_put(document);
	while (sweep.count)
		free(sweep.points[--sweep.count]);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command sweep_command = {
	.name = "sweep",
	.summary = "Run a load at several rates or depths, and find the knee",
	.example = "--rates 1k,2k,5k,10k,20k --work 100us --shards 1 --json",
	.run = run,
};
