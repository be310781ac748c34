// SPDX-License-Identifier: GPL-2.0
/* Runs one part's trials, and shows their table. */
#include <math.h>

#include "bench.h"
#include "system/machine.h"

/* A wall clock is noisy, but its runs are cheap. */
#define WALL_RUN_MS	300

struct load bench_load(const struct bench *bench, const char *options, u64 ms)
{
	struct load load = load_from(options);

	if (ms && machine_clock() != CLOCK_INSTRUCTIONS)
		ms = larger(ms, WALL_RUN_MS);
	set_default(&load.config.shards, 1);
	set_default(&load.config.seed, bench->seed);
	if (ms || bench->duration_ns)
		load_must_end(&load, bench->duration_ns ?: ms * ABI_MS);
	return load;
}

struct trial *bench_trials(const struct bench *bench, const struct load *load)
{
	struct trial *trials = trials_of_mechanisms(load, &bench->mechanisms);

	for (int i = 0; i < MECHANISMS && !bench->mechanisms.count; i++)
		if (i != OURS && !is_rival(i))
			trials[i].name = NULL;
	return trials;
}

void bench_run_to(struct bench *bench, struct trial *trials, unsigned int count, unsigned int runs)
{
	bench->failed |= !trials_run(trials, count, runs, bench->part);
	for (const struct trial *t = trials; t < trials + count; t++) {
		/* Only the atomic mechanisms are expected to refuse a load. */
		if (!t->refusal ||
		    !mechanism_facts[given_or(t->load.config.mechanism, OURS)].may_sleep)
			continue;
		complain("%s: %s could not run: %s", bench->part, t->name, t->reason);
		bench->failed = true;
	}
}

void bench_run(struct bench *bench, struct trial *trials, unsigned int count)
{
	bench_run_to(bench, trials, count, bench->repeat);
}

json_object *bench_title(struct bench *bench, const char *options, u64 duration_ns,
			 const char *judged_by)
{
	json_object *table = bench->json ? put_object(bench->tables, NULL) : NULL;
	char lead[32], text[300];

	if (table) {
		put_string(table, "name", bench->part);
		put_string(table, "options", options);
		put_real(table, "duration_ns", duration_ns ? (double)duration_ns : NAN);
		put_string(table, "judged_by", judged_by);
		return table;
	}
	snprintf(lead, sizeof(lead), "%s: ", bench->part);
	snprintf(text, sizeof(text), "%s%s%s, by %s", options, duration_ns ? " --duration " : "",
		 duration_ns ? show_exact(UNIT_TIME, duration_ns).s : "", judged_by);
	putchar('\n');
	print_wrapped(lead, text);
	return NULL;
}

static void put_rows(json_object *rows, const struct trial *trials, unsigned int count,
		     const char *column, const double *values)
{
	for (unsigned int i = 0; i < count; i++) {
		json_object *row = trials[i].name ? put_trial(rows, &trials[i]) : NULL;

		if (row && column && trials[i].runs)
			put_real(row, column, values[i]);
	}
}

void bench_table(struct bench *bench, const char *options, const struct trial *trials,
		 unsigned int count, enum metric metric, const char *column, const double *values)
{
	json_object *table = bench_title(bench, options, trials->load.config.duration_ns,
					 metric_names[metric]);

	if (table) {
		put_rows(put_array(table, "rows"), trials, count, column, values);
		return;
	}
	trial_print_heading();
	printf(" %5s\n", column ?: "");
	for (unsigned int i = 0; i < count; i++) {
		if (!trials[i].name || !trials[i].runs)
			continue;
		trial_print(&trials[i], metric);
		if (column)
			printf(" %5.*f", fabs(values[i]) < 9.99 ? 2 : fabs(values[i]) < 99.9,
			       values[i]);
		putchar('\n');
	}
	if (metric == METRIC_QUEUE_P50)
		puts("Here p50 is from the top half to the handler.");
	trials_print_sampling(trials, count);
	fflush(stdout);
}
