/* SPDX-License-Identifier: GPL-2.0 */
/* The command line: one table drives both parsing and --help. */
#ifndef OPTIONS_H
#define OPTIONS_H

#include "units.h"
#include "words.h"

/**
 * struct cli_option - one long option. Tables end with a null name.
 * @name: without the dashes
 * @value: what --help calls its value; NULL for a flag, which sets a bool
 * @help: a line for --help
 * @offset: of its target within the group's structure; by default a u64
 * @unit: how to read a number
 * @min: smallest number
 * @max: largest number; 0 takes range and words from the setting at @offset
 *	of a &struct halfsync_config
 * @words: names of the values 0, 1, ..., in place of a number
 * @parse: reads the value in place of all that
 */
struct cli_option {
	const char *name;
	const char *value;
	const char *help;
	size_t offset;
	enum unit unit;
	u64 min;
	u64 max;
	const char *const *words;
	void (*parse)(const struct cli_option *option, const char *text, void *target);
};

#define OPTION(type, field, option, what, text) \
	.name = option, .value = what, .help = text, .offset = offsetof(type, field)
#define JSON_OPTION(type)	{ OPTION(type, json, "json", NULL, "print JSON") }

/* Lists of groups end with a null title. */
struct option_group {
	const char *title;
	const struct cli_option *options;
	void *values;
	char **typed;	/* if set, the group's options are appended to it, quoted for a shell */
};

struct command {
	const char *name;
	const char *operand;	/* its operands, if it takes any, for --help */
	int more_operands;	/* how many it takes after the first */
	const char *summary;
	const char *example;
	int (*run)(char **arguments);
};

/* Overwrites @arguments with the operands, and returns them. Exits on --help and on any mistake. */
char **options_parse(const struct command *command, char **arguments,
		     const struct option_group *groups);

/* These exit with a usage error that names the option. */
u64 option_number(const struct cli_option *option, const char *text);
void option_check(const struct cli_option *option, const char *text, const char *mistake);

#define LIST_MAX	64

struct list {
	unsigned int count;
	u64 at[LIST_MAX];
};

/* For &cli_option.parse: a const char *, and a &struct list from "A,B,C". */
void option_string(const struct cli_option *option, const char *text, void *target);
void option_list(const struct cli_option *option, const char *text, void *target);
/* Cuts the tool's own @line of options into a null-terminated list, at its blanks. */
void split_words(char *line, char *words[LIST_MAX]);
/* True if @value is listed, or if nothing is. */
bool list_selects(const struct list *list, u64 value);

#endif /* OPTIONS_H */
