// SPDX-License-Identifier: GPL-2.0
/* What the queue's features cost in instructions, and what it costs in memory to do nothing. */
#include <math.h>

#include "bench.h"

#define IDLE_SHARDS	16
#define SETTLE_NS	(200 * ABI_MS)

static const char *const features[] = {
	"--keys 64", "--tenants 4", "--deadline 10ms", "--urgent-every 10", "--policy drop-oldest"
};

#define FEATURES	COUNT_OF(features)

/* Raises each of @most to what its feature adds to one load. */
static void add_features(struct bench *bench, const char *base, double most[FEATURES])
{
	struct trial trials[1 + FEATURES] = {
		{ .name = "none", .load = bench_load(bench, base, 40) }
	};
	double added[1 + FEATURES] = { };

	for (size_t i = 0; i < FEATURES; i++) {
		const char *prefix = strstr(features[i], "policy") ? "--policy " : "";
		char options[128];

		snprintf(options, sizeof(options), "%s %s", base, features[i]);
		trials[1 + i].name = features[i] + strlen(prefix);
		trials[1 + i].load = bench_load(bench, options, 40);
	}
	bench_run(bench, trials, COUNT_OF(trials));
	for (size_t i = 0; i < FEATURES; i++) {
		added[1 + i] = (trial_median(&trials[1 + i], METRIC_CPU) ?: NAN) -
			       trial_median(trials, METRIC_CPU);
		most[i] = fmax(most[i], added[1 + i]);
	}
	bench_table(bench, base, trials, COUNT_OF(trials), METRIC_CPU, "added", added);
}

/* One at a time and in bursts, since neither leaves room to batch a cost away. */
void bench_features(struct bench *bench)
{
	double most[FEATURES];

	for (size_t i = 0; i < FEATURES; i++)
		most[i] = NAN;
	add_features(bench, "--rate 20k --warmup 10ms", most);
	add_features(bench, "--rate 320k --burst 64 --warmup 10ms", most);
	for (size_t i = 0; i < FEATURES; i++) {
		char what[48];

		snprintf(what, sizeof(what), "instructions for %s", features[i]);
		bench_target(bench, what, most[i], AT_MOST, 250, "");
	}
}

/* MemFree would leave out the pages on each CPU's own free lists, which can be megabytes. */
static double free_mib(void)
{
	FILE *file = fopen("/proc/zoneinfo", "re");
	u64 pages = 0, count;
	char line[128];

	if (!file)
		return NAN;
	/* Threads start, and memory is freed, a little after they are asked for. */
	latch_wait(&interrupted, now_ns() + SETTLE_NS);
	while (fgets(line, sizeof(line), file))
		if (sscanf(line, " pages free %llu", &count) == 1 ||
		    sscanf(line, " count: %llu", &count) == 1)
			pages += count;
	fclose(file);
	return (double)pages * getpagesize() / (1 << 20);
}

void bench_memory(struct bench *bench)
{
	struct halfsync_create request = { .config = load_defaults().config };
	double before = free_mib(), each;
	json_object *table;
	int fd;

	request.config.shards = IDLE_SHARDS;
	fd = device_create(&request);
	if (fd < 0) {
		complain("%s: %s", bench->part, request.error);
		bench->failed = true;
		return;
	}
	device_start(fd);
	each = (before - free_mib()) / IDLE_SHARDS;
	close(fd);

	table = bench_title(bench, "--shards 16 --rate 0", 0, "mib_per_shard");
	if (table) {
		json_object *row = put_object(put_array(table, "rows"), NULL);

		put_string(row, "name", mechanism_names[OURS]);
		put_real(row, "mib_per_shard", each);
	} else {
		printf("%-17s %.2f\n", mechanism_names[OURS], each);
	}
	bench_target(bench, "an idle shard with the module's defaults", each, AT_MOST, 1, "MiB");
}
