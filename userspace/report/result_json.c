// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "diagnose.h"
#include "result_json.h"
#include "system/idle.h"
#include "traffic.h"

static void put_verdict(json_object *to, const struct result *result)
{
	const struct verdict *verdict = &result->verdict;

	put_bool(to, "ok", verdict_ok(verdict));
	put_u64(to, "records", verdict->records);
	put_fields(to, verdict, verdict_faults);
	put_u64(to, "peak_parallel", verdict->peak_parallel);
	if (result->load.config.urgent_every) {
		put_u64(to, "urgent_mean_start_ns", verdict->urgent_mean_start_ns);
		put_u64(to, "ordinary_mean_start_ns", verdict->ordinary_mean_start_ns);
	}
}

static void put_diagnoses(json_object *list, const struct result *result)
{
	struct diagnosis found[MAX_DIAGNOSES];
	unsigned int count = diagnose(result, found);

	for (unsigned int i = 0; i < count; i++) {
		json_object *entry = put_object(list, NULL), *options;

		put_string(entry, "name", found[i].name);
		put_string(entry, "evidence", found[i].evidence);
		put_string(entry, "try", found[i].remedies.text);
		options = put_array(entry, "options");
		for (unsigned int j = 0; j < found[i].remedies.count; j++)
			put_string(options, NULL, found[i].remedies.options[j]);
	}
}

void put_result(json_object *to, const struct result *result, const struct list *percentiles)
{
	const struct halfsync_counters *n = &result->stats.counters;
	json_object *top_half;

	put_config(to, &result->load);
	put_counters(to, &result->stats);
	put_bool(to, "ledger_exact", !result_ledger_fault(result));
	put_bool(to, "interrupted", result->interrupted);
	put_u64(to, "elapsed_ns", result->elapsed_ns);
	put_u64(to, "excluded_ns", result->warmup_ns);
	put_real(to, "completed_per_s", result->completed_per_s);
	put_real(to, "cpu_ns_per_event", result->cpu_ns_per_event ?: NAN);
	if (result->load.background)
		put_real(to, "background_percent", result->background_percent);
	put_u64(to, "context_switches", result->context_switches);
	put_bool(to, "cpu_dma_latency_held", idle_hold());
	put_u64(to, "retries", result->retries);
	put_u64(to, "timed_one_in", result_time_every(result));
	put_latency(to, result->spans, percentiles);
	top_half = put_object(to, "top_half_ns");
	put_u64(top_half, "mean", quotient(n->top_half_ns, n->interrupts));
	put_u64(top_half, "max", n->top_half_max_ns);
	if (result->load.verify)
		put_verdict(put_object(to, "verify"), result);
	put_diagnoses(put_array(to, "diagnoses"), result);
}
