// SPDX-License-Identifier: GPL-2.0
#include "bench/bench.h"
#include "commands.h"
#include "load/quiet.h"
#include "system/machine.h"

enum needs { ANY_CLOCK, INSTRUCTIONS, PARALLEL };

/* The parts after the standard loads. */
static const struct extra {
	const char *name;
	void (*run)(struct bench *bench);
	enum needs needs;
} extras[] = {
	{ "family", bench_family, ANY_CLOCK },
	{ "rare", bench_rare, ANY_CLOCK },
	{ "closed", bench_closed, ANY_CLOCK },
	{ "moderation", bench_moderation, ANY_CLOCK },
	{ "overload", bench_overload, ANY_CLOCK },
	{ "flood", bench_flood, ANY_CLOCK },
	{ "features", bench_features, INSTRUCTIONS },
	{ "realtime", bench_realtime, ANY_CLOCK },
	{ "memory", bench_memory, ANY_CLOCK },
	{ "tenfold", bench_tenfold, ANY_CLOCK },
	{ "spread", bench_spread, PARALLEL },
	{ "polling", bench_polling, PARALLEL },
	{ "shards", bench_shards, PARALLEL },
	{ "rings", bench_rings, PARALLEL },
};

#define PARTS	(STANDARD_LOADS + COUNT_OF(extras))

static const char *part_names[PARTS + 1];

static const struct cli_option options[] = {
	{ OPTION(struct bench, only, "only", "LIST", "run only these parts"),
	  .parse = option_list, .words = part_names },
	MECHANISMS_OPTION(struct bench),
	REPEAT_OPTION(struct bench,
		      "runs of each, in turns (3; 1 on the instruction clock, and 1 search for a capacity)"),
	{ OPTION(struct bench, duration_ns, "duration", "T",
		 "length of each run after its warm-up"),
	  .unit = UNIT_TIME, .min = ABI_MS, .max = 60 * ABI_SECOND },
	{ OPTION(struct bench, seed, "seed", "N", "seed of the random loads (1)"),
	  .max = HALFSYNC_DEFAULT - 1 },
	{ OPTION(struct bench, check, "check", NULL, "exit 1 if a target is missed or unjudged") },
	JSON_OPTION(struct bench),
	{ }
};

/* NULL, or what a part needs that this machine lacks. */
static const char *lacking(enum needs needs)
{
	bool counts = machine_clock() == CLOCK_INSTRUCTIONS;

	if (needs == INSTRUCTIONS && !counts)
		return "the instruction clock";
	if (needs == PARALLEL && (counts || machine_cpus() < 2))
		return "two CPUs and a wall clock";
	return NULL;
}

static void run_part(struct bench *bench, unsigned int part, json_object *skipped)
{
	const struct extra *extra = part < STANDARD_LOADS ? NULL : &extras[part - STANDARD_LOADS];

	bench->part = part_names[part];
	if (!extra) {
		bench_standard_load(bench, part);
	} else if (!lacking(extra->needs)) {
		extra->run(bench);
	} else {
		bench->unjudged |= bench->only.count > 0;
		if (skipped)
			put_string(skipped, NULL, bench->part);
		else
			printf("\n%s: skipped: it needs %s\n", bench->part, lacking(extra->needs));
	}
}

static void introduce(const struct bench *bench)
{
	machine_print();
	printf("One interrupt line, default settings, medians of %llu interleaved run%s.\n",
	       bench->repeat, plural(bench->repeat));
	print_wrapped("", "Against another mechanism, a ratio over 1 means that halfsync is better. The rivals are the kernel's own mechanisms in which a handler may sleep. Latency is from an event's arrival to the end of the handler in a table by capacity or by total latency, and otherwise to its start.");
}

static int run(char **arguments)
{
	struct bench bench = { .seed = 1 };
	const struct option_group groups[] = { { "Options", options, .values = &bench }, { } };
	json_object *document = NULL, *skipped = NULL;
	bool met;

	for (unsigned int i = 0; i < PARTS; i++)
		part_names[i] = i < STANDARD_LOADS ? standard_load_name(i) :
						     extras[i - STANDARD_LOADS].name;
	options_parse(&bench_command, arguments, groups);
	if (!list_selects(&bench.mechanisms, OURS))
		usage_error("--mechanisms must include halfsync, which the ratios refer to");
	bench.searches = bench.repeat ?: 1;
	bench.repeat = bench.repeat ?: machine_clock() == CLOCK_INSTRUCTIONS ? 1 : 3;
	catch_interrupts();
	wait_for_quiet();

	if (bench.json) {
		document = document_new();
		put_u64(document, "repeat", bench.repeat);
		put_u64(document, "seed", bench.seed);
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
	} else if (latch_is_open(&interrupted)) {
		puts("interrupted before the end");
	}
	return bench.failed || (bench.check && !met) ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command bench_command = {
	.name = "bench",
	.summary = "Measure halfsync against the kernel's own mechanisms, and judge it",
	.example = "--only short,rare --mechanisms halfsync,oneshot",
	.run = run,
};
