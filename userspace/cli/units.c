// SPDX-License-Identifier: GPL-2.0
#include "units.h"

static bool scan_cpu(const char **text, unsigned long *cpu)
{
	char *end;

	if (!is_digit(**text))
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
		if (is_padded_group(text + 1))
			return COMMA_IN_LIST;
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
	const struct suffix *best = unit_syntax[unit].suffixes;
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
