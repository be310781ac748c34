// SPDX-License-Identifier: GPL-2.0
#include <csv.h>
#include <ctype.h>
#include <search.h>

#include "cli/units.h"
#include "digits.h"
#include "header.h"
#include "table.h"

#define CELL_MAX	256
#define AMBIGUOUS \
	"could have thousands or decimals. Leave out the separator, or add a fourth decimal"

struct key {
	u64 number;
	const char *text;
};

/**
 * struct table - a CSV that is being read
 * @input: its file
 * @header: its columns
 * @line: where this row starts; a quoted field can span lines
 * @fields: seen in this row
 * @last_filled: the last of those that was not empty, from 1
 * @cells: this row's text for each column
 * @keys: a search tree of &struct key
 * @mark: the file's decimal mark, once a number has shown it
 * @mark_line: where that was
 * @doubt: the first number, such as "1,234", that depends on a mark not yet shown
 * @doubt_line: where that was, or 0
 */
struct table {
	struct input *input;
	struct header header;
	size_t line;
	size_t fields;
	size_t last_filled;
	char cells[COLUMNS][CELL_MAX];
	void *keys;
	char mark;
	size_t mark_line;
	char doubt[CELL_MAX];
	size_t doubt_line;
};

static __noreturn void refuse_cell(const struct table *table, enum column column,
				   const char *cause)
{
	input_refuse(table->input, table->line, "%s '%.60s': %s", column_names[column],
		     table->cells[column], cause);
}

/* They are why spreadsheets use semicolons. In other files "1.234" is simply a fraction. */
static bool may_have_decimal_commas(const struct table *table)
{
	return table->mark ? table->mark == ',' :
			     table->header.delimiter == ';' && table->header.fields > 1;
}

/*
 * The decimal mark to read a cell with. "0,5" shows the file's mark, "5" does
 * not, and "1,234" needs it. A spreadsheet leaves a cell such as "1.5ms" as it
 * was typed, so that neither shows the file's mark nor follows it.
 */
static char mark_of(struct table *table, enum column column)
{
	const char *text = table->cells[column];
	bool has_unit = isalpha((unsigned char)text[strlen(text) - 1]), point, comma;
	char with_point[CELL_MAX], with_comma[CELL_MAX];

	if (table->mark && !has_unit)
		return table->mark;
	point = digits_plain(text, '.', with_point);
	comma = digits_plain(text, ',', with_comma);
	if (!point && !comma)
		refuse_cell(table, column, "not a number");
	if (point != comma && !has_unit) {
		table->mark = point ? '.' : ',';
		table->mark_line = table->line;
	}
	if (point && comma && strcmp(with_point, with_comma) &&
	    (strchr(text, ',') || may_have_decimal_commas(table))) {
		if (has_unit)
			refuse_cell(table, column, AMBIGUOUS);
		if (!table->doubt_line) {
			memcpy(table->doubt, text, CELL_MAX);
			table->doubt_line = table->line;
		}
	}
	return point ? '.' : ',';
}

static u64 read_time(struct table *table, enum column column, u64 most_ns)
{
	const char *text = table->cells[column], *mistake;
	char plain[CELL_MAX], cause[200];
	u64 ns;

	if (!*text && column == COLUMN_TIME)
		refuse_cell(table, column, "empty, but every row needs one");
	if (!*text)
		return 0;
	if (!digits_plain(text, mark_of(table, column), plain)) {
		snprintf(cause, sizeof(cause), "not a number with a decimal %s, as line %zu has",
			 table->mark == '.' ? "point" : "comma", table->mark_line);
		refuse_cell(table, column, cause);
	}
	mistake = input_time(plain, table->header.bare_ns[column], &ns);
	if (mistake)
		refuse_cell(table, column, mistake);
	if (ns > most_ns) {
		snprintf(cause, sizeof(cause), "over the limit of %s. " BARE_TIMES,
			 show_exact(UNIT_TIME, most_ns).s);
		refuse_cell(table, column, cause);
	}
	return ns;
}

static int compare_keys(const void *a, const void *b)
{
	return strcmp(((struct key *)a)->text, ((struct key *)b)->text);
}

static u64 read_key(struct table *table)
{
	const char *text = table->cells[COLUMN_KEY];
	struct key sought = { .text = text }, **found, *key;

	if (!*text)
		refuse_cell(table, COLUMN_KEY, "empty, but every row needs one");
	found = allocated(tsearch(&sought, &table->keys, compare_keys));
	/* The key is new, and the tree needs a copy that lasts. */
	if (*found == &sought) {
		key = zalloc(1, sizeof(*key) + strlen(text) + 1);
		key->text = memcpy(key + 1, text, strlen(text));
		key->number = table->input->replay.keys++;
		*found = key;
	}
	return (*found)->number;
}

static void add_event(struct table *table)
{
	const struct header *header = &table->header;
	struct replay_event event = { };

	if (table->last_filled > header->fields)
		input_refuse(table->input, table->line, "%zu fields, but the header has %zu%s",
			     table->last_filled, header->fields,
			     header->delimiter == ',' ? ". Is there a comma in a number?" : "");
	for (int column = 0; column < COLUMNS; column++)
		if (header->field[column] > table->fields)
			input_refuse(table->input, table->line, "the row ends before its %s",
				     column_names[column]);
	event.time_ns = read_time(table, COLUMN_TIME, NEVER);
	event.work_ns = read_time(table, COLUMN_WORK, ABI_MAX_WORK_NS);
	event.sleep_ns = read_time(table, COLUMN_SLEEP, ABI_MAX_SLEEP_NS);
	if (header->field[COLUMN_KEY])
		event.key = read_key(table);
	input_add(table->input, event);
}

static void take_field(void *data, size_t length, void *context)
{
	struct table *table = context;
	char *text = data;

	/* libcsv keeps the blanks that are inside quotes. */
	text += strspn(text, BLANKS);
	length = trimmed_length(text);
	table->fields++;
	if (length)
		table->last_filled = table->fields;
	for (int column = 0; column < COLUMNS; column++) {
		if (table->header.field[column] != table->fields)
			continue;
		if (length >= CELL_MAX)
			input_refuse(table->input, table->line, "the %s is over %d bytes long",
				     column_names[column], CELL_MAX - 1);
		*(char *)mempcpy(table->cells[column], text, length) = 0;
	}
}

static void take_row(int ending, void *context)
{
	struct table *table = context;

	(void)ending;
	if (table->last_filled)
		add_event(table);
	table->fields = 0;
	table->last_filled = 0;
	table->line = 0;
}

static void feed(struct table *table, struct csv_parser *parser, const char *text, size_t length)
{
	if (csv_parse(parser, text, length, take_field, take_row, table) != length)
		input_refuse(table->input, table->line, "%s",
			     csv_error(parser) == CSV_EPARSE ? "a quotation mark is out of place" :
							       csv_strerror(csv_error(parser)));
}

static void read_rows(struct table *table)
{
	struct input *input = table->input;
	struct csv_parser parser;
	size_t length;
	char *line;

	csv_init(&parser, CSV_STRICT | CSV_REPALL_NL | CSV_APPEND_NULL);
	csv_set_delim(&parser, table->header.delimiter);
	input_rewind(input);
	while ((line = input_line(input, &length))) {
		if (input->line <= table->header.line || (!table->line && starts_with(line, "# ")))
			continue;
		table->line = table->line ?: input->line;
		feed(table, &parser, line, length);
		feed(table, &parser, "\n", 1);
	}
	if (table->line)
		input_refuse(input, table->line, "a quotation mark is never closed");
	csv_free(&parser);
}

void table_read(struct input *input)
{
	struct table table = { .input = input, .header = header_find(input) };

	read_rows(&table);
	if (table.doubt_line && !table.mark)
		input_refuse(input, table.doubt_line, "'%s': " AMBIGUOUS, table.doubt);
	/* The rows above the one that showed the mark were read with a point. */
	if (table.mark == ',')
		read_rows(&table);
	tdestroy(table.keys, free);
	if (!input->replay.count)
		input_refuse(input, 0, "has no rows below its header");
	input->replay.has_work = table.header.field[COLUMN_WORK];
	input->replay.has_sleep = table.header.field[COLUMN_SLEEP];
}
