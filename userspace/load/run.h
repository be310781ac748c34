/* SPDX-License-Identifier: GPL-2.0 */
/* Runs one load through a private pipeline. */
#ifndef RUN_H
#define RUN_H

#include "device/device.h"
#include "verify.h"

/**
 * struct result - what a run measured
 * @wanted: the load as it was asked for
 * @load: the load, with every default filled in
 * @refusal: 0, or the exit status for a load that could not run
 * @reason: why it could not
 * @interrupted: Ctrl-C cut it short
 * @stats: the reading after the drain
 * @spans: the latencies
 * @verdict: with &load.verify
 * @worst: with &load.worst. The caller frees it.
 * @retries: offers that repeated a refused one
 * @elapsed_ns: from the start to the end of the drain
 * @warmup_ns: the part of that which the next four fields leave out
 * @completed_per_s: throughput
 * @cpu_ns_per_event: busy time of all CPUs for each completion; 0 if unknown
 * @background_percent: with &load.background, the share of their CPUs that the loops
 *	kept. @cpu_ns_per_event leaves that out.
 * @context_switches: on all CPUs, in the whole run
 */
struct result {
	struct load wanted;
	struct load load;
	int refusal;
	char reason[160];
	bool interrupted;
	struct halfsync_stats stats;
	struct halfsync_histogram spans[HALFSYNC_SPANS];
	struct verdict verdict;
	struct history worst;
	u64 retries;
	u64 elapsed_ns;
	u64 warmup_ns;
	double completed_per_s;
	double cpu_ns_per_event;
	double background_percent;
	u64 context_switches;
};

/* The caller frees the result. try_load() returns a refusal, and run_load() exits on one. */
struct result *try_load(const struct load *load);
struct result *run_load(const struct load *load);
/* Whether the module would run it. */
bool load_is_accepted(const struct load *load);
void exit_if_refused(int refusal, const char *reason);

/* NULL, or what is wrong with the counters. */
const char *result_ledger_fault(const struct result *result);
/* The ledger, the acknowledgements, and the records if they were verified. */
bool result_ok(const struct result *result);
/* The latencies cover one event in this many. */
u64 result_time_every(const struct result *result);

static inline u64 result_latency(const struct result *result, enum halfsync_span span, u64 ppm)
{
	return latency_at(&result->spans[span], ppm);
}

#endif /* RUN_H */
