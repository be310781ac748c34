/* SPDX-License-Identifier: GPL-2.0 */
/* What the kinds of picture share: titles, axes and the styles of curves. */
#ifndef CANVAS_H
#define CANVAS_H

#include "gnuplot.h"
#include "saved/saved.h"

#define MAX_CURVES	36

/* @title and @output may be NULL. @span is an &enum halfsync_span, or HALFSYNC_DEFAULT. */
struct plot {
	struct documents documents;
	const char *title;
	const char *output;
	u64 span;
};

/* Each is in a file of its own. */
void draw_histogram(const struct plot *plot);
void draw_tails(const struct plot *plot);
void draw_sweeps(const struct plot *plot);
void draw_timelines(const struct plot *plot);

FILE *canvas_begin(const struct plot *plot, int width, int height);
/* Writes the title as a string: @subject if there is one, the load and the instrument. */
void write_title(FILE *script, const struct plot *plot, const char *subject);
/* What tells one of several documents from the others. The caller frees it. */
char *document_label(const struct plot *plot, size_t index);
/* The first or only run in a document, which has its "config". */
struct saved first_run(struct saved document);

/* Curves differ in colour and point by @index, and in dashes by @variant. */
void write_curve_style(FILE *script, size_t index, size_t variant);

struct extent {
	double low, high;
};

/* Widens @extent for @value and returns it, at 1 or more: a logarithmic axis has no zero. */
double stretch(struct extent *extent, double value);
void write_range(FILE *script, const char *axis, struct extent extent);
/* The range and the tics of a logarithmic axis of nanoseconds. */
void write_time_axis(FILE *script, const char *axis, struct extent extent);

#endif /* CANVAS_H */
