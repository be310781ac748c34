// SPDX-License-Identifier: GPL-2.0
#ifdef __KERNEL__
#include <linux/ctype.h>
#include <linux/string.h>
#else
#include <ctype.h>
#include <string.h>
#endif

#include "values.h"

/* Each table rises in scale, and the first name of a scale is the one to print. */
static const struct suffix count_suffixes[] = {
	{ "", 1 }, { "k", 1000 }, { "M", 1000000 }, { "G", 1000000000 }, { }
};

/* Micro may be its sign, in UTF-8 or Latin-1, or the Greek letter. */
static const struct suffix time_suffixes[] = {
	{ "ns", 1 }, { "nsec", 1 }, { "nanoseconds", 1 },
	{ "us", 1000 }, { "usec", 1000 }, { "microseconds", 1000 },
	{ "\xc2\xb5s", 1000 }, { "\xb5s", 1000 }, { "\xce\xbcs", 1000 },
	{ "ms", ABI_MS }, { "msec", ABI_MS }, { "milliseconds", ABI_MS },
	{ "s", ABI_SECOND }, { "sec", ABI_SECOND }, { "seconds", ABI_SECOND },
	{ "min", 60 * ABI_SECOND }, { "m", 60 * ABI_SECOND }, { "h", 3600 * ABI_SECOND },
	{ "d", 86400 * ABI_SECOND }, { }
};

static const struct suffix byte_suffixes[] = {
	{ "", 1 }, { "B", 1 }, { "KiB", 1024 }, { "K", 1024 }, { "KB", 1024 },
	{ "MiB", 1 << 20 }, { "M", 1 << 20 }, { "MB", 1 << 20 }, { }
};

static const struct suffix percent_suffixes[] = { { "", 10000 }, { "%", 10000 }, { } };

const struct unit_syntax unit_syntax[] = {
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

size_t trimmed_length(const char *text)
{
	size_t length = strlen(text);

	while (length && strchr(BLANKS, text[length - 1]))
		length--;
	return length;
}

bool is_word(const char *text, const char *word)
{
	for (text += strspn(text, BLANKS); *word; text++, word++) {
		char c = *text == '_' || *text == ' ' ? '-' : tolower((unsigned char)*text);

		if (c != *word)
			return false;
	}
	return !trimmed_length(text);
}

int word_index(const char *text, const char *const *words)
{
	for (int i = 0; words[i]; i++)
		if (is_word(text, words[i]))
			return i;
	return -1;
}

size_t without_ending(const char *text, size_t length, const char *ending)
{
	size_t cut = strlen(ending);

	return length >= cut && !strncasecmp(text + length - cut, ending, cut) ? length - cut :
										 length;
}

__u64 suffix_scale(enum unit unit, const char *text)
{
	size_t length = trimmed_length(text);

	if (unit == UNIT_RATE)
		length = without_ending(text, without_ending(text, length, "/s"), "Hz");
	for (const struct suffix *suffix = unit_syntax[unit].suffixes; suffix->name; suffix++) {
		if (strlen(suffix->name) != length || strncasecmp(suffix->name, text, length))
			continue;
		/* Letter case is all that tells a lone M for mega from an m for minute or milli. */
		if (strcasecmp(suffix->name, "m") || *text == *suffix->name)
			return suffix->scale;
	}
	return 0;
}

/* Reads the likes of "e+06" from @text, if it is there. Returns what follows. */
static const char *scan_exponent(const char *text, struct decimal *number)
{
	const char *at = text + 1;
	int sign, power = 0;

	if (*text != 'e' && *text != 'E')
		return text;
	sign = *at == '-' ? -1 : 1;
	at += *at == '-' || *at == '+';
	if (!is_digit(*at))
		return text;
	for (; is_digit(*at); at++)
		if (power < 1000)
			power = power * 10 + (*at - '0');
	number->exponent += sign * power;
	return at;
}

const char *scan_decimal(const char **text, struct decimal *number)
{
	const char *at = *text + strspn(*text, BLANKS);
	bool point = false, any = false, full = false;

	*number = (struct decimal){ };
	if (*at == '-')
		return "cannot be negative";
	for (at += *at == '+'; is_digit(*at) || (*at == '.' && !point); at++) {
		if (*at == '.') {
			point = true;
			continue;
		}
		any = true;
		full |= number->digits > (~0ULL - (*at - '0')) / 10;
		if (full && !point)
			return "too large";
		if (full) {
			number->inexact |= *at != '0';
		} else {
			number->digits = number->digits * 10 + (*at - '0');
			number->exponent -= point;
		}
	}
	if (!any)
		return "not a number";
	if (*at == ',')
		return "a comma could mean thousands or a fraction: write 1000, 1k or 1.5";
	at = scan_exponent(at, number);
	*text = at + strspn(at, BLANKS);
	return NULL;
}

bool scale_decimal(struct decimal *number, __u64 scale)
{
	unsigned int dropped = 0;

	for (; scale % 10 == 0; scale /= 10)
		number->exponent++;
	for (; number->digits % 10 == 0 && number->exponent < 0; number->digits /= 10)
		number->exponent++;
	if (__builtin_mul_overflow(number->digits, scale, &number->digits))
		return false;
	for (; number->exponent < 0; number->exponent++, number->digits /= 10) {
		dropped = number->digits % 10;
		number->inexact |= dropped;
	}
	number->digits += dropped >= 5;
	for (; number->exponent > 0; number->exponent--)
		if (__builtin_mul_overflow(number->digits, 10, &number->digits))
			return false;
	return true;
}

const char *parse_multiple(enum unit unit, const char *text, __u64 times, __u64 *value)
{
	struct decimal number;
	const char *mistake = scan_decimal(&text, &number);
	__u64 scale;

	if (mistake)
		return mistake;
	scale = suffix_scale(unit, text);
	if (!scale && *text)
		return unit_syntax[unit].unknown;
	if (!scale && number.digits)
		return "a time needs a unit, as in 200us, 1.5ms or 5s";
	if (!scale_decimal(&number, (scale ?: 1) * times))
		return "too large";
	if (number.inexact)
		return unit_syntax[unit].fraction;
	*value = number.digits;
	return NULL;
}

const char *parse_value(enum unit unit, const char *text, __u64 *value)
{
	return parse_multiple(unit, text, 1, value);
}
