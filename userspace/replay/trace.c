// SPDX-License-Identifier: GPL-2.0
/*
 * The three tracers print an interrupt like this:
 *
 *   Web Content-162  [000] d.h1.  2.003486: irq_handler_entry: irq=26 name=eth0
 *   Web Content-162  [000]     2.003486123: irq_handler_entry:    irq=26 name=eth0
 *   Web Content  162 [000]        2.003486: irq:irq_handler_entry: irq=26 name=eth0
 *
 * Options add and remove columns, and a task may be called anything. So a line
 * is read outwards from the event's name, and never from its start.
 */
#include "cli/units.h"
#include "trace.h"

#define EVENT		"irq_handler_entry:"
#define PERF_PREFIX	"irq:"
#define MAX_HANDLERS	4096

/* An interrupt that is shared has several handlers, each with its own name and entries. */
struct handler {
	unsigned long irq;
	const char *name;
	size_t entries;
	bool chosen;
};

struct trace {
	struct input *input;
	const char *wanted;
	struct handler handlers[MAX_HANDLERS];
	size_t count;
	size_t chosen;
};

bool is_trace(const char *text)
{
	return starts_with(text, "# tracer:") || starts_with(text, "cpus=") || strstr(text, EVENT);
}

static bool tells_of_loss(const char *line)
{
	static const char *const signs[] = {
		" EVENTS]", "EVENTS DROPPED]", " buffer started #", "PERF_RECORD_LOST",
		" and lost ",
	};
	unsigned long kept, written;

	if (*line == '#' &&
	    (sscanf(line, "# entries-in-buffer/entries-written: %lu/%lu", &kept, &written) == 2 ||
	     sscanf(line, "# latency: %*u us, #%lu/%lu", &kept, &written) == 2))
		return kept < written;
	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (strstr(line, signs[i]))
			return true;
	return false;
}

/* The stamp is the word before the last colon of @head, the part of a line before EVENT. */
static u64 read_stamp(const struct input *input, char *head)
{
	char *end, *stamp;
	u64 ns;

	head[without_ending(head, strlen(head), PERF_PREFIX)] = 0;
	end = strrchr(head, ':') ?: head;
	/* The latency format marks a long gap after the stamp. */
	while (end > head && strchr(" +!#*@$", end[-1]))
		end--;
	*end = 0;
	stamp = strrchr(head, ' ') ?: head;
	/* Only a clock that counts in nanoseconds is printed as seconds or with a unit. */
	if (!strpbrk(stamp, ".s") && !parse_value(UNIT_COUNT, stamp, &ns))
		input_refuse(input, input->line,
			     "the stamp %llu is a count, not a time: record with the trace clock local, global or mono",
			     ns);
	if (input_time(stamp, ABI_SECOND, &ns))
		input_refuse(input, input->line, "no time stamp comes before irq_handler_entry");
	return ns;
}

static bool is_wanted(const char *wanted, const struct handler *handler)
{
	u64 number;

	return wanted && (!strcmp(wanted, handler->name) ||
			  (!parse_value(UNIT_COUNT, wanted, &number) && number == handler->irq));
}

/* Finds the handler that the likes of "irq=26 name=eth0" name, or adds it. */
static struct handler *read_handler(struct trace *trace, char *fields)
{
	char *name = strstr(fields, " name="), *number = fields + strspn(fields, BLANKS);
	struct handler found = { }, *handler;

	if (!name || !starts_with(number, "irq=") || !is_digit(number[strlen("irq=")]))
		input_refuse(trace->input, trace->input->line,
			     "irq_handler_entry is not followed by irq=NUMBER name=NAME");
	name[trimmed_length(name)] = 0;
	found.name = name + strlen(" name=");
	found.irq = strtoul(number + strlen("irq="), NULL, 0);
	for (handler = trace->handlers; handler < trace->handlers + trace->count; handler++)
		if (handler->irq == found.irq && !strcmp(handler->name, found.name))
			return handler;
	if (trace->count++ == MAX_HANDLERS)
		input_refuse(trace->input, trace->input->line,
			     "a trace may have %d different interrupts at most", MAX_HANDLERS);
	found.chosen = is_wanted(trace->wanted, &found);
	trace->chosen += found.chosen;
	*handler = found;
	return handler;
}

static void read_line(struct trace *trace, char *line)
{
	char *event = strstr(line, EVENT);
	struct handler *handler;
	u64 time_ns;

	if (!event && tells_of_loss(line))
		input_refuse(trace->input, trace->input->line,
			     "the tracer lost events ('%.80s'): record with a larger buffer, or delete such lines to replay what is left",
			     line + strspn(line, BLANKS));
	if (!event || *line == '#')
		return;
	handler = read_handler(trace, event + strlen(EVENT));
	*event = 0;
	time_ns = read_stamp(trace->input, line);
	handler->entries++;
	if (handler->chosen)
		input_add(trace->input, (struct replay_event){ .time_ns = time_ns });
}

static int busiest_first(const void *a, const void *b)
{
	const struct handler *first = a, *second = b;

	return (first->entries < second->entries) - (first->entries > second->entries);
}

/* Lists the chosen handlers or, if there are none, all of them. */
static void list_handlers(struct trace *trace)
{
	qsort(trace->handlers, trace->count, sizeof(*trace->handlers), busiest_first);
	fprintf(stderr, "  %5s %9s  %s\n", "irq", "events", "name");
	for (struct handler *h = trace->handlers; h < trace->handlers + trace->count; h++) {
		if (trace->chosen && !h->chosen)
			continue;
		fprintf(stderr, "  %5lu %9zu  ", h->irq, h->entries);
		put_visibly(h->name);
	}
}

void trace_read(struct input *input, const char *irq)
{
	struct trace trace = { .input = input, .wanted = irq };
	size_t length;
	char *line;

	while ((line = input_line(input, &length))) {
		line[length] = 0;
		read_line(&trace, line);
	}
	if (!trace.count)
		input_refuse(input, 0, "is a trace without interrupts: record irq:irq_handler_entry");
	if (trace.chosen == 1)
		return;

	if (trace.chosen)
		complain("--irq %s takes the events of several handlers:", irq);
	else if (irq)
		complain("%s has no interrupt '%s'. Give --irq one of these:", input->name, irq);
	else
		complain("%s is a trace. Give --irq one of its interrupts:", input->name);
	list_handlers(&trace);
	if (!trace.chosen)
		exit(EXIT_USAGE);
}
