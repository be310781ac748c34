// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>

#include "cli/units.h"
#include "input.h"

#define MAX_FILE_BYTES	(1UL << 30)
#define CHUNK_BYTES	(1UL << 20)
#define UTF8_MARK	"\xef\xbb\xbf"

/* Files that hold events, but not as text that we read, by their first bytes. */
static const struct {
	const char *magic;
	const char *format;
	const char *command;
} other_formats[] = {
	{ "\x17\x08\x44tracing", "trace-cmd's binary format", "trace-cmd report -t -i" },
	{ "PERFILE2", "perf's binary format", "perf script --ns --show-lost-events -i" },
	{ "PK\x03\x04", "a workbook", "libreoffice --convert-to csv" },
	{ "\x1f\x8b", "compressed", "zcat" },
	{ "\xff\xfe", "UTF-16", "iconv -f UTF-16 -t UTF-8" },
	{ "\xfe\xff", "UTF-16", "iconv -f UTF-16 -t UTF-8" },
};

void input_refuse(const struct input *input, size_t line, const char *format, ...)
{
	va_list arguments;
	char cause[512];

	va_start(arguments, format);
	vsnprintf(cause, sizeof(cause), format, arguments);
	va_end(arguments);
	if (line)
		usage_error("%s, line %zu: %s", input->name, line, cause);
	usage_error("%s %s", input->name, cause);
}

static void check_is_text(const struct input *input, const char *chunk, size_t length)
{
	for (size_t i = 0; i < COUNT_OF(other_formats); i++)
		if (starts_with(input->text, other_formats[i].magic))
			input_refuse(input, 0, "is %s. To turn it into text: %s FILE",
				     other_formats[i].format, other_formats[i].command);
	if (memchr(chunk, 0, length))
		input_refuse(input, 0, "is not text: it has a null byte at offset %zu",
			     strlen(input->text));
}

struct input input_open(const char *path)
{
	bool standard = !strcmp(path, "-");
	struct input input = { .name = standard ? "standard input" : path };
	FILE *file = standard ? stdin : fopen(path, "r");
	size_t size = 0, got;

	if (!file)
		usage_error("cannot read %s: %m", input.name);
	do {
		input.text = resize(input.text, size + CHUNK_BYTES + 1, 1);
		got = fread(input.text + size, 1, CHUNK_BYTES, file);
		if (ferror(file))
			usage_error("cannot read %s: %m", input.name);
		input.text[size + got] = 0;
		check_is_text(&input, input.text + size, got);
		size += got;
		if (size > MAX_FILE_BYTES)
			input_refuse(&input, 0, "is over the limit of 1 GiB");
	} while (!feof(file));
	if (!standard)
		fclose(file);
	if (starts_with(input.text, UTF8_MARK))
		memmove(input.text, input.text + strlen(UTF8_MARK), size + 1 - strlen(UTF8_MARK));
	input_rewind(&input);
	return input;
}

void input_rewind(struct input *input)
{
	input->next = input->text;
	input->line = 0;
	input->replay.count = 0;
}

char *input_line(struct input *input, size_t *length)
{
	char *line = input->next;

	if (!*line)
		return NULL;
	*length = strcspn(line, "\r\n");
	input->next += *length;
	input->next += *input->next == '\r';
	input->next += *input->next == '\n';
	input->line++;
	return line;
}

void input_add(struct input *input, struct replay_event event)
{
	struct replay *replay = &input->replay;

	if (replay->count == HALFSYNC_MAX_REPLAY)
		input_refuse(input, input->line, "a replay has %u events at most",
			     HALFSYNC_MAX_REPLAY);
	if (replay->count == input->room) {
		input->room = 2 * input->room + 1024;
		replay->events = resize(replay->events, input->room, sizeof(event));
	}
	replay->events[replay->count++] = event;
}

const char *input_time(const char *text, u64 bare_ns, u64 *ns)
{
	struct decimal number;
	const char *mistake = scan_decimal(&text, &number);
	u64 scale;

	if (mistake)
		return mistake;
	scale = *text ? suffix_scale(UNIT_TIME, text) : bare_ns;
	if (!scale)
		return strchr(":-/.", *text) ?
		       "not a number; write a date or a time of day as seconds" :
		       unit_syntax[UNIT_TIME].unknown;
	if (!scale_decimal(&number, scale))
		return "too large";
	*ns = number.digits;
	return NULL;
}
