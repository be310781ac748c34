// SPDX-License-Identifier: GPL-2.0
#include "commands.h"
#include "report/judgement.h"
#include "report/report.h"
#include "report/result_json.h"
#include "report/worst.h"

#define HISTOGRAM_LIMIT_NS	(100 * ABI_MS)

struct output {
	struct list percentiles;
	struct requirement requirement;
	u64 max_latency_ns;
	u64 worst;
	bool histogram;
	bool json;
};

static const struct cli_option output_options[] = {
	{ OPTION(struct output, percentiles, "percentiles", "LIST",
		 "percentiles to report (50,99,99.9)"),
	  .parse = option_list, .unit = UNIT_PERCENT, .max = P100 },
	{ OPTION(struct output, histogram, "histogram", NULL,
		 "print the latency histogram, up to --max-latency or 100ms") },
	REQUIRE_OPTION(struct output, "exit 1 unless the run meets this"),
	{ OPTION(struct output, max_latency_ns, "max-latency", "T",
		 "the same as --require start.max=T"),
	  .unit = UNIT_TIME, .min = 1, .max = 3600 * ABI_SECOND },
	WORST_OPTION(struct output),
	JSON_OPTION(struct output),
	{ }
};

static struct goal max_latency_goal(const struct output *output)
{
	return (struct goal){ HALFSYNC_SPAN_START, P100, output->max_latency_ns };
}

static void print_json(const struct result *result, const struct output *output, bool ok)
{
	json_object *document = document_new();
	struct goal limit = max_latency_goal(output);

	put_bool(document, "ok", ok);
	put_result(document, result, &output->percentiles);
	if (output->requirement.stated)
		put_string(document, "require", requirement_text(&output->requirement).s);
	put_judgement(document, &output->requirement, result);
	if (output->worst || !requirement_met(&output->requirement, result))
		put_worst(document, result, &result->worst, HALFSYNC_SPAN_TOTAL,
			  output->worst ?: 1);
	if (output->max_latency_ns) {
		put_u64(document, "max_latency_ns", output->max_latency_ns);
		put_bool(document, "max_latency_met",
			 goal_met(&limit, result) && loss_met(&output->requirement, result));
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
	report_judgement(&output->requirement, result);
	/* Unless the judgement has just shown them. */
	if (requirement_met(&output->requirement, result) ||
	    missed_span(&output->requirement, result) != HALFSYNC_SPAN_TOTAL)
		report_worst(result, &result->worst, HALFSYNC_SPAN_TOTAL, output->worst);
}

static int run(char **arguments)
{
	struct load load;
	struct output output = { };
	const struct option_group own = { "Report", output_options, .values = &output };
	struct result *result;
	bool met, ok;

	load_parse(&load, &load_command, arguments, own);
	if (output.max_latency_ns)
		requirement_add(&output.requirement, max_latency_goal(&output));
	requirement_prepare(&output.requirement, &load);
	if (output.worst && given_or(load.config.time_every, 1) > 1)
		usage_error("--worst must time every event: drop --time-every");
	load.worst = output.worst;
	requirement_keep_worst(&output.requirement, &load);
	result = run_load(&load);
	met = requirement_met(&output.requirement, result);
	ok = result_ok(result) && met;
	if (output.json)
		print_json(result, &output, ok);
	else
		print_text(result, &output);
	report_faults(result);
	if (!met)
		complain("the requirement is missed: %s",
			 first_miss(&output.requirement, result).s);
	history_free(&result->worst);
	free(result);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command load_command = {
	.name = "load",
	.summary = "Run a load through a private pipeline and report on it",
	.example = "--rate 5k --duration 2s --sleep 200us --verify",
	.run = run,
};
