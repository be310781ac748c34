/* SPDX-License-Identifier: GPL-2.0 */
/* Values as people type and read them. Needs nothing else from the tool. */
#ifndef UNITS_H
#define UNITS_H

#include "util.h"

enum unit {
	UNIT_COUNT,
	UNIT_RATE,	/* per second */
	UNIT_TIME,	/* nanoseconds */
	UNIT_BYTES,
	UNIT_PERCENT,	/* parts per million */
};

#define CPU_WORDS	(HALFSYNC_MAX_CPUS / 64)

/* The parsers return NULL, or what is wrong with @text, and then store nothing. */
const char *parse_value(enum unit unit, const char *text, u64 *value);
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
