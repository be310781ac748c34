// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "canvas.h"
#include "report/traffic.h"

#define TITLE_COLUMNS	90

/* The first eight are told apart by readers with the common kinds of colour blindness too. */
static const char *const colours[] = {
	"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#882255",
	"#999933", "#7f7f7f", "#8000ff", "#00e0c0",
};

FILE *canvas_begin(const struct plot *plot, int width, int height)
{
	FILE *script = gnuplot_begin(width, height, plot->output);

	fputs("set border 3 lc '#666666'\n"
	      "set tics nomirror out\n"
	      "set grid lc '#dddddd' dt 1\n"
	      "set key left top Left reverse\n", script);
	return script;
}

struct saved first_run(struct saved document)
{
	const char *path = saved_is(document, "/command", "sweep") ? "/points/0" :
			   saved_is(document, "/command", "timeline") ? "/runs/0" : NULL;

	return path ? saved_member(document, path, json_type_object) : document;
}

/* What a document can be told by. Each returns text for the caller to free. */
static char *mechanism_of(struct saved document)
{
	struct saved run = first_run(document);

	return formatted("%s", saved_has(run, "/config/mechanism") ?
			       saved_string(run, "/config/mechanism") : "");
}

static char *traffic_of(struct saved document)
{
	struct saved_load saved;

	saved_load(first_run(document), &saved);
	if (saved_has(document, "/over") && saved_is(document, "/over", "rate"))
		saved.load.config.rate = HALFSYNC_DEFAULT;
	return describe_traffic(&saved.load);
}

static char *instrument_of(struct saved document)
{
	return formatted("Linux %s, clock: %s", saved_string(document, "/kernel"),
			 saved_string(document, "/clock"));
}

static char *file_of(struct saved document)
{
	return formatted("%s", basename(document.file));
}

/* How many of the documents say the same as the one at @index. */
static size_t count_alike(const struct plot *plot, size_t index, char *(*describe)(struct saved))
{
	char *text = describe(plot->documents.at[index]);
	size_t count = 0;

	for_each(document, &plot->documents) {
		char *other = describe(*document);

		count += !strcmp(text, other);
		free(other);
	}
	free(text);
	return count;
}

char *document_label(const struct plot *plot, size_t index)
{
	char *(*const ways[])(struct saved) = { mechanism_of, file_of, traffic_of };
	struct saved document = plot->documents.at[index];

	for (size_t way = 0; way < COUNT_OF(ways); way++) {
		bool tells = way || !saved_is(document, "/command", "compare");

		for (size_t i = 0; i < plot->documents.count; i++)
			tells &= count_alike(plot, i, ways[way]) == 1;
		if (tells)
			return ways[way](document);
	}
	return formatted("%s, result %zu", basename(document.file), index + 1);
}

static void write_shared(FILE *script, const struct plot *plot, char *(*describe)(struct saved),
			 const char *otherwise)
{
	char *text = describe(plot->documents.at[0]);

	if (strlen(text) > TITLE_COLUMNS)
		memcpy(text + TITLE_COLUMNS - strlen("..."), "...", sizeof("..."));
	gnuplot_quote(script,
		      count_alike(plot, 0, describe) == plot->documents.count ? text : otherwise);
	free(text);
}

void write_title(FILE *script, const struct plot *plot, const char *subject)
{
	if (plot->title || subject) {
		gnuplot_quote(script, plot->title ?: subject);
		fputs(".\"\\n\".", script);
	}
	write_shared(script, plot, traffic_of, "these runs had different loads");
	fputs(".\"\\n\".", script);
	write_shared(script, plot, instrument_of, "these runs had different kernels or clocks");
	fputc('\n', script);
}

void write_curve_style(FILE *script, size_t index, size_t variant)
{
	static const int points[] = { 7, 5, 9, 13, 11 };

	fprintf(script, " lc '%s' lw 2 dt %zu pt %d ps 0.6", colours[index % COUNT_OF(colours)],
		1 + (index / COUNT_OF(colours) + variant) % 5, points[index % COUNT_OF(points)]);
}

double stretch(struct extent *extent, double value)
{
	value = fmax(value, 1);
	extent->low = extent->low ? fmin(extent->low, value) : value;
	extent->high = fmax(extent->high, value);
	return value;
}

/* Whole decades around the data, so that a single point has a range too. */
void write_range(FILE *script, const char *axis, struct extent extent)
{
	fprintf(script, "set %srange [%g:%g]\n", axis, pow(10, floor(log10(extent.low * 0.99))),
		pow(10, ceil(log10(extent.high * 1.01))));
}

void write_time_axis(FILE *script, const char *axis, struct extent extent)
{
	static const u64 steps[] = { 1, 2, 5 };
	bool narrow = extent.high < 300 * extent.low;

	fprintf(script, "set %srange [%g:%g]\nset %stics (", axis, extent.low / 1.6,
		extent.high * 1.6, axis);
	for (u64 ns = 1; ns <= 1000 * ABI_SECOND; ns *= 10)
		for (size_t i = 0; i < (narrow ? COUNT_OF(steps) : 1); i++)
			fprintf(script, "%s'%s' %llu.0", ns * steps[i] > 1 ? ", " : "",
				show_exact(UNIT_TIME, ns * steps[i]).s, ns * steps[i]);
	fputs(")\n", script);
}
