// SPDX-License-Identifier: GPL-2.0
#include "commands.h"
#include "report/queues.h"
#include "report/report.h"

struct settings {
	bool json;
};

static const struct cli_option options[] = { JSON_OPTION(struct settings), { } };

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

/* False if there is none of that name. */
static bool show_pipeline(int fd, const char *name, json_object *document)
{
	struct halfsync_stats stats;

	for_each_pipeline(fd, &stats) {
		if (strcmp(stats.name, name) || !device_latency(fd, stats.id, spans))
			continue;
		if (document)
			put_pipeline(document, fd, &stats);
		else
			print_pipeline(&stats);
		return true;
	}
	return false;
}

static json_object *find_queue(json_object *queues, const char *name)
{
	json_object *queue, *found = NULL;

	for_each_element(queue, queues) {
		if (!queue_is_called(queue, name))
			continue;
		if (found)
			usage_error("'%s' could be %s/%s or %s/%s", name,
				    queue_text(found, "module"), name,
				    queue_text(queue, "module"), name);
		found = queue;
	}
	if (!found)
		usage_error("no pipeline is named '%s', and no queue in debugfs; 'halfsync stat' lists them",
			    name);
	return found;
}

static void show_queue(json_object *queue, json_object *document)
{
	if (!document)
		return report_queue(queue);
	json_object_object_foreach(queue, member, value)
		json_object_object_add(document, member, json_object_get(value));
}

static void show_queues(json_object *queues, bool below_pipelines, json_object *document)
{
	json_object *list = document ? put_array(document, "queues") : NULL, *queue;

	for_each_element(queue, queues) {
		if (!document && (below_pipelines || queue != json_object_array_get_idx(queues, 0)))
			putchar('\n');
		show_queue(queue, document ? put_object(list, NULL) : NULL);
	}
}

static void show_pipelines(int fd, json_object *document)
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
	const struct option_group groups[] = { { "Options", options, .values = &settings }, { } };
	const char *name = *options_parse(&stat_command, arguments, groups);
	json_object *document = settings.json ? document_new() : NULL;
	json_object *queues = queues_read();
	int fd = queues_open_device(queues);

	if (!name && fd >= 0)
		show_pipelines(fd, document);
	if (!name)
		show_queues(queues, fd >= 0, document);
	else if (fd < 0 || !show_pipeline(fd, name, document))
		show_queue(find_queue(queues, name), document);
	if (document)
		document_print(document);
	json_object_put(queues);
	if (fd >= 0)
		close(fd);
	return EXIT_SUCCESS;
}

const struct command stat_command = {
	.name = "stat",
	.operand = "[NAME]",
	.summary = "Print the counters of each pipeline and each driver's queue",
	.example = "default --json",
	.run = run,
};
