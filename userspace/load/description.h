/* SPDX-License-Identifier: GPL-2.0 */
/* What a load is. */
#ifndef DESCRIPTION_H
#define DESCRIPTION_H

#include <common/schedule.h>

#include "cli/options.h"
#include "replay/replay.h"

enum source { SOURCE_TIMER, SOURCE_WRITE, SOURCE_BATCH, SOURCE_RING };

extern const char *const source_names[];

/**
 * struct load - what to run. A number that nobody chose is HALFSYNC_DEFAULT.
 * @config: the pipeline and the traffic; first, for &cli_option.max
 * @extra: the rest of the traffic; zero where nobody chose
 * @replay_path: the file to replay, or NULL
 * @replay_irq: the interrupt to take from it, or NULL
 * @replay: its events, or NULL
 * @cpus: bitmap of the workers' CPUs
 * @source: &enum source
 * @threads: writers
 * @batch: events in one submission at most
 * @worst: how many of the worst events to keep
 * @worst_spans: a bit for each span to keep them for
 * @typed: these options as they were typed, each after a blank; NULL if there were none
 * @spread: let a shard use other CPUs
 * @background: run a nice-0 loop on each shard's CPU
 * @deep_idle: do not hold /dev/cpu_dma_latency
 * @retry: offer a refused event again
 * @verify: check every record
 * @read_each: fetch every record with a read() of its own
 * @lockstep: the writer does that itself, before it writes again
 */
struct load {
	struct halfsync_config config;
	struct halfsync_load extra;
	const char *replay_path;
	const char *replay_irq;
	const struct replay *replay;
	u64 cpus[CPU_WORDS];
	u64 source;
	u64 threads;
	u64 batch;
	u64 worst;
	u32 worst_spans;
	char *typed;
	bool spread;
	bool background;
	bool deep_idle;
	bool retry;
	bool verify;
	bool read_each;
	bool lockstep;
};

static inline bool given(u64 setting)
{
	return setting != HALFSYNC_DEFAULT;
}

static inline u64 given_or(u64 setting, u64 otherwise)
{
	return given(setting) ? setting : otherwise;
}

#endif /* DESCRIPTION_H */
