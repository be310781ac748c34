/* SPDX-License-Identifier: GPL-2.0 */
/* Printing what the user typed, which may hold any bytes. */
#ifndef QUOTING_H
#define QUOTING_H

#include "util.h"

/* The bytes in the character at @c, or 0 unless that is UTF-8 that XML allows. */
size_t character_length(const unsigned char *c);
/* The bytes in the first character of @text, or 0 unless that is printable UTF-8. */
size_t printable_length(const char *text);
/* A name may hold any bytes. Those that are not printable UTF-8 become \xNN. Free the result. */
char *as_text(const char *name);
/* Adds a blank and @word, quoted for any POSIX shell, to the allocated or null *@line. */
void append_quoted(char **line, const char *word);

#endif /* QUOTING_H */
