// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "commands.h"
#include "compare/capacity.h"
#include "load/quiet.h"
#include "plot/plot.h"
#include "report/judgement.h"
#include "report/report.h"
#include "report/result_json.h"
#include "system/machine.h"

#define RUN_NS	(250 * ABI_MS)
#define ENOUGH	0.95
#define ROW	"%10s %12s %10s %9s %9s %9s %9s\n"
#define JUDGED	"%10s %12s %10s %9s %9s %9s  %s\n"

struct sweep {
	struct list rates;
	struct list depths;
	struct requirement requirement;
	const char *svg;
	bool json;
	/* The one of the lists that is in use, and what each of its values gave. */
	struct list *values;
	const char *over;
	struct probe points[MAX_PROBES];
	unsigned int count;
};

static const struct cli_option options[] = {
	{ OPTION(struct sweep, rates, "rates", "LIST",
		 "rates to try, for 250ms each (1k,2k,5k and so on to 1M)"),
	  .parse = option_list, .unit = UNIT_RATE, .min = 1, .max = 1000000000 },
	{ OPTION(struct sweep, depths, "depths", "LIST", "depths to try instead"),
	  .parse = option_list, .min = 1, .max = HALFSYNC_MAX_DEPTH },
	REQUIRE_OPTION(struct sweep, "search for the highest rate that meets this"),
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
	if (!depths && load->extra.window)
		usage_error("a closed loop sets its own rate: sweep its --depths, or use compare");
	sweep->over = depths ? "depth" : "rate";
	sweep->values = depths ? &sweep->depths : &sweep->rates;
	if (given(depths ? load->config.depth : load->config.rate))
		usage_error("the sweep sets --%s itself: list the values in --%ss", sweep->over,
			    sweep->over);
	if (!sweep->values->count && !sweep->requirement.stated)
		*sweep->values = usual;
	qsort(sweep->values->at, sweep->values->count, sizeof(u64), compare_u64);
}

/* The figure that a table shows beside the median and the maximum. */
static struct goal shown_goal(const struct sweep *sweep)
{
	return sweep->requirement.count ? sweep->requirement.goals[0] :
					  (struct goal){ HALFSYNC_SPAN_TOTAL, P99, 0 };
}

static void print_heading(const struct sweep *sweep)
{
	struct goal goal = shown_goal(sweep), median = { goal.span, P50, 0 };

	machine_print();
	if (sweep->requirement.stated)
		printf("\n" JUDGED, sweep->over, "completed/s", "CPU/event", goal_name(&median).s,
		       goal_name(&goal).s, "lost", "outcome");
	else
		printf("\n" ROW, sweep->over, "completed/s", "CPU/event", "start p50", "p99", "max",
		       "lost");
}

static void print_point(const struct sweep *sweep, unsigned int index)
{
	const struct result *r = sweep->points[index].result;
	struct text value = show_exact(UNIT_COUNT, sweep->values->at[index]);
	struct goal goal = shown_goal(sweep);

	if (sweep->json)
		return;
	if (!index)
		print_heading(sweep);
	if (sweep->requirement.stated)
		printf(JUDGED, value.s, show_count(r->completed_per_s).s,
		       show_known_time(r->cpu_ns_per_event).s,
		       show_known_time(result_latency(r, goal.span, P50)).s,
		       show_known_time(goal_figure(&goal, r)).s, show_count(result_lost(r)).s,
		       outcome_names[sweep->points[index].outcome]);
	else
		printf(ROW, value.s, show_count(r->completed_per_s).s,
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

	load_must_end(&load, RUN_NS);
	wait_for_quiet();
	while (sweep->count < sweep->values->count && !latch_is_open(&interrupted)) {
		u64 value = sweep->values->at[sweep->count];
		struct result *result;

		*(sweep->depths.count ? &load.config.depth : &load.config.rate) = value;
		progress("sweep: %s %s", sweep->over, show_exact(UNIT_COUNT, value).s);
		result = run_load(&load);
		sweep->points[sweep->count] = (struct probe){
			result, outcome_of(&sweep->requirement, result)
		};
		print_point(sweep, sweep->count++);
		report_faults(result);
		ok &= result_ok(result);
	}
	return ok;
}

/* The rates that the search tries become the sweep's values. */
static bool search_points(struct sweep *sweep, struct load load)
{
	struct search search = {
		.title = "sweep", .load = load, .requirement = &sweep->requirement
	};

	/* Only for its checks: the search chooses each run's length. */
	load_must_end(&load, RUN_NS);
	wait_for_quiet();
	search_run(&search);
	exit_if_refused(search.refusal, search.reason);
	while (sweep->count < search.count) {
		sweep->points[sweep->count] = search.probes[sweep->count];
		sweep->rates.at[sweep->count] =
			search.probes[sweep->count].result->load.config.rate;
		print_point(sweep, sweep->count++);
	}
	return !search.failed;
}

/* The highest rate or the least depth that passes, or 0. */
static u64 best_passing(const struct sweep *sweep)
{
	u64 best = 0;

	for (unsigned int i = 0; i < sweep->count && !(best && sweep->depths.count); i++)
		if (sweep->points[i].outcome == OUTCOME_PASSES &&
		    !sweep->points[i].result->interrupted)
			best = sweep->values->at[i];
	return best;
}

/*
 * The last rate that is sustained, or 0 if that is none or the highest. Random
 * arrivals can fall short at a low rate by chance, so look from the top.
 */
static u64 knee_of_rates(const struct sweep *sweep)
{
	for (unsigned int i = sweep->count; i--;)
		if (sweep->points[i].result->completed_per_s >= ENOUGH * sweep->values->at[i])
			return i + 1 < sweep->count ? sweep->values->at[i] : 0;
	return 0;
}

/* The first depth that gives nearly the best throughput. */
static u64 knee_of_depths(const struct sweep *sweep)
{
	double best = 0;

	for (unsigned int i = 0; i < sweep->count; i++)
		best = fmax(best, sweep->points[i].result->completed_per_s);
	for (unsigned int i = 0; i < sweep->count; i++)
		if (sweep->points[i].result->completed_per_s >= ENOUGH * best)
			return sweep->values->at[i];
	return 0;
}

static json_object *describe(const struct sweep *sweep, u64 knee)
{
	json_object *document = document_new(), *points;

	put_string(document, "over", sweep->over);
	put_real(document, "knee", knee ?: NAN);
	put_bool(document, "interrupted", latch_is_open(&interrupted));
	if (sweep->requirement.stated) {
		put_string(document, "require", requirement_text(&sweep->requirement).s);
		put_real(document, sweep->depths.count ? "least_depth" : "capacity_per_s",
			 best_passing(sweep) ? (double)best_passing(sweep) : NAN);
	}
	points = put_array(document, "points");
	for (unsigned int i = 0; i < sweep->count; i++) {
		json_object *point = put_object(points, NULL);

		put_u64(point, "value", sweep->values->at[i]);
		put_result(point, sweep->points[i].result, NULL);
		put_judgement(point, &sweep->requirement, sweep->points[i].result);
		if (sweep->requirement.stated)
			put_string(point, "outcome", outcome_names[sweep->points[i].outcome]);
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

static void print_capacity(const struct sweep *sweep)
{
	struct requirement_text wanted = requirement_text(&sweep->requirement);
	const struct result *last = sweep->count ? sweep->points[0].result : NULL;
	u64 best = best_passing(sweep);

	if (best && sweep->depths.count) {
		printf("\nleast depth: %llu meets %s\n", best, wanted.s);
	} else if (best) {
		printf("\ncapacity: %s/s, %s, meets %s\n", show_exact(UNIT_RATE, best).s,
		       arrival_names[last->load.config.arrival], wanted.s);
	} else {
		printf("\nnone of these %ss meets %s\n", sweep->over, wanted.s);
		if (last && !sweep->depths.count && *first_miss(&sweep->requirement, last).s)
			print_wrapped("at the lowest: ", first_miss(&sweep->requirement, last).s);
	}
}

static int run(char **arguments)
{
	struct load load;
	struct sweep sweep = { };
	const struct option_group own = { "Sweeping", options, .values = &sweep };
	json_object *document;
	u64 knee;
	bool ok;

	load_parse(&load, &sweep_command, arguments, own);
	choose_values(&sweep, &load);
	requirement_prepare(&sweep.requirement, &load);
	if (sweep.requirement.stated && !sweep.depths.count)
		set_default(&load.config.arrival, HALFSYNC_POISSON);
	catch_interrupts();
	ok = sweep.values->count ? run_points(&sweep, load) : search_points(&sweep, load);
	knee = sweep.requirement.stated ? 0 :
	       sweep.depths.count ? knee_of_depths(&sweep) : knee_of_rates(&sweep);
	document = describe(&sweep, knee);
	if (sweep.json)
		document_print(json_object_get(document));
	else if (sweep.requirement.stated)
		print_capacity(&sweep);
	else
		print_knee(&sweep, knee);
	if (!sweep.json && latch_is_open(&interrupted))
		puts("interrupted before the end");
	if (sweep.svg && sweep.count)
		plot_draw(&(struct plot){
			{ &(struct saved){ document, "this sweep" }, 1, 1 },
			.output = sweep.svg, .span = HALFSYNC_DEFAULT
		});
	json_object_put(document);
	ok &= !sweep.requirement.stated || best_passing(&sweep);
	while (sweep.count)
		free(sweep.points[--sweep.count].result);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command sweep_command = {
	.name = "sweep",
	.summary = "Vary the rate or depth of a load, to find its capacity or knee",
	.example = "--rates 1k,2k,5k,10k,20k --work 100us --shards 1 --json",
	.run = run,
};
