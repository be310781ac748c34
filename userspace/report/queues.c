// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <regex.h>

#include "cli/quoting.h"
#include "device/advice.h"
#include "queues.h"

/* A file is MODULE/NAME after this. module/queue/stats.c writes it. */
#define QUEUES_PATH	"/sys/kernel/debug/halfsync-queues."
/* A pipeline has a queue for each stage, and one for children. */
#define OF_A_PIPELINE	"^halfsync/(default|p[0-9]+)(\\.([0-9]+|c))?$"

u64 queue_number(json_object *part, const char *name)
{
	return json_object_get_uint64(json_object_object_get(part, name));
}

const char *queue_text(json_object *part, const char *name)
{
	return json_object_get_string(json_object_object_get(part, name)) ?: "";
}

bool queue_is_called(json_object *queue, const char *name)
{
	const char *module = queue_text(queue, "module");

	if (starts_with(name, module) && name[strlen(module)] == '/')
		name += strlen(module) + 1;
	return !strcmp(name, queue_text(queue, "name"));
}

static void put_shard_value(json_object *queue, u32 index, const char *name, u64 value)
{
	json_object *shards = json_object_object_get(queue, "shards");
	json_object *counters = json_object_object_get(queue, "counters");
	json_object *shard = json_object_array_get_idx(shards, index) ?: put_object(shards, NULL);

	if (!strcmp(name, "masked") || !strcmp(name, "throttled")) {
		put_bool(shard, name, value);
		return;
	}
	put_u64(shard, name, value);
	if (!strcmp(name, "queued_max"))
		put_u64(counters, name, larger(queue_number(counters, name), value));
	else if (strcmp(name, "cpu"))
		put_u64(counters, name, queue_number(counters, name) + value);
}

/* Files one "name value" line under "shards", "wait" or "config". */
static void put_line(json_object *queue, const char *name, const char *text)
{
	json_object *config = json_object_object_get(queue, "config");
	u64 value = 0;
	bool is_number = !parse_value(UNIT_COUNT, text, &value);
	unsigned int index;
	int skip = 0;

	if (sscanf(name, "shard%u.%n", &index, &skip) == 1 && skip)
		put_shard_value(queue, index, name + skip, value);
	else if (starts_with(name, "wait."))
		put_u64(json_object_object_get(queue, "wait"), name + strlen("wait."), value);
	else if (is_number && strcmp(name, "cpus"))
		put_u64(config, name, value);
	else
		put_string(config, name, text);
}

/* A queue can go away at any time. Its file then cannot be opened, or gives an error. */
static void read_queue(json_object *queues, const char *path)
{
	char *name = strdupa(path + strlen(QUEUES_PATH)), *module = strsep(&name, "/");
	FILE *file = fopen(path, "r");
	char *line = NULL;
	json_object *queue;
	size_t room;

	if (!file)
		return;
	queue = put_object(queues, NULL);
	put_name(queue, "name", name);
	put_name(queue, "module", module);
	put_object(queue, "config");
	put_object(queue, "counters");
	put_object(queue, "wait");
	put_array(queue, "shards");
	while (getline(&line, &room, file) > 0) {
		char *value = line;

		line[trimmed_length(line)] = 0;
		strsep(&value, " ");
		put_line(queue, line, value ?: "");
	}
	if (ferror(file))
		json_object_array_del_idx(queues, json_object_array_length(queues) - 1, 1);
	free(line);
	fclose(file);
}

json_object *queues_read(void)
{
	json_object *queues = allocated(json_object_new_array());
	regex_t of_a_pipeline;
	glob_t found = { };

	if (regcomp(&of_a_pipeline, OF_A_PIPELINE, REG_EXTENDED | REG_NOSUB))
		die("out of memory");
	/* A name may start with a dot. The marks then tell "." and ".." from such a file. */
	glob(QUEUES_PATH "*/*", GLOB_PERIOD | GLOB_MARK, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];

		if (path[strlen(path) - 1] != '/' &&
		    regexec(&of_a_pipeline, path + strlen(QUEUES_PATH), 0, NULL, 0))
			read_queue(queues, path);
	}
	globfree(&found);
	regfree(&of_a_pipeline);
	return queues;
}

int queues_open_device(json_object *queues)
{
	if (json_object_array_length(queues) && access(DEVICE_PATH, F_OK))
		return -1;
	return device_open(O_WRONLY);
}

void report_queue_title(FILE *to, json_object *queue)
{
	json_object *config = json_object_object_get(queue, "config");
	u64 shards = queue_number(config, "shards");

	fprintf(to, "%s/%s: %s, %llu shard%s of depth %llu, %llu to %llu workers%s\n",
		queue_text(queue, "module"), queue_text(queue, "name"),
		queue_text(config, "policy"), shards, plural(shards), queue_number(config, "depth"),
		queue_number(config, "min_workers"), queue_number(config, "max_workers"),
		queue_number(config, "disabled") ? ", disabled" : "");
}

static void report_part(json_object *queue, const char *part)
{
	unsigned int count = 0;

	json_object_object_foreach(json_object_object_get(queue, part), name, value)
		printf("  %-20s %14s%s", name, json_object_get_string(value),
		       count++ % 2 ? "\n" : "  ");
	puts(count % 2 ? "\n" : "");
}

void report_queue(json_object *queue)
{
	json_object *wait = json_object_object_get(queue, "wait");

	report_queue_title(stdout, queue);
	report_part(queue, "config");
	report_part(queue, "counters");
	printf("  wait for a worker: mean %s, p50 %s, p99 %s, max %s\n",
	       show_known_time(quotient(queue_number(wait, "sum_ns"),
					queue_number(wait, "count"))).s,
	       show_known_time(queue_number(wait, "p50_ns")).s,
	       show_known_time(queue_number(wait, "p99_ns")).s,
	       show_known_time(queue_number(wait, "max_ns")).s);
	printf("  sampled: one item in %llu is timed\n", queue_number(wait, "timed_one_in"));
}
