/* SPDX-License-Identifier: GPL-2.0 */
/* The description of a load, and the options that fill it in. */
#ifndef LOAD_H
#define LOAD_H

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

struct load load_defaults(void);
/* Parses the options of a load, and the command's @own. */
void load_parse(struct load *load, const struct command *command, char **arguments,
		struct option_group own);
/* The same, with only those options of a load that are in the null-terminated @names. */
void load_parse_only(struct load *load, const char *const *names, const struct command *command,
		     char **arguments, struct option_group own);
/* The load that some options describe, such as "--rate 2k --sleep 1ms". */
struct load load_from(const char *options);
/* Applies more options, as if they ended its command line. They may not change its arrivals. */
void load_amend(struct load *load, const char *options);
/* For one run of many: unless its length was chosen, it lasts @duration_ns after warm-up. */
void load_must_end(struct load *load, u64 duration_ns);
/* Fills in the settings that shape the events with what the module would choose. */
void load_default_traffic(struct load *load);
/* Fills in the tool's own defaults, and exits on options that contradict each other. */
void load_settle(struct load *load);
/* How long a settled load lasts if nothing holds it up, or 0 if that is not known. */
u64 load_length_ns(const struct load *load);
/* Over all of a load's events, with its shares or its file taken into account. */
u64 load_mean_work_ns(const struct load *load);
u64 load_mean_sleep_ns(const struct load *load);
bool load_sleeps(const struct load *load);

#endif /* LOAD_H */
