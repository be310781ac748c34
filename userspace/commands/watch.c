// SPDX-License-Identifier: GPL-2.0
#include <poll.h>

#include "commands.h"
#include "report/document.h"
#include "report/report.h"

#define READ_RECORDS	256
#define ROW		"%-9s %5s %7s %5s %8s %7s %3s %7s %7s %7s %6s\n"

struct settings {
	u64 count;
	u64 duration_ns;
	bool json;
};

static const struct cli_option options[] = {
	{ OPTION(struct settings, count, "count", "N", "stop after N events"),
	  .min = 1, .max = NEVER },
	{ OPTION(struct settings, duration_ns, "duration", "T", "stop after this long"),
	  .unit = UNIT_TIME, .max = ABI_YEAR },
	{ OPTION(struct settings, json, "json", NULL, "print a line of JSON for each event") },
	{ }
};

/* An event that was dropped lacks some of its times. */
static struct text show_span(u64 from_ns, u64 to_ns)
{
	return from_ns && to_ns >= from_ns ? show_time(to_ns - from_ns) : show_known_time(0);
}

static void print_text(const struct halfsync_record *r)
{
	if (r->missed)
		printf("(missed %llu records: the pipeline never waits for a reader)\n", r->missed);
	printf("%-9s %5u %7llu %5u %08x %7u %3u %7s %7s %7s %6s\n",
	       record_status(r), r->shard, r->seq, r->length, r->crc, r->irq_cpu, r->cpu,
	       show_span(r->due_ns, r->irq_ns).s, show_span(r->irq_ns, r->start_ns).s,
	       show_span(r->start_ns, r->done_ns).s, show_span(r->due_ns, r->done_ns).s);
}

static void print_json(const struct halfsync_record *record)
{
	json_object *line = json_object_new_object();

	put_record(line, record);
	puts(json_object_to_json_string_ext(line, JSON_C_TO_STRING_PLAIN));
	json_object_put(line);
}

static bool wait_for_records(int fd, u64 deadline_ns)
{
	struct pollfd wait = { .fd = fd, .events = POLLIN };

	for (u64 now = now_ns(); now < deadline_ns; now = now_ns())
		if (poll(&wait, 1, smaller((deadline_ns - now) / ABI_MS + 1, 60000)) > 0)
			return true;
	return false;
}

static int run(char **arguments)
{
	struct settings settings = { .count = NEVER };
	const struct option_group groups[] = { { "Options", options, .values = &settings }, { } };
	struct halfsync_record records[READ_RECORDS];
	struct halfsync_stats stats;
	u64 deadline_ns;
	size_t count = 1;
	int fd;

	options_parse(&watch_command, arguments, groups);
	fd = device_open(O_RDONLY);
	deadline_ns = settings.duration_ns ? now_ns() + settings.duration_ns : NEVER;
	device_stats(fd, HALFSYNC_ID_SELF, &stats);
	if (!stats.config.rate && isatty(STDERR_FILENO))
		complain("waiting for events; try 'echo hello > /dev/halfsync'");
	if (!settings.json)
		printf(ROW, "status", "shard", "seq", "bytes", "crc", "irq-cpu", "cpu", "device",
		       "queue", "handler", "total");
	while (!fflush(stdout) && count && settings.count && wait_for_records(fd, deadline_ns)) {
		count = device_read(fd, records, smaller(settings.count, READ_RECORDS));
		settings.count -= count;
		for (size_t i = 0; i < count; i++)
			(settings.json ? print_json : print_text)(&records[i]);
	}
	close(fd);
	return EXIT_SUCCESS;
}

const struct command watch_command = {
	.name = "watch",
	.summary = "Print the default pipeline's events as they complete",
	.example = "--count 10",
	.run = run,
};
