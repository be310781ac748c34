// SPDX-License-Identifier: GPL-2.0
/*
 * A correct module never makes --verify or the ledger check fail. So plant each
 * fault in a made-up run, and see that it is the one reported.
 */
#include <zlib.h>

#include "load/run.h"

#define EVENTS	64
#define KEYS	4

struct scene {
	struct load load;
	struct halfsync_record records[EVENTS + 1];
	size_t count;
	struct halfsync_counters ledger;
	struct tally written;
};

static struct scene scene;
static int failures;

static void stage(const char *options)
{
	const struct halfsync_config *c = &scene.load.config;

	scene = (struct scene){
		.load = load_from(options),
		.count = EVENTS,
		.ledger = { .offered = EVENTS, .completed = EVENTS },
		.written.accepted = EVENTS,
	};
	load_resolve(&scene.load);
	for (u64 i = 0; i < EVENTS; i++) {
		u64 seq = given_or(c->first_seq, 0) + i;

		scene.records[i] = (struct halfsync_record){
			.seq = seq, .tag = i, .key = i % KEYS,
			.flags = c->keys ? HALFSYNC_KEYED : 0,
			.start_ns = 100 + 10 * i, .done_ns = 125 + 10 * i, .length = c->payload,
			.crc = crc32(0, payload_of(seq), c->payload),
		};
		scene.written.tags += scramble(i);
		scene.written.patterns[i]++;
	}
}

static void check(const char *what, bool passed)
{
	if (!passed)
		printf("wrong: %s\n", what);
	failures += !passed;
}

static struct verdict judge(void)
{
	struct verifier *verifier = verifier_create(&scene.load);

	verifier_take(verifier, scene.records, scene.count);
	return verifier_finish(verifier, &scene.ledger, &scene.written);
}

static bool passes(void)
{
	struct verdict verdict = judge();

	return verdict_ok(&verdict);
}

static void swap_records(int a, int b)
{
	struct halfsync_record kept = scene.records[a];

	scene.records[a] = scene.records[b];
	scene.records[b] = kept;
}

static void plant_in_any(const char *options)
{
	stage(options);
	check("a clean run", passes() && judge().peak_parallel == 3);
	scene.count--;
	check("a lost record", judge().missing == 1 && !passes());
	stage(options);
	scene.records[40] = scene.records[3];
	check("a duplicate that hides a loss", judge().duplicates == 1 && !passes());
	stage(options);
	scene.records[7].crc ^= 1;
	check("a corrupt payload", judge().bad_crc == 1 && !passes());
	stage(options);
	scene.records[7].crc = scene.records[8].crc;
	check("another event's payload", judge().bad_crc == 1 && !passes());
	stage(options);
	scene.records[7].status = ETIMEDOUT;
	check("a status that the ledger lacks", judge().mismatched && !passes());
}

static void plant_in_keyed(const char *options)
{
	plant_in_any(options);
	stage(options);
	swap_records(8, 9);
	check("different keys may pass each other", passes());
	swap_records(20, 20 + KEYS);
	check("a key out of order", judge().out_of_order == 1 && !passes());
	stage(options);
	scene.records[20].done_ns = scene.records[20 + KEYS].start_ns + 1;
	check("a key in two handlers at once", judge().overlapping == 1 && !passes());
}

static bool ledger_passes(struct halfsync_counters counters)
{
	static struct result result = { .load.config.depth = 8 };

	result.stats.counters = counters;
	return result_ok(&result);
}

static void plant_in_ledger(void)
{
	const struct halfsync_counters exact = {
		.offered = 21, .completed = 1, .overrun = 2, .rejected = 3, .evicted = 4,
		.expired = 5, .cancelled = 6, .queued_max = 8,
	};
	struct halfsync_counters lost = exact, stuck = exact, deep = exact;

	lost.offered++;
	stuck.in_flight++;
	deep.queued_max++;
	check("an exact ledger", ledger_passes(exact));
	check("an uncounted event", !ledger_passes(lost));
	check("an event left in flight", !ledger_passes(stuck));
	check("a queue over its depth", !ledger_passes(deep));
}

int main(void)
{
	plant_in_any("--verify");
	plant_in_any("--verify --source write");
	plant_in_keyed("--verify --keys 4");
	plant_in_keyed("--verify --keys 4 --first-seq 18446744073709551600");
	plant_in_keyed("--verify --keys 4 --source batch");
	scene.records[20].done_ns = scene.records[20].start_ns;
	scene.records[EVENTS - 1].tag += PATTERNS;
	check("a tag that nobody wrote", judge().mismatched == 1 && !passes());
	plant_in_ledger();
	return failures > 0;
}
