// SPDX-License-Identifier: GPL-2.0
#include "commands.h"
#include "compare/ranking.h"
#include "load/quiet.h"
#include "report/report.h"
#include "system/machine.h"

#define RUN_NS	(250 * ABI_MS)

struct settings {
	struct list mechanisms;
	u64 repeat;
	u64 metric;
	bool json;
};

/* In the order of enum metric. */
static const char *const criteria[] = { "throughput", "cpu", "p50", "p99", NULL };

static const struct option options[] = {
	MECHANISMS_OPTION(struct settings),
	REPEAT_OPTION(struct settings, "runs of each mechanism, in turns (3, of 250ms each)"),
	{ OPTION(struct settings, metric, "by", "WHAT",
		 "what decides among those that keep up and do not stall (cpu)"), .words = criteria },
	JSON_OPTION(struct settings),
	{ }
};

static void exit_if_all_refused(const struct trial *trials)
{
	const struct trial *first = NULL;

	for (const struct trial *t = trials; t < trials + MECHANISMS; t++) {
		if (t->name && !t->refusal)
			return;
		if (t->name && !first)
			first = t;
	}
	exit_if_refused(first->refusal, first->reason);
}

static void print_json(const struct load *load, const struct settings *settings,
		       const struct trial *trials)
{
	json_object *document = document_new();

	put_config(document, load);
	put_u64(document, "repeat", settings->repeat);
	put_bool(document, "interrupted", latch_is_open(&interrupted));
	put_ranking(document, trials, settings->metric);
	document_print(document);
}

static int compare_mechanisms(char **arguments)
{
	struct settings settings = { .repeat = 3, .metric = METRIC_CPU };
	struct load load;
	const struct option_group own = { "Comparing", options, &settings };
	struct trial *trials;
	bool ok;

	load_parse(&load, &compare_command, arguments, own);
	if (given(load.config.mechanism))
		usage_error("compare tries every mechanism: use --mechanisms A,B to choose some");
	load_must_end(&load, RUN_NS);
	wait_for_quiet();
	trials = trials_of_mechanisms(&load, &settings.mechanisms);
	ok = trials_run(trials, MECHANISMS, settings.repeat, "compare");
	exit_if_all_refused(trials);

	load_settle(&load);
	if (settings.json) {
		print_json(&load, &settings, trials);
	} else {
		machine_print();
		report_traffic(&load);
		printf("%s of %llu interleaved run%s\n\n", latch_is_open(&interrupted) ?
		       "interrupted before the end" : "medians", settings.repeat,
		       plural(settings.repeat));
		ranking_print(trials, settings.metric);
	}
	free(trials);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command compare_command = {
	.name = "compare",
	.summary = "Run one load through every mechanism and name the best",
	.example = "--rate 20k --sleep 1ms --sleep-every 50",
	.run = compare_mechanisms,
};
