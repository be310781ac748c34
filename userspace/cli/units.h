/* SPDX-License-Identifier: GPL-2.0 */
/* Values as people type and read them. Needs nothing else from the tool. */
#ifndef UNITS_H
#define UNITS_H

#include <common/values.h>

#include "util.h"

#define CPU_WORDS	(HALFSYNC_MAX_CPUS / 64)
#define DIGITS		"0123456789"
#define COMMA_IN_LIST	"a comma separates values here, so write 1024 for 1,024 and 99.9 for 99,9"

/* True of the "024" in "1,024", which nobody would write for a number of its own. */
static inline bool is_padded_group(const char *text)
{
	return *text == '0' && strspn(text, DIGITS) == 3;
}

/* Returns NULL, or what is wrong with @text, and then stores nothing. */
const char *parse_cpus(const char *text, u64 cpus[CPU_WORDS]);

/* Returned by value, so that several can be arguments of one printf(). */
struct text {
	char s[32];
};

/* Three significant digits. */
struct text show_time(double ns);
struct text show_count(double count);
/* A time, or "-" for zero, which stands for a figure that could not be measured. */
struct text show_known_time(double ns);
/* Every digit, in a form that parse_value() takes back. */
struct text show_exact(enum unit unit, u64 value);

#endif /* UNITS_H */
