// SPDX-License-Identifier: GPL-2.0
#include "words.h"

static size_t edit_distance(const char *typed, const char *known)
{
	size_t length = strnlen(known, WORD_MAX), row[WORD_MAX + 1];

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *typed; typed++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replaced = diagonal + (*typed != known[j - 1]);

			diagonal = row[j];
			row[j] = smaller(replaced, smaller(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

void guess_consider(struct guess *guess, const char *known)
{
	size_t length = strlen(guess->typed), distance = edit_distance(guess->typed, known);

	if (length > 2 && !strncmp(guess->typed, known, length))
		distance = smaller(distance, 2);
	if (distance <= 2 && distance < length && (!guess->best || distance < guess->distance)) {
		guess->best = known;
		guess->distance = distance;
	}
}

void join_words(char *line, size_t size, const char *const *words)
{
	for (size_t i = 0, used = 0; words[i] && used < size; i++)
		used += snprintf(line + used, size - used, "%s%s", i ? ", " : "", words[i]);
}

unsigned int choose_word(const char *what, const char *text, const char *const *words)
{
	size_t length = strcspn(text, " \t\r\n");
	struct guess guess = { .typed = text };
	char choices[256];

	for (unsigned int i = 0; words[i]; i++) {
		if (strlen(words[i]) == length && !strncasecmp(text, words[i], length) &&
		    !text[length + strspn(text + length, " \t\r\n")])
			return i;
		guess_consider(&guess, words[i]);
	}
	join_words(choices, sizeof(choices), words);
	if (guess.best)
		usage_error("unknown %s '%s': did you mean %s? The choices are %s", what, text,
			    guess.best, choices);
	usage_error("unknown %s '%s': the choices are %s", what, text, choices);
}
