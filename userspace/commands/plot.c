// SPDX-License-Identifier: GPL-2.0
#include "commands.h"
#include "report/plot.h"

struct settings {
	const char *output;
	const char *title;
};

static const struct option options[] = {
	{ OPTION(struct settings, output, "output", "FILE", "write the SVG here (standard output)"),
	  .parse = option_string },
	{ OPTION(struct settings, title, "title", "TEXT", "heading (the mechanism and policy)"),
	  .parse = option_string },
	{ }
};

static json_object *read_document(const char *path)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
	json_object *document;

	if (fd < 0)
		usage_error("cannot read '%s': %m", path);
	document = json_object_from_fd(fd);
	if (!document)
		usage_error("'%s' is not JSON: save the output of 'load --json' or 'sweep --json'",
			    path);
	close(fd);
	return document;
}

static int run(char **arguments)
{
	struct settings settings = { };
	const struct option_group groups[] = { { "Options", options, &settings }, { } };
	const char *path = options_parse(&plot_command, arguments, groups);
	json_object *document;

	if (!path && isatty(STDIN_FILENO))
		usage_error("name a JSON file to plot, or pipe one in");
	if (!settings.output && isatty(STDOUT_FILENO))
		usage_error("the plot is an SVG file: name it with --output, or redirect it");
	document = read_document(path ?: "-");
	plot_document(document, settings.title, settings.output);
	json_object_put(document);
	return EXIT_SUCCESS;
}

const struct command plot_command = {
	.name = "plot",
	.operand = "[FILE]",
	.summary = "Draw the JSON of a sweep, or a load's latency histogram, as SVG",
	.example = "sweep.json --output sweep.svg",
	.run = run,
};
