// SPDX-License-Identifier: GPL-2.0
#include "cli/units.h"
#include "digits.h"

/* The length of the separator at @text if exactly three digits follow it, or 0. */
static size_t separator_length(const char *text, char mark)
{
	static const char *const separators[] = {
		",", ".", " ", "'", "\u00a0", "\u202f", "\u2019"
	};

	for (size_t i = 0; i < COUNT_OF(separators) && *text != mark; i++)
		if (starts_with(text, separators[i]) &&
		    strspn(text + strlen(separators[i]), DIGITS) == 3)
			return strlen(separators[i]);
	return 0;
}

bool digits_plain(const char *text, char mark, char *plain)
{
	size_t first_group = *text == '0' ? 0 : strspn(text, DIGITS), skip;

	if (first_group && first_group <= 3) {
		plain = mempcpy(plain, text, first_group);
		for (text += first_group; (skip = separator_length(text, mark)); text += skip + 3)
			plain = mempcpy(plain, text + skip, 3);
	}
	if (strchr(text, mark == '.' ? ',' : '.'))
		return false;
	memcpy(plain, text, strlen(text) + 1);
	plain = strchr(plain, mark);
	if (plain)
		*plain = '.';
	return true;
}
