// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <getopt.h>

#include "options.h"
#include "quoting.h"

#define MAX_OPTIONS	128
/* What getopt_long() returns for an operand, and for the first of our options. */
#define OPERAND		1
#define FIRST_OPTION	256

static struct abi_field limits_of(const struct cli_option *option)
{
	struct abi_field limits = {
		.min = option->min, .max = option->max, .words = option->words
	};

	if (option->max || option->words)
		return limits;
	for (const struct abi_field *field = config_fields; field->name; field++)
		if (field->offset == option->offset)
			limits = *field;
	limits.min = larger(limits.min, option->min);
	return limits;
}

void option_check(const struct cli_option *option, const char *text, const char *mistake)
{
	if (mistake)
		usage_error("--%s '%s': %s", option->name, text, mistake);
}

u64 option_number(const struct cli_option *option, const char *text)
{
	struct abi_field limits = limits_of(option);
	char what[WORD_MAX];
	u64 value;

	if (limits.words) {
		snprintf(what, sizeof(what), "--%s", option->name);
		return choose_word(what, text, limits.words);
	}
	option_check(option, text, parse_value(option->unit, text, &value));
	if (value < limits.min || value > limits.max)
		usage_error("--%s '%s': must be from %s to %s", option->name, text,
			    show_exact(option->unit, limits.min).s,
			    show_exact(option->unit, limits.max).s);
	return value;
}

void option_string(const struct cli_option *option, const char *text, void *target)
{
	option_check(option, text, *text ? NULL : "cannot be empty");
	*(const char **)target = text;
}

/*
 * Whether the comma between the value @before and the text @after is more
 * likely a part of one number: 1,024 or 16,384 or 99,9, but not 64,256.
 */
static bool comma_is_in_number(const struct cli_option *option, u64 before, const char *after)
{
	size_t digits = strspn(after, DIGITS);
	u64 joined = before * 1000 + strtoull(after, NULL, 10);

	if (option->unit == UNIT_PERCENT)
		return before == 990000 && digits && after[digits] != '.' &&
		       (digits == 1 || strspn(after, "9") == digits);
	return is_padded_group(after) || (digits == 3 && before && !(joined & (joined - 1)));
}

void option_list(const struct cli_option *option, const char *text, void *target)
{
	struct list *list = target;
	char *rest = strdupa(text);

	for (list->count = 0; rest; list->count++) {
		option_check(option, text, list->count < LIST_MAX ? NULL : "more than 64 values");
		list->at[list->count] = option_number(option, strsep(&rest, ","));
		if (rest && !option->words &&
		    comma_is_in_number(option, list->at[list->count], rest))
			option_check(option, text, COMMA_IN_LIST);
	}
	/* 1,500 is a fair list, but an odd one. */
	if (list->count == 2 && list->at[1] >= 100 && list->at[1] < 1000 &&
	    list->at[1] > 10 * list->at[0] && !strchr(text, ' '))
		complain("--%s '%s' is two values; for one, leave out the comma",
			 option->name, text);
}

void split_words(char *line, char *words[LIST_MAX])
{
	for (int i = 0; i < LIST_MAX; i++)
		words[i] = i < LIST_MAX - 1 ? strsep(&line, " ") : NULL;
}

bool list_selects(const struct list *list, u64 value)
{
	for (unsigned int i = 0; i < list->count; i++)
		if (list->at[i] == value)
			return true;
	return !list->count;
}

static void print_option(const struct cli_option *option)
{
	const char *const *words = option->parse ? option->words : limits_of(option).words;
	char usage[WORD_MAX], lead[2 * WORD_MAX], text[400];
	int used = snprintf(text, sizeof(text), "%s%s", option->help,
			    option->value && words ? ": " : "");

	if (option->value && words)
		join_words(text + used, sizeof(text) - used, words);
	snprintf(usage, sizeof(usage), "--%s %s", option->name, option->value ?: "");
	snprintf(lead, sizeof(lead), "  %-21s", usage);
	print_wrapped(lead, text);
}

static __noreturn void help(const struct command *command, const struct option_group *groups)
{
	printf("usage: halfsync %s [OPTION]...%s%s\n\n%s.\n", command->name,
	       command->operand ? " " : "", command->operand ?: "", command->summary);
	for (; groups->title; groups++) {
		printf("\n%s:\n", groups->title);
		for (const struct cli_option *option = groups->options; option->name; option++)
			print_option(option);
	}
	printf("\nexample: halfsync %s %s\n", command->name, command->example);
	exit(EXIT_SUCCESS);
}

/* All of a command's options: as getopt_long() wants them, and where each came from. */
struct known_options {
	struct option table[MAX_OPTIONS];
	const struct cli_option *options[MAX_OPTIONS];
	const struct option_group *groups[MAX_OPTIONS];
};

static void gather(struct known_options *known, const struct option_group *group)
{
	int n = 0;

	for (; group->title; group++) {
		for (const struct cli_option *option = group->options; option->name; option++) {
			known->table[n] = (struct option){
				option->name, option->value ? required_argument : no_argument, NULL,
				FIRST_OPTION + n
			};
			known->options[n] = option;
			known->groups[n++] = group;
		}
	}
	known->table[n] = (struct option){ "help", no_argument, NULL, 'h' };
}

/* An option's name may have capitals, and '_' for '-'. */
static void normalise(char *word)
{
	for (char *c = word; starts_with(word, "--") && *c && *c != '='; c++)
		*c = *c == '_' ? '-' : tolower((unsigned char)*c);
}

static __noreturn void refuse_word(const struct known_options *known, const char *word)
{
	char *name = strndupa(word, strcspn(word, "="));
	struct guess guess = { .typed = name + strspn(name, "-") };

	for (const struct option *option = known->table; option->name; option++)
		guess_consider(&guess, option->name);
	if (guess.best)
		usage_error("unknown option '%s': did you mean --%s?", name, guess.best);
	usage_error("unknown option '%s'", name);
}

/* @found is what getopt_long() made of @word. */
static void take_option(const struct known_options *known, int found, const char *word)
{
	int n = (found < FIRST_OPTION ? optopt : found) - FIRST_OPTION;
	const struct option_group *group;
	const struct cli_option *option;
	void *target;

	/* An abbreviation is refused: a script that used one would break at the next new option. */
	if (n < 0 || strcspn(word, "=") != strlen("--") + strlen(known->table[n].name))
		refuse_word(known, word);
	option = known->options[n];
	group = known->groups[n];
	target = (char *)group->values + option->offset;
	if (found == '?')
		usage_error("--%s takes no value, but got '%s'", option->name,
			    strchr(word, '=') + 1);
	if (found == ':' || (option->value && !strchr(word, '=') && starts_with(optarg, "--")))
		usage_error("--%s needs a value: %s", option->name, option->help);

	if (group->typed)
		append_quoted(group->typed, word);
	if (group->typed && option->value && !strchr(word, '='))
		append_quoted(group->typed, optarg);
	if (!option->value)
		*(bool *)target = true;
	else if (option->parse)
		option->parse(option, optarg, target);
	else
		*(u64 *)target = option_number(option, optarg);
}

char **options_parse(const struct command *command, char **arguments,
		     const struct option_group *groups)
{
	int count, operands = 0, most = command->operand ? 1 + command->more_operands : 0;
	struct known_options known = { };
	char **words;

	for (count = 0; arguments[count] && strcmp(arguments[count], "--"); count++)
		normalise(arguments[count]);
	while (arguments[count])
		count++;
	/* getopt_long() skips the program's name. The operands take the place of @arguments. */
	words = alloca((count + 2) * sizeof(*words));
	words[0] = "halfsync";
	memcpy(words + 1, arguments, (count + 1) * sizeof(*words));
	gather(&known, groups);

	optind = 0;
	for (bool ended = false; (optind ?: 1) <= count;) {
		char *word = words[optind ?: 1];
		int found = ended ? OPERAND :
			    getopt_long(count + 1, words, "-:h", known.table, NULL);

		optind += ended;
		if (found < 0)
			ended = true;
		else if (found == 'h')
			help(command, groups);
		else if (found != OPERAND)
			take_option(&known, found, word);
		else if (operands < most)
			arguments[operands++] = word;
		else
			usage_error("unexpected argument '%s'", word);
	}
	arguments[operands] = NULL;
	return arguments;
}
