// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "units.h"

#define BLANKS	" \t\r\n"

struct suffix {
	const char *name;
	u64 scale;
};

/* Each table rises in scale, and show_exact() prints the first name of a scale. */
static const struct suffix count_suffixes[] = {
	{ "", 1 }, { "k", 1000 }, { "K", 1000 }, { "M", 1000000 }, { "G", 1000000000 },
	{ "g", 1000000000 }, { }
};

static const struct suffix time_suffixes[] = {
	{ "ns", 1 }, { "us", 1000 }, { "\u00b5s", 1000 }, { "\u03bcs", 1000 }, { "usec", 1000 },
	{ "ms", ABI_MS }, { "msec", ABI_MS }, { "s", ABI_SECOND }, { "sec", ABI_SECOND },
	{ "min", 60 * ABI_SECOND }, { "m", 60 * ABI_SECOND }, { "h", 3600 * ABI_SECOND },
	{ "d", 86400 * ABI_SECOND }, { }
};

static const struct suffix byte_suffixes[] = {
	{ "", 1 }, { "B", 1 }, { "KiB", 1024 }, { "K", 1024 }, { "k", 1024 }, { "KB", 1024 },
	{ "kB", 1024 }, { "kb", 1024 }, { "MiB", 1 << 20 }, { "M", 1 << 20 }, { }
};

static const struct suffix percent_suffixes[] = { { "", 10000 }, { "%", 10000 }, { } };

static const struct {
	const struct suffix *suffixes;
	const char *unknown;
	const char *fraction;
} units[] = {
	[UNIT_COUNT] = { count_suffixes, "unknown suffix: use k, M or G",
			 "not a whole number" },
	[UNIT_RATE] = { count_suffixes, "unknown suffix: use k, M or G, as in 100k or 100k/s",
			"not a whole number of events per second" },
	[UNIT_TIME] = { time_suffixes, "unknown unit: use ns, us, ms, s, min or h",
			"finer than a nanosecond" },
	[UNIT_BYTES] = { byte_suffixes, "unknown unit: use B or KiB",
			 "not a whole number of bytes" },
	[UNIT_PERCENT] = { percent_suffixes, "not a percentage, such as 99.9",
			   "more than four decimal places" },
};

/* A number, exactly: digits * 10^exponent. */
struct decimal {
	unsigned __int128 digits;
	int exponent;
};

static const char *scan_decimal(const char **text, struct decimal *number)
{
	bool point = false, any = false;
	const char *at = *text;

	if (*at == '-')
		return "cannot be negative";
	for (at += *at == '+'; isdigit((unsigned char)*at) || (*at == '.' && !point); at++) {
		if (*at == '.') {
			point = true;
			continue;
		}
		/* Leaves room to multiply by the largest suffix. */
		if (number->digits >> 72)
			return point ? "too many digits" : "too large";
		number->digits = number->digits * 10 + (*at - '0');
		number->exponent -= point;
		any = true;
	}
	if (!any)
		return "not a number";
	if (*at == ',')
		return "a comma could mean thousands or a fraction: write 1000, 1k or 1.5";
	if (tolower((unsigned char)*at) == 'e' && isdigit((unsigned char)at[1])) {
		char *end;

		number->exponent += smaller(strtoul(at + 1, &end, 10), 1000);
		at = end;
	}
	*text = at;
	return NULL;
}

static size_t without_ending(const char *text, size_t length, const char *ending)
{
	size_t cut = strlen(ending);

	return length >= cut && !strncasecmp(text + length - cut, ending, cut) ? length - cut :
										 length;
}

static u64 scale_of(enum unit unit, const char *text, size_t length)
{
	if (unit == UNIT_RATE)
		length = smaller(without_ending(text, length, "/s"),
				 without_ending(text, length, "Hz"));
	for (const struct suffix *suffix = units[unit].suffixes; suffix->name; suffix++)
		if (strlen(suffix->name) == length && !memcmp(suffix->name, text, length))
			return suffix->scale;
	return 0;
}

const char *parse_value(enum unit unit, const char *text, u64 *value)
{
	struct decimal number = { };
	const char *mistake;
	size_t length;
	u64 scale;

	text += strspn(text, BLANKS);
	mistake = scan_decimal(&text, &number);
	if (mistake)
		return mistake;
	text += strspn(text, BLANKS);
	for (length = strlen(text); length && strchr(BLANKS, text[length - 1]); length--)
		;
	scale = scale_of(unit, text, length);
	if (!scale && length)
		return units[unit].unknown;
	if (!scale && number.digits)
		return "a time needs a unit, as in 200us, 1.5ms or 5s";

	number.digits *= scale;
	for (; number.exponent < 0; number.exponent++, number.digits /= 10)
		if (number.digits % 10)
			return units[unit].fraction;
	for (; number.exponent > 0 && !(number.digits >> 64); number.exponent--)
		number.digits *= 10;
	if (number.digits >> 64)
		return "too large";
	*value = number.digits;
	return NULL;
}

static bool scan_cpu(const char **text, unsigned long *cpu)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	*cpu = strtoul(*text, &end, 10);
	*text = end;
	return true;
}

const char *parse_cpus(const char *text, u64 cpus[CPU_WORDS])
{
	static const char malformed[] = "not a list of CPUs, such as 1,4-7";
	u64 chosen[CPU_WORDS] = { };
	unsigned long first, last;

	for (text += strspn(text, BLANKS);; text++) {
		if (!scan_cpu(&text, &first))
			return malformed;
		last = first;
		if (*text == '-') {
			text++;
			if (!scan_cpu(&text, &last) || last < first)
				return malformed;
		}
		if (last >= HALFSYNC_MAX_CPUS)
			return "CPU numbers end at 1023";
		for (; first <= last; first++)
			chosen[first / 64] |= 1ULL << first % 64;
		if (*text != ',')
			break;
	}
	if (text[strspn(text, BLANKS)])
		return malformed;
	memcpy(cpus, chosen, sizeof(chosen));
	return NULL;
}

static struct text show_scaled(double value, const char *const names[4], bool whole)
{
	struct text text;
	int step, places;

	for (step = 0; step < 3 && value >= 999.5; step++)
		value /= 1000;
	places = value >= 99.95 || (whole && !step) ? 0 : value >= 9.995 ? 1 : 2;
	snprintf(text.s, sizeof(text.s), "%.*f%s", places, value, names[step]);
	return text;
}

struct text show_time(double ns)
{
	static const char *const names[] = { "ns", "us", "ms", "s" };

	return show_scaled(ns, names, true);
}

struct text show_known_time(double ns)
{
	return ns ? show_time(ns) : (struct text){ "-" };
}

struct text show_count(double count)
{
	static const char *const names[] = { "", "k", "M", "G" };

	return show_scaled(count, names, count == (u64)count);
}

struct text show_exact(enum unit unit, u64 value)
{
	const struct suffix *best = units[unit].suffixes;
	struct text text;

	if (unit == UNIT_PERCENT) {
		snprintf(text.s, sizeof(text.s), "%.7g", value / 1e4);
		return text;
	}
	for (const struct suffix *suffix = best; value && suffix->name; suffix++)
		if (suffix->scale > best->scale && value % suffix->scale == 0)
			best = suffix;
	snprintf(text.s, sizeof(text.s), "%llu%s", value / best->scale, value ? best->name : "");
	return text;
}
