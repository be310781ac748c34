// SPDX-License-Identifier: GPL-2.0
#include "options.h"

static struct abi_field limits_of(const struct option *option)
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

void option_check(const struct option *option, const char *text, const char *mistake)
{
	if (mistake)
		usage_error("--%s '%s': %s", option->name, text, mistake);
}

u64 option_number(const struct option *option, const char *text)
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

void option_string(const struct option *option, const char *text, void *target)
{
	option_check(option, text, *text ? NULL : "cannot be empty");
	*(const char **)target = text;
}

/*
 * Whether the comma between the value @before and the text @after is more
 * likely a part of one number: 1,024 or 16,384 or 99,9, but not 64,256.
 */
static bool comma_is_in_number(const struct option *option, u64 before, const char *after)
{
	size_t digits = strspn(after, DIGITS);
	u64 joined = before * 1000 + strtoull(after, NULL, 10);

	if (option->unit == UNIT_PERCENT)
		return before == 990000 && digits && after[digits] != '.' &&
		       (digits == 1 || strspn(after, "9") == digits);
	return is_padded_group(after) || (digits == 3 && before && !(joined & (joined - 1)));
}

void option_list(const struct option *option, const char *text, void *target)
{
	struct list *list = target;
	char *rest = strdupa(text);

	for (list->count = 0; rest; list->count++) {
		option_check(option, text, list->count < LIST_MAX ? NULL : "more than 64 values");
		list->at[list->count] = option_number(option, strsep(&rest, ","));
		if (rest && !option->words && comma_is_in_number(option, list->at[list->count], rest))
			option_check(option, text, COMMA_IN_LIST);
	}
	/* 1,500 is a fair list, but an odd one. */
	if (list->count == 2 && list->at[1] >= 100 && list->at[1] < 1000 &&
	    list->at[1] > 10 * list->at[0] && !strchr(text, ' '))
		complain("--%s '%s' is two values; for one, leave out the comma", option->name, text);
}

bool list_selects(const struct list *list, u64 value)
{
	for (unsigned int i = 0; i < list->count; i++)
		if (list->at[i] == value)
			return true;
	return !list->count;
}

static void print_option(const struct option *option)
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
		for (const struct option *option = groups->options; option->name; option++)
			print_option(option);
	}
	printf("\nexample: halfsync %s %s\n", command->name, command->example);
	exit(EXIT_SUCCESS);
}

static const struct option *find_option(const struct option_group *groups, const char *word,
					void **target)
{
	size_t dashes = strspn(word, "-");
	struct guess guess = { .typed = word + dashes };

	for (; groups->title; groups++) {
		for (const struct option *option = groups->options; option->name; option++) {
			*target = (char *)groups->values + option->offset;
			if (dashes == 2 && is_word(guess.typed, option->name))
				return option;
			guess_consider(&guess, option->name);
		}
	}
	if (guess.best)
		usage_error("unknown option '%s': did you mean --%s?", word, guess.best);
	usage_error("unknown option '%s'", word);
}

/* Returns the last argument that it used. */
static char **take_option(char **argument, const struct option_group *groups)
{
	char *text = strdupa(*argument);
	void *target;
	const struct option *option = find_option(groups, strsep(&text, "="), &target);
	const char *value = text ? strchr(*argument, '=') + 1 : NULL;

	if (!option->value) {
		if (value)
			usage_error("--%s takes no value, but got '%s'", option->name, value);
		*(bool *)target = true;
		return argument;
	}
	if (!value) {
		value = *++argument;
		if (!value || !strncmp(value, "--", 2))
			usage_error("--%s needs a value: %s", option->name, option->help);
	}
	if (option->parse)
		option->parse(option, value, target);
	else
		*(u64 *)target = option_number(option, value);
	return argument;
}

const char *options_parse(const struct command *command, char **arguments,
			  const struct option_group *groups)
{
	const char *operand = NULL;

	for (; *arguments; arguments++) {
		const char *word = *arguments;

		if (!strcmp(word, "--help") || !strcmp(word, "-h"))
			help(command, groups);
		if (word[0] == '-' && word[1])
			arguments = take_option(arguments, groups);
		else if (command->operand && !operand)
			operand = word;
		else
			usage_error("unexpected argument '%s'", word);
	}
	return operand;
}
