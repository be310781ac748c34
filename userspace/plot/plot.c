// SPDX-License-Identifier: GPL-2.0
#include "plot.h"

static const struct {
	const char *command;
	void (*draw)(const struct plot *plot);
} kinds[] = {
	{ "load", draw_tails }, { "compare", draw_tails }, { "sweep", draw_sweeps },
	{ "timeline", draw_timelines },
};

static size_t kind_of(struct saved document)
{
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (saved_is(document, "/command", kinds[i].command))
			return i;
	usage_error("plot draws the JSON of load, compare, sweep and timeline, not that of '%s'",
		    saved_string(document, "/command"));
}

void plot_draw(const struct plot *plot)
{
	struct saved first = plot->documents.at[0];
	void (*draw)(const struct plot *plot) = kinds[kind_of(first)].draw;

	for_each(document, &plot->documents)
		if (kinds[kind_of(*document)].draw != draw)
			usage_error("one picture cannot show both the %s in '%s' and the %s in '%s'",
				    saved_string(first, "/command"), first.file,
				    saved_string(*document, "/command"), document->file);
	if (given(plot->span) && draw != draw_tails)
		usage_error("--span is for the results of load and compare");
	if (plot->documents.count == 1 && saved_is(first, "/command", "load") && !given(plot->span))
		draw = draw_histogram;
	draw(plot);
}
