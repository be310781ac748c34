// SPDX-License-Identifier: GPL-2.0
#include <locale.h>
#include <wchar.h>
#include <wctype.h>

#include "quoting.h"

/* Ends the quotes, has the shell make one byte, and opens them again. */
#define MADE_BYTE	"'\"$(printf '\\%03o')\"'"

size_t printable_length(const char *text)
{
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);
	wchar_t letter;
	int bytes = mbrtowc(&letter, text, strlen(text), &(mbstate_t){ });
	bool printable = bytes > 0 && iswprint(letter);

	uselocale(before);
	if (utf8)
		freelocale(utf8);
	return printable ? bytes : 0;
}

void append_quoted(char **line, const char *word)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
	bool quoted = !*word || word[strspn(word, plain)];
	size_t used = *line ? strlen(*line) : 0, length;
	char *at;

	*line = resize(*line, used + sizeof(MADE_BYTE) * strlen(word) + sizeof(" ''"), 1);
	at = stpcpy(*line + used, quoted ? " '" : " ");
	for (; *word; word += length ?: 1) {
		/* A shell would drop a newline that printf made, but keeps one in quotes. */
		length = *word == '\n' ? 1 : printable_length(word);
		if (*word == '\'')
			at = stpcpy(at, "'\\''");
		else if (length)
			at = mempcpy(at, word, length);
		else
			at += sprintf(at, MADE_BYTE, (unsigned char)*word);
	}
	stpcpy(at, quoted ? "'" : "");
}
