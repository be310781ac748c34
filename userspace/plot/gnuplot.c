// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "cli/quoting.h"
#include "cli/units.h"
#include "gnuplot.h"

static bool is_png;

static FILE *scratch_file(void)
{
	FILE *file = fdopen(memfd_create("halfsync", MFD_CLOEXEC), "w+");

	if (!file)
		die("cannot make a temporary file: %m");
	return file;
}

FILE *gnuplot_begin(int width, int height, const char *path)
{
	FILE *script = scratch_file();

	is_png = path && without_ending(path, strlen(path), ".png") < strlen(path);
	fprintf(script, "set encoding utf8\n"
		"set terminal %s size %d,%d noenhanced font 'sans-serif,13' background 'white'\n",
		is_png ? "pngcairo fontscale 0.72" : "svg", width, height);
	return script;
}

/*
 * Octal escapes are undone after gnuplot has looked for quotes, backquotes and
 * macros. After a zero it reads three more digits, so all four are written.
 *
 * It copies "&#x" and "]]>" into the SVG as they are, where both are markup. So
 * a character of each is written as a reference, which it also copies.
 */
void gnuplot_quote(FILE *script, const char *text)
{
	size_t length;

	fputc('"', script);
	for (const char *at = text; *at; at += length ?: 1) {
		unsigned char c = *at;

		length = character_length((const unsigned char *)at);
		if (!length)
			fputc('?', script);
		else if (!is_png &&
			 (starts_with(at, "&#x") || (c == '>' && at > text && at[-1] == ']')))
			fprintf(script, "&#x%x;", c);
		else if (iscntrl(c))
			fputc(' ', script);
		else if (ispunct(c))
			fprintf(script, "\\0%03o", c);
		else
			fwrite(at, 1, length, script);
	}
	fputc('"', script);
}

static void run_gnuplot(FILE *script, FILE *picture)
{
	static char *const arguments[] = { "gnuplot", "--default-settings", NULL };
	posix_spawn_file_actions_t actions;
	int status;
	pid_t pid;

	rewind(script);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fileno(script), STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fileno(picture), STDOUT_FILENO);
	errno = posix_spawnp(&pid, arguments[0], &actions, NULL, arguments, environ);
	if (errno == ENOENT)
		die("plots need gnuplot (apt install gnuplot-nox). From a guest, save the output of --json and run 'halfsync plot' on the host");
	if (errno)
		die("cannot run gnuplot: %m");
	posix_spawn_file_actions_destroy(&actions);
	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 || status)
		die("gnuplot could not draw this");
}

/* The picture is drawn aside first, so that a failure leaves an old file alone. */
void gnuplot_finish(FILE *script, const char *path)
{
	FILE *picture = scratch_file(), *out;
	char block[4096];
	size_t size;

	run_gnuplot(script, picture);
	out = path ? fopen(path, "we") : stdout;
	if (!out)
		die("cannot write '%s': %m", path);
	rewind(picture);
	while ((size = fread(block, 1, sizeof(block), picture)))
		fwrite(block, 1, size, out);
	if (path && (ferror(out) | fclose(out)))
		die("cannot write '%s': %m", path);
	fclose(picture);
	fclose(script);
}
