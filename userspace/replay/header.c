// SPDX-License-Identifier: GPL-2.0
#include <csv.h>
#include <ctype.h>

#include "cli/units.h"
#include "cli/words.h"
#include "header.h"

#define MAX_TITLE_LINES	100
#define LETTERS		"abcdefghijklmnopqrstuvwxyz"
#define AROUND_UNIT	" \t_-/,()[]"

const char *const column_names[] = {
	[COLUMN_TIME] = "time",
	[COLUMN_WORK] = "work",
	[COLUMN_SLEEP] = "sleep",
	[COLUMN_KEY] = "key",
	[4] = NULL,
};

/* A name such as "Time (us)", as its first word and the rest, in lower case. */
struct name {
	char word[WORD_MAX];
	char unit[WORD_MAX];
};

/**
 * struct reading - a line, taken as a header with one of the delimiters
 * @header: what it would say
 * @known: how many columns it names
 * @twice: a column that it names twice, or NULL
 * @lookalike: for each column, a name that may have been meant for it
 * @ignored: all the names that are not columns
 */
struct reading {
	struct header header;
	unsigned int known;
	const char *twice;
	char lookalike[COLUMNS][WORD_MAX];
	char ignored[200];
};

static struct name split_name(const char *text)
{
	char lower[WORD_MAX] = "", *rest, *end = lower;
	struct name name = { };

	/* numpy and gnuplot write a header as a comment. */
	for (text += strspn(text, "# "); *text && end < lower + WORD_MAX - 1; text++)
		*end++ = tolower((unsigned char)*text);
	while (end > lower && strchr(AROUND_UNIT, end[-1]))
		*--end = 0;
	rest = lower + strspn(lower, LETTERS);
	memcpy(name.word, lower, rest - lower);
	rest += strspn(rest, AROUND_UNIT);
	if (starts_with(rest, "in ") || starts_with(rest, "in_"))
		rest += strlen("in ");
	memcpy(name.unit, rest, strlen(rest));
	return name;
}

static void take_name(void *text, size_t length, void *data)
{
	struct reading *reading = data;
	struct header *header = &reading->header;
	struct name name = split_name(text);
	u64 bare_ns = *name.unit ? suffix_scale(UNIT_TIME, name.unit) : ABI_SECOND;
	int column = word_index(name.word, column_names);
	size_t used = strlen(reading->ignored);

	header->fields++;
	if (column >= 0 && bare_ns) {
		if (header->field[column])
			reading->twice = column_names[column];
		reading->known++;
		header->field[column] = header->fields;
		header->bare_ns[column] = bare_ns;
	} else if (length) {
		snprintf(reading->ignored + used, sizeof(reading->ignored) - used, "%s'%s'",
			 used ? ", " : "", (char *)text);
		for (column = 0; column < COLUMNS; column++)
			if (edit_distance(name.word, column_names[column]) <= 1)
				snprintf(reading->lookalike[column], WORD_MAX, "%s", (char *)text);
	}
}

static struct reading read_as_header(const char *line, size_t length, char delimiter)
{
	struct reading reading = { .header.delimiter = delimiter };
	struct csv_parser parser;

	csv_init(&parser, CSV_APPEND_NULL);
	csv_set_delim(&parser, delimiter);
	csv_parse(&parser, line, length, take_name, NULL, &reading);
	csv_fini(&parser, take_name, NULL, &reading);
	csv_free(&parser);
	return reading;
}

/* Columns count most. Lookalikes count too, so that a misspelt header is reported as one. */
static unsigned int likelihood(const struct reading *reading)
{
	unsigned int score = 2 * COLUMNS * reading->known;

	for (int column = 0; column < COLUMNS; column++)
		score += !!*reading->lookalike[column];
	return 2 * score + (score && reading->header.fields > 1);
}

static void check(const struct input *input, const struct reading *reading)
{
	const struct header *header = &reading->header;

	if (reading->twice)
		input_refuse(input, header->line, "two columns are called %s", reading->twice);
	for (int column = 0; column < COLUMNS; column++) {
		const char *name = column_names[column];

		if (!header->field[column] && *reading->lookalike[column])
			input_refuse(input, header->line,
				     "unknown column '%s': did you mean %s%s? If not, give it another name",
				     reading->lookalike[column], name,
				     column == COLUMN_KEY ? "" :
				     ", or that with a unit such as _us");
	}
	if (!header->field[COLUMN_TIME])
		input_refuse(input, 0,
			     "has no header with a column called time, as in 'time,work_us', and no irq_handler_entry event");
	if (*reading->ignored)
		complain("%s: ignoring %s; the columns that count are time, work, sleep and key",
			 input->name, reading->ignored);
}

struct header header_find(struct input *input)
{
	struct reading best = { };
	size_t length;
	char *line;

	while (input->line <= MAX_TITLE_LINES && (line = input_line(input, &length))) {
		/* The rows have begun. */
		if (best.header.field[COLUMN_TIME] && is_digit(line[strspn(line, " \t\",;|")]))
			break;
		/* The first suits a lone column, in whose rows a comma is a part of the number. */
		for (const char *delimiter = ";,\t|"; *delimiter; delimiter++) {
			struct reading reading = read_as_header(line, length, *delimiter);

			reading.header.line = input->line;
			if (likelihood(&reading) > likelihood(&best))
				best = reading;
		}
	}
	check(input, &best);
	return best.header;
}
