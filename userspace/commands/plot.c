// SPDX-License-Identifier: GPL-2.0
#include "commands.h"
#include "plot/plot.h"

static const struct cli_option options[] = {
	{ OPTION(struct plot, output, "output", "FILE",
		 "write the picture here: PNG if the name ends in .png, else SVG (standard output)"),
	  .parse = option_string },
	{ OPTION(struct plot, title, "title", "TEXT", "heading (the mechanism and the load)"),
	  .parse = option_string },
	{ OPTION(struct plot, span, "span", "SPAN",
		 "draw this latency on a percentile axis (the requirement's, or total)"),
	  .words = span_names },
	{ }
};

static int run(char **arguments)
{
	struct plot plot = { .span = HALFSYNC_DEFAULT };
	const struct option_group groups[] = { { "Options", options, .values = &plot }, { } };
	char **files = options_parse(&plot_command, arguments, groups);

	if (!*files && isatty(STDIN_FILENO))
		usage_error("name a JSON file to plot, or pipe one in");
	if (!plot.output && isatty(STDOUT_FILENO))
		usage_error("the plot is an SVG file: name it with --output, or redirect it");
	do {
		saved_read(*files ?: "-", &plot.documents);
	} while (*files && *++files);
	plot_draw(&plot);
	documents_free(&plot.documents);
	return EXIT_SUCCESS;
}

const struct command plot_command = {
	.name = "plot",
	.operand = "[FILE]...",
	.more_operands = MAX_CURVES - 1,
	.summary = "Draw saved loads, comparisons, sweeps or timelines as SVG or PNG",
	.example = "before.json after.json --output tails.png",
	.run = run,
};
