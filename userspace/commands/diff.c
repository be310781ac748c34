// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "cli/quoting.h"
#include "commands.h"
#include "saved/diff.h"

#define ROW	"  %-20s %9s %9s %8s %8s%s%s\n"

struct settings {
	u64 tolerance_ppm;
	bool json;
};

static const struct cli_option options[] = {
	{ OPTION(struct settings, tolerance_ppm, "tolerance", "P%",
		 "how much worse a figure may be, beyond the spread of its repeats (10%)"),
	  .unit = UNIT_PERCENT, .max = 100 * P100 },
	JSON_OPTION(struct settings),
	{ }
};

static struct text show_percent(double percent, const char *format)
{
	struct text text = { "-" };

	if (isfinite(percent))
		snprintf(text.s, sizeof(text.s), format, percent);
	return text;
}

static struct text show_figure(enum figure_unit unit, double value)
{
	if (isnan(value) || unit == FIGURE_PERCENT)
		return show_percent(value, "%.3g%%");
	if (unit == FIGURE_PASSED)
		return value ? (struct text){ "yes" } : (struct text){ "no" };
	return unit == FIGURE_TIME ? show_time(value) : show_count(value);
}

static void print_text(const struct diff *diff)
{
	const char *row = "";

	for_each(setting, &diff->settings)
		printf("%s was %s, and is now %s\n", setting->name, setting->old, setting->new);
	printf(ROW, "", "old", "new", "change", "allowed", "", "");
	for_each(change, &diff->changes) {
		bool passed = change->unit == FIGURE_PASSED;
		double percent = passed ? NAN : 100 * (change->new / change->old - 1);
		char *name = as_text(change->row);

		if (strcmp(row, change->row))
			puts(name);
		free(name);
		row = change->row;
		printf(ROW, change->name, show_figure(change->unit, change->old).s,
		       show_figure(change->unit, change->new).s,
		       show_percent(percent, "%+.1f%%").s,
		       show_percent(passed ? NAN : change->allowed_percent, "%.3g%%").s,
		       *change->verdict ? "  " : "",
		       strcmp(change->verdict, "worse") ? change->verdict : "WORSE");
	}
	if (diff->worse)
		printf("\n%u figure%s worse\n", diff->worse, diff->worse == 1 ? " is" : "s are");
	else
		puts("\nno figure is worse");
}

static void print_json(const struct diff *diff)
{
	json_object *document = document_new(), *list;

	put_bool(document, "ok", !diff->worse);
	list = put_array(document, "settings");
	for_each(setting, &diff->settings) {
		json_object *entry = put_object(list, NULL);

		put_string(entry, "name", setting->name);
		put_string(entry, "old", setting->old);
		put_string(entry, "new", setting->new);
	}
	list = put_array(document, "figures");
	for_each(change, &diff->changes) {
		json_object *entry = put_object(list, NULL);

		put_name(entry, "row", change->row);
		put_string(entry, "name", change->name);
		put_real(entry, "old", change->old);
		put_real(entry, "new", change->new);
		put_real(entry, "allowed_percent", change->allowed_percent);
		put_string(entry, "verdict", change->verdict);
	}
	document_print(document);
}

static int run(char **arguments)
{
	struct settings settings = { .tolerance_ppm = P100 / 10 };
	const struct option_group groups[] = { { "Options", options, .values = &settings }, { } };
	char **files = options_parse(&diff_command, arguments, groups);
	struct documents results = { };
	struct diff diff;

	if (!files[0] || !files[1])
		usage_error("name two saved results: the old one, and the new");
	for (size_t i = 0; i < 2; i++) {
		saved_read(files[i], &results);
		if (results.count > i + 1)
			usage_error("'%s' holds %zu results, and diff takes one from each file",
				    files[i], results.count - i);
	}
	diff = diff_results(results.at[0], results.at[1], settings.tolerance_ppm / 1e4);
	if (!diff.changes.count)
		usage_error("these results have no figure to compare");
	(settings.json ? print_json : print_text)(&diff);
	diff_free(&diff);
	documents_free(&results);
	return diff.worse ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command diff_command = {
	.name = "diff",
	.operand = "OLD NEW",
	.more_operands = 1,
	.summary = "Say what changed between two saved results; exit 1 if NEW is worse",
	.example = "before.json after.json --tolerance 5%",
	.run = run,
};
