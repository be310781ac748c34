/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Numbers and words as people type them. The module and the tool both compile
 * values.c, so a value means the same to insmod as in an option.
 */
#ifndef HALFSYNC_VALUES_H
#define HALFSYNC_VALUES_H

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdbool.h>
#include <stddef.h>
#endif

#include "abi_tables.h"

#define BLANKS	" \t\r\n"

enum unit {
	UNIT_COUNT,
	UNIT_RATE,	/* per second */
	UNIT_TIME,	/* nanoseconds */
	UNIT_BYTES,
	UNIT_PERCENT,	/* parts per million */
};

struct suffix {
	const char *name;
	__u64 scale;
};

/* A unit's suffixes, and what to say of another suffix and of a value that is too fine. */
struct unit_syntax {
	const struct suffix *suffixes;
	const char *unknown;
	const char *fraction;
};

extern const struct unit_syntax unit_syntax[];

/* digits * 10^exponent, without the errors of floating point, which the kernel lacks anyway. */
struct decimal {
	__u64 digits;
	int exponent;
	bool inexact;	/* a digit other than 0 has been dropped from its end */
};

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* The length of @text without the blanks at its end. */
size_t trimmed_length(const char *text);
/* Letter case and blanks at either end do not count, and '_' or ' ' may stand for '-'. */
bool is_word(const char *text, const char *word);
/* The place of @text in the null-terminated @words, or -1. */
int word_index(const char *text, const char *const *words);
/* @length, less that of @ending if those bytes of @text end with it in any letter case. */
size_t without_ending(const char *text, size_t length, const char *ending);
/* What the suffix @text multiplies by, or 0 if @unit has no such suffix. */
__u64 suffix_scale(enum unit unit, const char *text);
/* Reads a number and the blanks around it, and moves @text on. Returns NULL or the mistake. */
const char *scan_decimal(const char **text, struct decimal *number);
/* Leaves @number times @scale in its digits, rounded to a whole number. False if too large. */
bool scale_decimal(struct decimal *number, __u64 scale);
/* As parse_value(), for a number that counts in multiples of @times. */
const char *parse_multiple(enum unit unit, const char *text, __u64 times, __u64 *value);
/* Returns NULL, or what is wrong with @text, and then stores nothing. */
const char *parse_value(enum unit unit, const char *text, __u64 *value);

#endif /* HALFSYNC_VALUES_H */
