/* SPDX-License-Identifier: GPL-2.0 */
/* The command line: one table drives both parsing and --help. */
#ifndef OPTIONS_H
#define OPTIONS_H

#include "units.h"
#include "words.h"

/**
 * struct option - one long option. Tables end with a null name.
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
struct option {
	const char *name;
	const char *value;
	const char *help;
	size_t offset;
	enum unit unit;
	u64 min;
	u64 max;
	const char *const *words;
	void (*parse)(const struct option *option, const char *text, void *target);
};

#define OPTION(type, field, option, what, text) \
	.name = option, .value = what, .help = text, .offset = offsetof(type, field)
#define JSON_OPTION(type)	{ OPTION(type, json, "json", NULL, "print JSON") }

/* Lists of groups end with a null title. */
struct option_group {
	const char *title;
	const struct option *options;
	void *values;
};

struct command {
	const char *name;
	const char *operand;	/* its one operand, if it has any, for --help */
	const char *summary;
	const char *example;
	int (*run)(char **arguments);
};

/* Returns the operand or NULL. Exits on --help and on any mistake. */
const char *options_parse(const struct command *command, char **arguments,
			  const struct option_group *groups);

/* These exit with a usage error that names the option. */
u64 option_number(const struct option *option, const char *text);
void option_check(const struct option *option, const char *text, const char *mistake);

#define LIST_MAX	64

struct list {
	unsigned int count;
	u64 at[LIST_MAX];
};

/* For &option.parse: a const char *, and a &struct list from "A,B,C". */
void option_string(const struct option *option, const char *text, void *target);
void option_list(const struct option *option, const char *text, void *target);
/* True if @value is listed, or if nothing is. */
bool list_selects(const struct list *list, u64 value);

#endif /* OPTIONS_H */
