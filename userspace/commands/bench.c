// SPDX-License-Identifier: GPL-2.0
#include "bench/bench.h"
#include "commands.h"
#include "load/quiet.h"
#include "system/machine.h"

/* The parts after the standard loads. */
static const struct extra {
	const char *name;
	void (*run)(struct bench *bench);
	bool parallel;		/* needs two CPUs that really run at once */
} extras[] = {
	{ "fairness", bench_fairness, false },
	{ "tenfold", bench_tenfold, false },
	{ "polling", bench_polling, true },
	{ "shards", bench_shards, true },
	{ "rings", bench_rings, true },
};

#define PARTS	(STANDARD_LOADS + COUNT_OF(extras))

static const char *part_names[PARTS + 1];

static const struct option options[] = {
	{ OPTION(struct bench, only, "only", "LIST", "run only these parts"),
	  .parse = option_list, .words = part_names },
	MECHANISMS_OPTION(struct bench),
	REPEAT_OPTION(struct bench, "runs of each, in turns (3; 1 on the instruction clock)"),
	{ OPTION(struct bench, duration_ns, "duration", "T", "length of each run after its warm-up"),
	  .unit = UNIT_TIME, .min = ABI_MS, .max = 60 * ABI_SECOND },
	{ OPTION(struct bench, check, "check", NULL, "exit 1 if a target is missed or unjudged") },
	JSON_OPTION(struct bench),
	{ }
};

static void skip_part(struct bench *bench, json_object *skipped)
{
	bench->unjudged |= bench->only.count > 0;
	if (skipped)
		put_string(skipped, NULL, bench->part);
	else
		printf("\n%s: skipped: it needs two CPUs and a wall clock\n", bench->part);
}

static void run_part(struct bench *bench, unsigned int part, json_object *skipped)
{
	const struct extra *extra = part < STANDARD_LOADS ? NULL : &extras[part - STANDARD_LOADS];

	bench->part = part_names[part];
	if (!extra)
		bench_standard_load(bench, part);
	else if (!extra->parallel || (machine_cpus() > 1 && machine_clock() != CLOCK_INSTRUCTIONS))
		extra->run(bench);
	else
		skip_part(bench, skipped);
}

static void introduce(const struct bench *bench)
{
	machine_print();
	printf("One shard, default settings, medians of %llu interleaved run%s.\n", bench->repeat,
	       plural(bench->repeat));
	puts("p50, p99 and max are start latency. Against another mechanism, a ratio over 1\n"
	     "means that halfsync is better. The row 'inline' is the cost that all share.");
}

static int run(char **arguments)
{
	struct bench bench = { .repeat = machine_clock() == CLOCK_INSTRUCTIONS ? 1 : 3 };
	const struct option_group groups[] = { { "Options", options, &bench }, { } };
	json_object *document = NULL, *skipped = NULL;
	bool met;

	for (unsigned int i = 0; i < PARTS; i++)
		part_names[i] = i < STANDARD_LOADS ? standard_load_name(i) :
						     extras[i - STANDARD_LOADS].name;
	options_parse(&bench_command, arguments, groups);
	if (!list_selects(&bench.mechanisms, HALFSYNC_MECH_HALFSYNC))
		usage_error("--mechanisms must include halfsync, which the ratios refer to");
	wait_for_quiet();

	if (bench.json) {
		document = document_new();
		put_u64(document, "repeat", bench.repeat);
		bench.tables = put_array(document, "tables");
		skipped = put_array(document, "skipped");
	} else {
		introduce(&bench);
	}
	for (unsigned int i = 0; i < PARTS && !latch_is_open(&interrupted); i++)
		if (list_selects(&bench.only, i))
			run_part(&bench, i, skipped);
	bench_headline(&bench, document);
	met = bench_scorecard(&bench, document) && !bench.unjudged && !latch_is_open(&interrupted);
	if (document) {
		put_bool(document, "interrupted", latch_is_open(&interrupted));
		document_print(document);
	}
	return bench.failed || (bench.check && !met) ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command bench_command = {
	.name = "bench",
	.summary = "Score halfsync against the stock mechanisms on seven standard loads",
	.example = "--only stream,sleepy --repeat 5",
	.run = run,
};
