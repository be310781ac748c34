// SPDX-License-Identifier: GPL-2.0
#include "commands.h"
#include "report/document.h"
#include "report/report.h"

struct settings {
	bool json;
};

static const struct option options[] = { JSON_OPTION(struct settings), { } };

static struct halfsync_histogram spans[HALFSYNC_SPANS];

static void put_pipeline(json_object *to, int fd, const struct halfsync_stats *stats)
{
	struct halfsync_stats shard;
	json_object *shards;

	put_string(to, "name", stats->name);
	put_fields(put_object(to, "config"), &stats->config, config_fields);
	put_counters(to, stats);
	put_latency(to, spans, NULL);
	shards = put_array(to, "shards");
	for (u32 i = 0; i < stats->config.shards && device_shard(fd, stats, i, &shard); i++) {
		json_object *entry = put_object(shards, NULL);

		put_u64(entry, "cpu", shard.cpu);
		put_u64(entry, "irq", shard.irq);
		put_bool(entry, "masked", shard.state & HALFSYNC_STATE_MASKED);
		put_u64(entry, "fifo", shard.fifo);
		put_fields(put_object(entry, "counters"), &shard.counters, counter_fields);
	}
}

static void print_pipeline(const struct halfsync_stats *stats)
{
	printf("%s: ", stats->name);
	report_pipeline(stdout, &stats->config);
	report_counters(stats);
	putchar('\n');
	report_latency(spans, NULL);
	if (stats->config.time_every > 1)
		printf("  sampled: one event in %llu is timed\n", stats->config.time_every);
}

static void show_one(int fd, const char *name, json_object *document)
{
	struct halfsync_stats stats;

	for_each_pipeline(fd, &stats) {
		if (strcmp(stats.name, name) || !device_latency(fd, stats.id, spans))
			continue;
		if (document)
			put_pipeline(document, fd, &stats);
		else
			print_pipeline(&stats);
		return;
	}
	usage_error("no pipeline is named '%s'; 'halfsync stat' lists them", name);
}

static void show_all(int fd, json_object *document)
{
	struct halfsync_stats stats, total = { };
	json_object *list = NULL;

	device_stats(fd, HALFSYNC_ID_TOTAL, &stats);
	total.counters = stats.counters;
	if (document) {
		put_counters(document, &total);
		list = put_array(document, "pipelines");
	} else {
		puts("total since the module was loaded");
		report_counters(&total);
	}
	for_each_pipeline(fd, &stats) {
		if (!device_latency(fd, stats.id, spans))
			continue;
		if (document) {
			put_pipeline(put_object(list, NULL), fd, &stats);
		} else {
			putchar('\n');
			print_pipeline(&stats);
		}
	}
}

static int run(char **arguments)
{
	struct settings settings = { };
	const struct option_group groups[] = { { "Options", options, &settings }, { } };
	const char *name = options_parse(&stat_command, arguments, groups);
	json_object *document = settings.json ? document_new() : NULL;
	int fd = device_open(O_WRONLY);

	if (name)
		show_one(fd, name, document);
	else
		show_all(fd, document);
	if (document)
		document_print(document);
	close(fd);
	return EXIT_SUCCESS;
}

const struct command stat_command = {
	.name = "stat",
	.operand = "[PIPELINE]",
	.summary = "Print the module's totals and each pipeline's counters",
	.example = "default --json",
	.run = run,
};
