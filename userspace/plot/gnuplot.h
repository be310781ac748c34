/* SPDX-License-Identifier: GPL-2.0 */
/* Runs gnuplot, and keeps text from being taken for its commands. */
#ifndef GNUPLOT_H
#define GNUPLOT_H

#include "cli/util.h"

/* A stream for the script. The picture is a PNG if @path ends so, and otherwise an SVG. */
FILE *gnuplot_begin(int width, int height, const char *path);
/* Writes @text as a string literal. */
void gnuplot_quote(FILE *script, const char *text);
/* Draws to @path or, if that is NULL, to standard output. Closes @script. */
void gnuplot_finish(FILE *script, const char *path);

#endif /* GNUPLOT_H */
