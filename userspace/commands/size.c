// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "commands.h"
#include "report/document.h"
#include "report/report.h"
#include "system/machine.h"

/* Waiting grows without bound as a pool nears full use, so leave some slack. */
#define UTILISATION	0.8

struct settings {
	struct load load;
	u64 service_ns;
	u64 budget_ns;
	bool measure;
	bool json;
};

/* @workers and @depth are per shard. */
struct plan {
	u64 shards;
	u64 workers;
	u64 depth;
	u64 interval_ns;
	double utilisation;
	char obstacle[200];
};

#define SETTING(field, ...)	OPTION(struct settings, load.config.field, __VA_ARGS__)

static const struct option options[] = {
	{ SETTING(rate, "rate", "R", "events per second (required)"), .unit = UNIT_RATE, .min = 1 },
	{ OPTION(struct settings, service_ns, "service", "T",
		 "time that one event keeps a worker (required)"),
	  .unit = UNIT_TIME, .min = 1, .max = ABI_SECOND },
	{ OPTION(struct settings, budget_ns, "budget", "T",
		 "longest that an event may wait for a worker (required)"),
	  .unit = UNIT_TIME, .min = 1, .max = 3600 * ABI_SECOND },
	{ SETTING(work_ns, "work", "T", "the part of --service that is CPU time, not sleep (0)"),
	  .unit = UNIT_TIME },
	{ SETTING(shards, "shards", "N", "CPUs to spread over (the fewest of this machine's)") },
	{ OPTION(struct settings, measure, "measure", NULL, "confirm the advice by running it") },
	{ SETTING(duration_ns, "duration", "T", "length of that run (1s)"), .unit = UNIT_TIME },
	{ SETTING(arrival, "arrival", "A", "spacing of its events") },
	JSON_OPTION(struct settings),
	{ }
};

static struct plan plan_with(const struct settings *s, u64 shards, u64 workers)
{
	const struct halfsync_config *c = &s->load.config;
	u64 interval_ns = abi_service_interval_ns(c->work_ns, c->sleep_ns, workers);

	return (struct plan){
		.shards = shards,
		.workers = workers,
		.depth = smaller(abi_depth_for_budget(s->budget_ns, interval_ns, 1),
				 HALFSYNC_MAX_DEPTH),
		.interval_ns = interval_ns,
		.utilisation = (double)c->rate * interval_ns / 1e9 / shards,
	};
}

/* The fewest workers that leave slack or, failing that, that do as well as any number. */
static struct plan plan_shards(const struct settings *s, u64 shards)
{
	u64 best_ns = plan_with(s, shards, HALFSYNC_MAX_WORKERS).interval_ns;
	struct plan plan = plan_with(s, shards, 1);

	while ((plan.utilisation > UTILISATION || !plan.depth) && plan.interval_ns > best_ns)
		plan = plan_with(s, shards, plan.workers + 1);
	return plan;
}

static struct plan make_plan(const struct settings *s)
{
	u64 chosen = s->load.config.shards;
	struct plan plan = plan_shards(s, given_or(chosen, 1));

	while (!given(chosen) && plan.utilisation > UTILISATION && plan.shards < machine_cpus())
		plan = plan_shards(s, plan.shards + 1);
	if (plan.utilisation >= 1)
		snprintf(plan.obstacle, sizeof(plan.obstacle),
			 "%llu shard%s can complete %s/s at most, limited by %s. This rate needs --shards %.0f, each on a CPU of its own.",
			 plan.shards, plural(plan.shards),
			 show_count(1e9 * plan.shards / plan.interval_ns).s,
			 plan.workers == HALFSYNC_MAX_WORKERS ? "256 workers each" : "CPU time",
			 ceil(plan.utilisation * plan.shards / UTILISATION));
	else if (!plan.depth)
		snprintf(plan.obstacle, sizeof(plan.obstacle),
			 "a worker comes free only every %s, so even a depth of 1 can overrun a budget of %s.",
			 show_time(plan.interval_ns).s, show_time(s->budget_ns).s);
	return plan;
}

static double busy_workers(const struct settings *s)
{
	return (double)s->load.config.rate * s->service_ns / 1e9;
}

static void print_plan(const struct settings *s, const struct plan *plan)
{
	printf("Little's law: %s/s x %s keeps %.4g workers busy.\n",
	       show_exact(UNIT_RATE, s->load.config.rate).s, show_exact(UNIT_TIME, s->service_ns).s,
	       busy_workers(s));
	if (plan->obstacle[0]) {
		print_wrapped("This load cannot be served: ", plan->obstacle);
		return;
	}
	printf("\n  shards   %-6llu\n", plan->shards);
	printf("  workers  %-6llu per shard, %.0f%% used, hand-off included\n", plan->workers,
	       100 * plan->utilisation);
	printf("  depth    %-6llu per shard: a full queue and device FIFO clear in %s\n",
	       plan->depth, show_time(2.0 * plan->depth * plan->interval_ns).s);
	if (plan->utilisation > UTILISATION)
		puts("\nThat leaves little slack for bursts: consider more --shards.");
	printf("\nhalfsync load --rate %s --shards %llu --workers %llu --depth %llu",
	       show_exact(UNIT_RATE, s->load.config.rate).s, plan->shards, plan->workers,
	       plan->depth);
	if (s->load.config.sleep_ns)
		printf(" --sleep %s", show_exact(UNIT_TIME, s->load.config.sleep_ns).s);
	if (s->load.config.work_ns)
		printf(" --work %s", show_exact(UNIT_TIME, s->load.config.work_ns).s);
	putchar('\n');
}

static void put_plan(json_object *to, const struct settings *s, const struct plan *plan)
{
	put_u64(to, "rate", s->load.config.rate);
	put_u64(to, "service_ns", s->service_ns);
	put_u64(to, "budget_ns", s->budget_ns);
	put_real(to, "busy_workers", busy_workers(s));
	put_bool(to, "feasible", !plan->obstacle[0]);
	if (plan->obstacle[0]) {
		put_string(to, "reason", plan->obstacle);
		return;
	}
	put_u64(to, "shards", plan->shards);
	put_u64(to, "workers", plan->workers);
	put_u64(to, "depth", plan->depth);
	put_real(to, "utilisation", plan->utilisation);
}

static bool measure(const struct settings *s, const struct plan *plan, json_object *document)
{
	struct load load = s->load;
	struct result *result;
	u64 lost, wait_ns;
	bool confirmed;

	load.config.shards = plan->shards;
	load.config.min_workers = plan->workers;
	load.config.max_workers = plan->workers;
	load.config.depth = plan->depth;
	result = run_load(&load);
	lost = counters_lost(&result->stats.counters);
	wait_ns = result_latency(result, HALFSYNC_SPAN_START, P99);
	confirmed = result_ok(result) && result->stats.counters.completed && !lost &&
		    wait_ns <= s->budget_ns;
	if (document) {
		put_bool(document, "confirmed", confirmed);
		put_result(put_object(document, "measured"), result, NULL);
	} else {
		putchar('\n');
		machine_print();
		printf("%s: %s completed/s, %llu lost, p99 wait %s, median service %s\n",
		       confirmed ? "confirmed" : "NOT confirmed",
		       show_count(result->completed_per_s).s, lost, show_time(wait_ns).s,
		       show_time(result_latency(result, HALFSYNC_SPAN_SERVICE, P50)).s);
	}
	report_faults(result);
	free(result);
	return confirmed;
}

static int run(char **arguments)
{
	struct settings s = { .load = load_defaults() };
	const struct option_group groups[] = { { "Options", options, &s }, { } };
	struct halfsync_config *c = &s.load.config;
	json_object *document;
	struct plan plan;
	bool ok;

	options_parse(&size_command, arguments, groups);
	if (!given(c->rate) || !s.service_ns || !s.budget_ns)
		usage_error("size needs %s", !given(c->rate) ? "--rate" :
			    !s.service_ns ? "--service" : "--budget");
	if (!s.measure && (given(c->duration_ns) || given(c->arrival)))
		usage_error("--duration and --arrival need --measure");
	set_default(&c->work_ns, 0);
	if (c->work_ns > s.service_ns)
		usage_error("--work is a part of --service, so it cannot be longer");
	c->sleep_ns = s.service_ns - c->work_ns;

	plan = make_plan(&s);
	document = s.json ? document_new() : NULL;
	if (document)
		put_plan(document, &s, &plan);
	else
		print_plan(&s, &plan);
	ok = !plan.obstacle[0] && (!s.measure || measure(&s, &plan, document));
	if (document)
		document_print(document);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command size_command = {
	.name = "size",
	.summary = "Work out workers and depth for a load, by Little's law",
	.example = "--rate 5k --service 2ms --budget 20ms --measure",
	.run = run,
};
