// SPDX-License-Identifier: GPL-2.0
#include <iconv.h>
#include <wchar.h>

#include "quoting.h"

/* Ends the quotes, has the shell make one byte, and opens them again. */
#define MADE_BYTE	"'\"$(printf '\\%03o')\"'"

/* mbrtowc() would need a UTF-8 locale, which a guest does not have. */
size_t character_length(const unsigned char *c)
{
	static iconv_t from_utf8;
	wchar_t code = WCHAR_MAX;
	char *in = (char *)c, *out = (char *)&code;
	size_t left = strnlen(in, 4), room = sizeof(code);

	from_utf8 = from_utf8 ?: iconv_open("WCHAR_T", "UTF-8");
	iconv(from_utf8, &in, &left, &out, &room);
	return code > 0x10ffff || code == 0xfffe || code == 0xffff ? 0 : in - (char *)c;
}

size_t printable_length(const char *text)
{
	const unsigned char *c = (const unsigned char *)text;

	return *c < ' ' || *c == 0x7f || (*c == 0xc2 && c[1] < 0xa0) ? 0 : character_length(c);
}

char *as_text(const char *name)
{
	char *text = zalloc(strlen(name) + 1, sizeof("\\xNN")), *end = text;

	for (size_t length; *name; name += length ?: 1) {
		length = printable_length(name);
		if (length)
			end = mempcpy(end, name, length);
		else
			end += sprintf(end, "\\x%02x", (unsigned char)*name);
	}
	return text;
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
