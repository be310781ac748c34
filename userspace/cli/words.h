/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing from a null-terminated list of words, with a hint for a mistyped one. */
#ifndef WORDS_H
#define WORDS_H

#include "util.h"

#define WORD_MAX	32

/* Tracks the known word that is closest to a mistyped one. */
struct guess {
	const char *typed;
	const char *best;
	size_t distance;
};

/* How many letters must be added, removed, changed or swapped with a neighbour. */
size_t edit_distance(const char *typed, const char *known);
void guess_consider(struct guess *guess, const char *known);
void join_words(char *line, size_t size, const char *const *words);
/* Returns the index of @text, or exits with a usage error that names @what. */
unsigned int choose_word(const char *what, const char *text, const char *const *words);

#endif /* WORDS_H */
