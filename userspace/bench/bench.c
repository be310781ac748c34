// SPDX-License-Identifier: GPL-2.0
/* Runs one part's trials, and shows their table. */
#include "bench.h"
#include "system/machine.h"

/* A wall clock is noisy, but its runs are cheap. */
#define WALL_RUN_MS	300

struct load bench_load(const struct bench *bench, const char *options, u64 ms)
{
	struct load load = load_from(options);

	if (machine_clock() != CLOCK_INSTRUCTIONS)
		ms = larger(ms, WALL_RUN_MS);
	set_default(&load.config.shards, 1);
	load_must_end(&load, bench->duration_ns ?: ms * ABI_MS);
	return load;
}

void bench_run(struct bench *bench, struct trial *trials, unsigned int count)
{
	bench->failed |= !trials_run(trials, count, bench->repeat, bench->part);
	for (const struct trial *t = trials; t < trials + count; t++) {
		/* Only the atomic mechanisms are expected to refuse a load. */
		if (!t->refusal || !mechanism_may_sleep(given_or(t->load.config.mechanism, 0)))
			continue;
		complain("%s: %s could not run: %s", bench->part, t->name, t->reason);
		bench->failed = true;
	}
}

static void put_table(struct bench *bench, const char *options, const struct trial *trials,
		      unsigned int count, enum metric metric, const char *column,
		      const double *values)
{
	json_object *table = put_object(bench->tables, NULL), *rows;

	put_string(table, "name", bench->part);
	put_string(table, "options", options);
	put_u64(table, "duration_ns", trials->load.config.duration_ns);
	put_string(table, "judged_by", metric_names[metric]);
	rows = put_array(table, "rows");
	for (unsigned int i = 0; i < count; i++) {
		json_object *row = trials[i].name ? put_trial(rows, &trials[i]) : NULL;

		if (column && trials[i].runs)
			put_real(row, column, values[i]);
	}
}

void bench_table(struct bench *bench, const char *options, const struct trial *trials,
		 unsigned int count, enum metric metric, const char *column, const double *values)
{
	char lead[32], text[200];

	bench->unjudged |= metric == METRIC_CPU && !trial_median(trials, metric);
	if (bench->json) {
		put_table(bench, options, trials, count, metric, column, values);
		return;
	}
	snprintf(lead, sizeof(lead), "%s: ", bench->part);
	snprintf(text, sizeof(text), "%s --duration %s, by %s", options,
		 show_exact(UNIT_TIME, trials->load.config.duration_ns).s, metric_names[metric]);
	putchar('\n');
	print_wrapped(lead, text);
	trial_print_heading();
	printf(" %5s\n", column ?: "");
	for (unsigned int i = 0; i < count; i++) {
		if (!trials[i].runs)
			continue;
		trial_print(&trials[i], metric);
		if (column)
			printf(" %5.*f", values[i] < 99.99 ? 2 : 0, values[i]);
		putchar('\n');
	}
	if (metric == METRIC_QUEUE_P50)
		puts("Here p50 is from the top half to the handler.");
	trials_print_sampling(trials, count);
	fflush(stdout);
}
