// SPDX-License-Identifier: GPL-2.0
#include "commands.h"
#include "report/document.h"
#include "report/report.h"

#define HISTOGRAM_LIMIT_NS	(100 * ABI_MS)

struct output {
	struct list percentiles;
	u64 max_latency_ns;
	bool histogram;
	bool json;
};

static const struct option output_options[] = {
	{ OPTION(struct output, percentiles, "percentiles", "LIST",
		 "percentiles to report (50,99,99.9)"),
	  .parse = option_list, .unit = UNIT_PERCENT, .max = P100 },
	{ OPTION(struct output, histogram, "histogram", NULL,
		 "print the latency histogram, up to --max-latency or 100ms") },
	{ OPTION(struct output, max_latency_ns, "max-latency", "T",
		 "exit 1 if any handler starts more than T after its event was due"),
	  .unit = UNIT_TIME, .min = 1, .max = 3600 * ABI_SECOND },
	JSON_OPTION(struct output),
	{ }
};

static bool within_limit(const struct result *result, u64 limit_ns)
{
	const struct halfsync_histogram *start = &result->spans[HALFSYNC_SPAN_START];

	return !limit_ns || (start->count && start->max_ns <= limit_ns);
}

static void print_json(const struct result *result, const struct output *output, bool ok)
{
	json_object *document = document_new();

	put_bool(document, "ok", ok);
	put_result(document, result, &output->percentiles);
	if (output->max_latency_ns) {
		put_u64(document, "max_latency_ns", output->max_latency_ns);
		put_bool(document, "max_latency_met", within_limit(result, output->max_latency_ns));
	}
	put_histograms(document, result->spans);
	document_print(document);
}

static void print_text(const struct result *result, const struct output *output)
{
	report_result(result, &output->percentiles);
	if (output->histogram)
		report_histogram(result->spans, output->max_latency_ns ?: HISTOGRAM_LIMIT_NS);
	report_diagnoses(result);
}

static void explain_limit(const struct result *result, u64 limit_ns)
{
	const struct halfsync_histogram *start = &result->spans[HALFSYNC_SPAN_START];

	if (!start->count)
		complain("--max-latency: no event was timed");
	else
		complain("the worst start latency, %s, is over --max-latency %s",
			 show_time(start->max_ns).s, show_exact(UNIT_TIME, limit_ns).s);
}

static int run(char **arguments)
{
	struct load load;
	struct output output = { };
	const struct option_group own = { "Report", output_options, &output };
	struct result *result;
	bool ok;

	load_parse(&load, &load_command, arguments, own);
	if (output.max_latency_ns) {
		if (given_or(load.config.time_every, 1) > 1)
			usage_error("--max-latency must time every event: drop --time-every");
		load.config.time_every = 1;
	}
	result = run_load(&load);
	ok = result_ok(result) && within_limit(result, output.max_latency_ns);
	if (output.json)
		print_json(result, &output, ok);
	else
		print_text(result, &output);
	report_faults(result);
	if (!within_limit(result, output.max_latency_ns))
		explain_limit(result, output.max_latency_ns);
	free(result);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command load_command = {
	.name = "load",
	.summary = "Run a load through a private pipeline and report on it",
	.example = "--rate 5k --duration 2s --sleep 200us --verify",
	.run = run,
};
