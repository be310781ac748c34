// SPDX-License-Identifier: GPL-2.0
#include "cli/quoting.h"
#include "commands.h"
#include "report/judgement.h"
#include "report/report.h"
#include "report/result_json.h"
#include "size/plan.h"
#include "system/machine.h"

/* At a lower rate than this, a run of one second might have no events at all. */
#define FEWEST_BURSTS	10

/**
 * struct settings - what size was asked
 * @load: with what size assumes, but without the plan
 * @requirement: for the run that confirms the plan
 * @service_ns: work and sleep together; 0 until it is known
 * @budget_ns: 0 if there is none
 * @measure: run the plan
 * @json: print JSON
 * @options: for "halfsync load", to describe @load
 */
struct settings {
	struct load load;
	struct requirement requirement;
	u64 service_ns;
	u64 budget_ns;
	bool measure;
	bool json;
	char *options;
};

/* Those with nothing but a name are as in "load". */
static const struct cli_option load_options[] = {
	{ OPTION(struct load, config.rate, "rate", "R", "events per second"),
	  .unit = UNIT_RATE, .min = 1 },
	{ OPTION(struct load, config.arrival, "arrival", "A", "their spacing (poisson)") },
	{ .name = "burst" }, { .name = "window" }, { .name = "response" }, { .name = "replay" },
	{ .name = "irq" }, { .name = "seed" }, { .name = "work" }, { .name = "sleep" },
	{ .name = "sleep-every" }, { .name = "count" }, { .name = "duration" },
	{ .name = "background" }, { .name = "deep-idle" }, { }
};

static const struct cli_option options[] = {
	{ OPTION(struct settings, service_ns, "service", "T",
		 "time that one event keeps a worker: its --work, and sleep for the rest"),
	  .unit = UNIT_TIME, .min = 1, .max = ABI_SECOND },
	{ OPTION(struct settings, budget_ns, "budget", "T",
		 "longest that an event may wait for a worker"),
	  .unit = UNIT_TIME, .min = 1, .max = 3600 * ABI_SECOND },
	REQUIRE_OPTION(struct settings, "what the advice must meet"),
	{ OPTION(struct settings, load.config.shards, "shards", "N",
		 "CPUs to spread over (the fewest of this machine's)") },
	{ OPTION(struct settings, measure, "measure", NULL, "confirm the advice by running it") },
	JSON_OPTION(struct settings),
	{ }
};

static void add_option(struct settings *s, const char *name, const char *value)
{
	append_quoted(&s->options, name);
	append_quoted(&s->options, value);
}

static void resolve_service(struct settings *s)
{
	struct load *load = &s->load;
	u64 work_ns = load_mean_work_ns(load);

	if (!s->service_ns) {
		if (!load->replay && !work_ns && !load_sleeps(load))
			usage_error("size needs --service, or --work and --sleep");
		s->service_ns = work_ns + load_mean_sleep_ns(load);
		return;
	}
	if (load_sleeps(load) || given(load->config.sleep_every) ||
	    load->extra.flags & HALFSYNC_LOAD_REPLAY_SLEEP)
		usage_error("--service less --work is the sleep, so give --service or the sleep, not both");
	if (work_ns > s->service_ns)
		usage_error("--work is a part of --service, so it cannot be longer");
	load->config.sleep_ns = s->service_ns - work_ns;
	if (load->config.sleep_ns)
		add_option(s, "--sleep", show_exact(UNIT_TIME, load->config.sleep_ns).s);
}

static void resolve_arrivals(struct settings *s)
{
	struct halfsync_config *c = &s->load.config;
	struct load resolved;

	if (!given(c->rate) && !s->load.replay && !s->load.extra.window)
		usage_error("size needs --rate");
	if (!given(c->arrival)) {
		c->arrival = HALFSYNC_POISSON;
		add_option(s, "--arrival", arrival_names[c->arrival]);
	}
	resolved = s->load;
	load_resolve(&resolved);
	if (c->arrival == HALFSYNC_POISSON && c->rate < FEWEST_BURSTS * resolved.config.burst &&
	    !given(c->count) && !given(c->duration_ns)) {
		c->count = FEWEST_BURSTS * resolved.config.burst;
		add_option(s, "--count", show_exact(UNIT_COUNT, c->count).s);
	}
}

/*
 * A budget is planned for every event. A run is held to it at p99, because its
 * worst event says more about the machine's other tasks than about the plan.
 */
static struct requirement resolve_requirement(struct settings *s)
{
	struct requirement planned = s->requirement;

	if (!s->budget_ns && !planned.stated)
		usage_error("size needs --budget or --require");
	if (s->budget_ns) {
		requirement_add(&planned, (struct goal){ HALFSYNC_SPAN_START, P100, s->budget_ns });
		requirement_add(&s->requirement,
				(struct goal){ HALFSYNC_SPAN_START, P99, s->budget_ns });
	}
	return planned;
}

static void add_plan_options(struct settings *s, const struct plan *plan)
{
	add_option(s, "--shards", show_exact(UNIT_COUNT, plan->shards).s);
	add_option(s, "--workers", show_exact(UNIT_COUNT, plan->workers).s);
	add_option(s, "--depth", show_exact(UNIT_COUNT, plan->depth).s);
	add_option(s, "--require", requirement_text(&s->requirement).s);
}

static double busy_workers(const struct settings *s, const struct plan *plan)
{
	return (double)plan->rate * s->service_ns / 1e9;
}

static void print_plan(const struct settings *s, const struct requirement *planned,
		       const struct plan *plan)
{
	printf("Little's law: %s/s x %s keeps %.4g workers busy. Arrivals: %s.\n",
	       show_exact(UNIT_RATE, plan->rate).s, show_exact(UNIT_TIME, s->service_ns).s,
	       busy_workers(s, plan), arrival_names[s->load.config.arrival]);
	if (plan->obstacle[0]) {
		print_wrapped("This load cannot be served: ", plan->obstacle);
		return;
	}
	printf("\n  shards   %llu\n", plan->shards);
	printf("  workers  %-6llu per shard, %.0f%% used, hand-off included\n", plan->workers,
	       100 * plan->utilisation);
	printf("  depth    %-6llu per shard; in the forecast the longest queue is %llu\n",
	       plan->depth, plan->backlog);
	for (unsigned int i = 0; i < planned->count; i++)
		printf("%sForecast %s: %s, for a limit of %s\n", i ? "" : "\n",
		       goal_name(&planned->goals[i]).s, show_time(plan->figures[i]).s,
		       show_exact(UNIT_TIME, planned->goals[i].limit_ns).s);
	if (plan->utilisation > PLAN_UTILISATION && !s->load.extra.window)
		puts("\nThat leaves little slack for bursts: consider more --shards.");
	printf("\nhalfsync load%s\n", s->options);
}

static void put_plan(json_object *to, const struct settings *s, const struct requirement *planned,
		     const struct plan *plan)
{
	json_object *forecast;

	put_u64(to, "rate", plan->rate);
	put_string(to, "arrival", arrival_names[s->load.config.arrival]);
	put_u64(to, "service_ns", s->service_ns);
	put_u64(to, "budget_ns", s->budget_ns);
	put_real(to, "busy_workers", busy_workers(s, plan));
	put_bool(to, "feasible", !plan->obstacle[0]);
	if (plan->obstacle[0]) {
		put_string(to, "reason", plan->obstacle);
		return;
	}
	put_u64(to, "shards", plan->shards);
	put_u64(to, "workers", plan->workers);
	put_u64(to, "depth", plan->depth);
	put_real(to, "utilisation", plan->utilisation);
	put_string(to, "options", s->options + 1);
	forecast = put_object(to, "forecast_ns");
	for (unsigned int i = 0; i < planned->count; i++)
		put_u64(forecast, goal_name(&planned->goals[i]).s, plan->figures[i]);
}

static bool measure(const struct settings *s, const struct plan *plan, json_object *document)
{
	struct load load = plan_apply(plan, &s->load);
	struct result *result;
	bool confirmed;

	requirement_prepare(&s->requirement, &load);
	requirement_keep_worst(&s->requirement, &load);
	result = run_load(&load);
	confirmed = result_ok(result) && requirement_met(&s->requirement, result);
	if (document) {
		put_bool(document, "confirmed", confirmed);
		put_judgement(document, &s->requirement, result);
		put_result(put_object(document, "measured"), result, NULL);
	} else {
		putchar('\n');
		machine_print();
		printf("%s: %s completed/s, %llu lost, p99 wait %s, median service %s\n",
		       confirmed ? "confirmed" : "NOT confirmed",
		       show_count(result->completed_per_s).s, result_lost(result),
		       show_time(result_latency(result, HALFSYNC_SPAN_START, P99)).s,
		       show_time(result_latency(result, HALFSYNC_SPAN_SERVICE, P50)).s);
		report_judgement(&s->requirement, result);
	}
	report_faults(result);
	history_free(&result->worst);
	free(result);
	return confirmed;
}

static int run(char **arguments)
{
	struct settings s = { };
	struct requirement planned;
	json_object *document;
	struct plan plan;
	bool ok;

	load_parse_only(&s.load, load_options, &size_command, arguments,
			(struct option_group){ "Sizing", options, .values = &s });
	if (!s.measure && (given(s.load.config.duration_ns) || s.load.background))
		usage_error("--duration and --background need --measure");
	s.options = s.load.typed;
	resolve_arrivals(&s);
	resolve_service(&s);
	planned = resolve_requirement(&s);

	plan = plan_load(&s.load, &planned);
	add_plan_options(&s, &plan);
	document = s.json ? document_new() : NULL;
	if (document)
		put_plan(document, &s, &planned, &plan);
	else
		print_plan(&s, &planned, &plan);
	ok = !plan.obstacle[0] && (!s.measure || measure(&s, &plan, document));
	if (document)
		document_print(document);
	free(s.options);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command size_command = {
	.name = "size",
	.summary = "Work out the workers and depth that a load needs",
	.example = "--rate 5k --service 2ms --budget 20ms --measure",
	.run = run,
};
