// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "message.h"

#define PAGE_COLUMNS	79

const char *command_name;
static bool progress_shown;

void put_visibly(const char *text)
{
	for (; *text; text++) {
		if (iscntrl((unsigned char)*text) && !strchr("\t\n", *text))
			fprintf(stderr, "\\x%02x", *text);
		else
			fputc(*text, stderr);
	}
	fputc('\n', stderr);
}

static void vcomplain(const char *format, va_list arguments)
{
	char text[2 * PATH_MAX];

	vsnprintf(text, sizeof(text), format, arguments);
	progress_clear();
	fflush(stdout);
	fputs("halfsync: ", stderr);
	put_visibly(text);
}

void complain(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vcomplain(format, arguments);
	va_end(arguments);
}

void die(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vcomplain(format, arguments);
	va_end(arguments);
	exit(EXIT_FAILURE);
}

void usage_error(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vcomplain(format, arguments);
	va_end(arguments);
	fprintf(stderr, "See 'halfsync %s%s--help'.\n", command_name ?: "",
		command_name ? " " : "");
	exit(EXIT_USAGE);
}

char *formatted(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		die("out of memory");
	va_end(arguments);
	return text;
}

void progress(const char *format, ...)
{
	char line[PAGE_COLUMNS];
	va_list arguments;

	if (!isatty(STDERR_FILENO))
		return;
	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	fprintf(stderr, "\r%s\033[K", line);
	progress_shown = true;
}

void progress_clear(void)
{
	if (progress_shown)
		fputs("\r\033[K", stderr);
	progress_shown = false;
}

void print_wrapped(const char *lead, const char *text)
{
	int indent = printf("%s", lead), column = indent;

	while (*text) {
		int length = strcspn(text, " ");

		if (column > indent && column + 1 + length > PAGE_COLUMNS)
			column = printf("\n%*s", indent, "") - 1;
		column += printf("%s%.*s", column > indent ? " " : "", length, text);
		text += length + strspn(text + length, " ");
	}
	putchar('\n');
}
