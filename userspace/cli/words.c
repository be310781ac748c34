// SPDX-License-Identifier: GPL-2.0
#include <common/values.h>

#include "words.h"

size_t edit_distance(const char *typed, const char *known)
{
	size_t rows = strnlen(typed, WORD_MAX), columns = strnlen(known, WORD_MAX);
	/* Between the first i letters of one and the first j of the other. */
	size_t edits[WORD_MAX + 1][WORD_MAX + 1];

	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			size_t best = i + j;

			if (i && j)
				best = smaller(smaller(edits[i - 1][j], edits[i][j - 1]) + 1,
					       edits[i - 1][j - 1] +
					       (typed[i - 1] != known[j - 1]));
			if (i > 1 && j > 1 && typed[i - 1] == known[j - 2] &&
			    typed[i - 2] == known[j - 1])
				best = smaller(best, edits[i - 2][j - 2] + 1);
			edits[i][j] = best;
		}
	}
	return edits[rows][columns];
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
	struct guess guess = { .typed = text };
	int index = word_index(text, words);
	char choices[256];

	if (index >= 0)
		return index;
	for (unsigned int i = 0; words[i]; i++)
		guess_consider(&guess, words[i]);
	join_words(choices, sizeof(choices), words);
	if (guess.best)
		usage_error("unknown %s '%s': did you mean %s? The choices are %s", what, text,
			    guess.best, choices);
	usage_error("unknown %s '%s': the choices are %s", what, text, choices);
}
