// SPDX-License-Identifier: GPL-2.0
#include "cli/quoting.h"
#include "commands.h"
#include "compare/comparison.h"
#include "load/quiet.h"
#include "report/report.h"
#include "system/machine.h"

#define RUN_NS	(250 * ABI_MS)

struct settings {
	struct list mechanisms;
	u64 repeat;
	u64 metric;
	struct requirement requirement;
	bool json;
};

static const char *const criteria[] = { "throughput", "cpu", "p50", "p99", NULL };
static const enum metric criteria_metrics[] = {
	METRIC_THROUGHPUT, METRIC_CPU, METRIC_START_P50, METRIC_START_P99
};

static void parse_criterion(const struct cli_option *option, const char *text, void *target)
{
	*(u64 *)target = criteria_metrics[option_number(option, text)];
}

static const struct cli_option options[] = {
	REQUIRE_OPTION(struct settings, "also try moderation, and name the best that meets this"),
	MECHANISMS_OPTION(struct settings),
	REPEAT_OPTION(struct settings, "runs of each mechanism, in turns (3, of 250ms each)"),
	{ OPTION(struct settings, metric, "by", "WHAT",
		 "what decides among those that are good enough (cpu)"),
	  .words = criteria, .parse = parse_criterion },
	JSON_OPTION(struct settings),
	{ }
};

static void print_json(const struct load *load, const struct comparison *comparison)
{
	json_object *document = document_new();

	put_config(document, load);
	put_u64(document, "repeat", comparison->repeat);
	put_bool(document, "interrupted", latch_is_open(&interrupted));
	put_comparison(document, comparison);
	document_print(document);
}

static void print_text(const struct load *load, const struct comparison *comparison)
{
	machine_print();
	report_traffic(load);
	printf("%s of %llu interleaved run%s%s\n\n", latch_is_open(&interrupted) ?
	       "interrupted before the end" : "medians", comparison->repeat,
	       plural(comparison->repeat),
	       comparison->requirement.stated && comparison->repeat > 1 ?
	       ", or as many as it took to miss" : "");
	comparison_print(comparison);
}

static int compare_mechanisms(char **arguments)
{
	struct settings settings = { .repeat = 3, .metric = METRIC_CPU };
	const struct option_group own = { "Comparing", options, .values = &settings };
	struct comparison comparison;
	struct load load;
	u64 typed_ns;
	bool ok;

	load_parse(&load, &compare_command, arguments, own);
	if (given(load.config.mechanism))
		usage_error("compare tries every mechanism: use --mechanisms A,B to choose some");
	requirement_prepare(&settings.requirement, &load);
	typed_ns = load.config.duration_ns;
	load_must_end(&load, RUN_NS);
	if (load.config.duration_ns != typed_ns) {
		append_quoted(&load.typed, "--duration");
		append_quoted(&load.typed, show_exact(UNIT_TIME, load.config.duration_ns).s);
	}
	if (settings.requirement.stated) {
		append_quoted(&load.typed, "--require");
		append_quoted(&load.typed, requirement_text(&settings.requirement).s);
	}
	comparison = (struct comparison){
		settings.mechanisms, settings.repeat, settings.metric, settings.requirement,
		.options = load.typed ?: "",
	};
	catch_interrupts();
	wait_for_quiet();
	ok = comparison_run(&comparison, &load);
	ok &= !settings.requirement.stated || comparison_has_winner(&comparison);

	load_resolve(&load);
	(settings.json ? print_json : print_text)(&load, &comparison);
	free(comparison.trials);
	free(load.typed);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command compare_command = {
	.name = "compare",
	.summary = "Run one load through every mechanism and name the best",
	.example = "--rate 20k --sleep 1ms@2% --require start.p99=200us",
	.run = compare_mechanisms,
};
