// SPDX-License-Identifier: GPL-2.0
#include "quoting.h"

/* Ends the quotes, has the shell make one byte, and opens them again. */
#define MADE_BYTE	"'\"$(printf '\\%03o')\"'"

size_t character_length(const unsigned char *c)
{
	static const u32 least[] = { [2] = 0x80, 0x800, 0x10000 };
	size_t length = *c < 0xe0 ? 2 : *c < 0xf0 ? 3 : 4;
	u32 code = *c & 0xff >> length;

	if (*c < 0xc0)
		return *c < 0x80;
	for (size_t i = 1; i < length; i++) {
		if ((c[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (c[i] & 0x3f);
	}
	if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ||
	    code == 0xfffe || code == 0xffff)
		return 0;
	return length;
}

/* The C library would need a UTF-8 locale for this, which a guest does not have. */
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
