// SPDX-License-Identifier: GPL-2.0
#include "diagnose.h"
#include "report.h"
#include "system/machine.h"

const char *const span_meanings[HALFSYNC_SPANS] = {
	[HALFSYNC_SPAN_IRQ] = "waiting in the device",
	[HALFSYNC_SPAN_QUEUE] = "waiting in the queue",
	[HALFSYNC_SPAN_START] = "arrival to handler",
	[HALFSYNC_SPAN_SERVICE] = "in the handler",
	[HALFSYNC_SPAN_TOTAL] = "arrival to done",
};

void report_pipeline(FILE *to, const struct halfsync_config *c)
{
	fprintf(to, "%s, %s, %llu interrupt line%s", mechanism_names[c->mechanism],
		policy_names[c->policy], c->shards, plural(c->shards));
	fprintf(to, " of depth %llu", c->depth);
	if (c->mechanism == HALFSYNC_MECH_HALFSYNC ||
	    c->mechanism == HALFSYNC_MECH_LEADER_FOLLOWERS) {
		fprintf(to, ", %llu", c->min_workers);
		if (c->max_workers != c->min_workers)
			fprintf(to, "-%llu", c->max_workers);
		fprintf(to, " worker%s", plural(c->max_workers));
	}
	fputc('\n', to);
}

static void report_stages(const struct halfsync_stats *stats)
{
	const struct abi_field *field;

	printf("\n  stage");
	for (field = stage_fields; field->name; field++)
		printf(" %11s", field->name);
	for (u64 i = 0; i < stats->config.stages; i++) {
		printf("\n  %-5llu", i + 1);
		for (field = stage_fields; field->name; field++)
			printf(" %11llu", *abi_at(&stats->stages[i], field));
	}
	putchar('\n');
}

static void report_tenants(const struct halfsync_stats *stats)
{
	printf("\n  tenant %10s %11s %11s\n", "offered", "completed", "served");
	for (u64 i = 0; i < stats->config.tenants; i++) {
		const struct halfsync_tenant *t = &stats->tenants[i];

		printf("  %-5llu %11llu %11llu %10.1f%%\n", i, t->offered, t->completed,
		       quotient(100.0 * t->completed, t->offered));
	}
}

static const struct abi_field *counter_named(const char *name)
{
	const struct abi_field *field = counter_fields;

	while (strcmp(field->name, name))
		field++;
	return field;
}

/* What became of the events on the left, and beside it what that took. */
void report_counters(const struct halfsync_stats *stats)
{
	static const char *const rows[][2] = {
		{ "offered", "interrupts" }, { "completed", "interrupts_in_hardirq" },
		{ "overrun", "polls" }, { "rejected", "wakeups" },
		{ "evicted", "throttles" }, { "expired", "contended" },
		{ "cancelled", "queued" }, { "in_flight", "queued_max" },
		{ NULL, "workers" },
	};
	static const char *const unless_zero[] = {
		"caller_ran", "keyed", "urgent", "children_spawned", "children_completed",
		"unacknowledged",
	};
	const struct halfsync_counters *n = &stats->counters;

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		if (rows[i][0])
			printf("  %-10s %12llu", rows[i][0], *abi_at(n, counter_named(rows[i][0])));
		printf("%*s%-21s %12llu\n", rows[i][0] ? 6 : 31, "", rows[i][1],
		       *abi_at(n, counter_named(rows[i][1])));
	}
	for (size_t i = 0; i < COUNT_OF(unless_zero); i++)
		if (*abi_at(n, counter_named(unless_zero[i])))
			printf("%31s%-21s %12llu\n", "", unless_zero[i],
			       *abi_at(n, counter_named(unless_zero[i])));
	if (n->interrupts)
		printf("  time in the top half: %s on average, %s at most\n",
		       show_time(quotient(n->top_half_ns, n->interrupts)).s,
		       show_time(n->top_half_max_ns).s);
	if (stats->config.stages > 1)
		report_stages(stats);
	if (stats->config.tenants > 1)
		report_tenants(stats);
}

void report_latency(const struct halfsync_histogram *spans, const struct list *percentiles)
{
	static const struct list usual = { 3, { P50, P99, 999000 } };
	const struct list *list = percentiles && percentiles->count ? percentiles : &usual;

	if (!spans[HALFSYNC_SPAN_TOTAL].count) {
		puts("  latency: no event was timed");
		return;
	}
	printf("  %-30s %8s", "latency", "min");
	for (unsigned int i = 0; i < list->count; i++) {
		struct text percent = show_exact(UNIT_PERCENT, list->at[i]);

		printf(" %*s%s", 8 - (int)strlen(percent.s), "p", percent.s);
	}
	printf(" %8s\n", "max");
	for (int span = 0; span < HALFSYNC_SPANS; span++) {
		const struct halfsync_histogram *h = &spans[span];

		printf("  %-8s %-21s %8s", span_names[span], span_meanings[span],
		       show_time(h->min_ns).s);
		for (unsigned int i = 0; i < list->count; i++)
			printf(" %8s", show_time(latency_at(h, list->at[i])).s);
		printf(" %8s\n", show_time(h->max_ns).s);
	}
}

static void report_bins(const char *label, const struct halfsync_histogram *spans,
			unsigned int first, unsigned int end, bool even_if_empty)
{
	u64 counts[HALFSYNC_SPANS] = { }, any = even_if_empty;

	for (int span = 0; span < HALFSYNC_SPANS; span++)
		for (unsigned int bin = first; bin < end; bin++)
			any |= counts[span] += spans[span].bins[bin];
	if (!any)
		return;
	printf("  %-16s", label);
	for (int span = 0; span < HALFSYNC_SPANS; span++)
		printf(" %10llu", counts[span]);
	putchar('\n');
}

/* Two rows to each doubling. The last row counts the events from @limit_ns up. */
void report_histogram(const struct halfsync_histogram *spans, u64 limit_ns)
{
	unsigned int row = 1 << (HALFSYNC_BIN_BITS - 1), limit = histogram_bin(limit_ns);
	char label[80];

	printf("\n  %-16s", "histogram");
	for (int span = 0; span < HALFSYNC_SPANS; span++)
		printf(" %10s", span_names[span]);
	putchar('\n');
	for (unsigned int first = 0; first < limit; first += row) {
		unsigned int end = smaller(first + row, limit);

		snprintf(label, sizeof(label), "%6s - %s", show_time(histogram_bin_start(first)).s,
			 show_time(histogram_bin_start(end)).s);
		report_bins(label, spans, first, end, false);
	}
	snprintf(label, sizeof(label), "overflow %s", show_time(histogram_bin_start(limit)).s);
	report_bins(label, spans, limit, HALFSYNC_BINS, true);
}

static void report_verdict(const struct result *result)
{
	const struct halfsync_config *c = &result->load.config;
	const struct verdict *v = &result->verdict;

	if (!verdict_ok(v)) {
		puts("verify: FAILED");
		return;
	}
	printf("verify: ok, %llu records, each exactly once, CRCs right%s\n", v->records,
	       c->keys ? ", keys in order" : "");
	printf("  up to %llu event%s in handlers at once%s\n", v->peak_parallel,
	       plural(v->peak_parallel),
	       c->keys > 1 && v->peak_parallel > 1 ? ": keys ran in parallel" : "");
	if (c->urgent_every)
		printf("  mean start latency: urgent %s, ordinary %s\n",
		       show_known_time(v->urgent_mean_start_ns).s,
		       show_known_time(v->ordinary_mean_start_ns).s);
}

void report_result(const struct result *result, const struct list *percentiles)
{
	machine_print();
	report_pipeline(stdout, &result->load.config);
	report_traffic(&result->load);
	putchar('\n');
	report_counters(&result->stats);
	putchar('\n');
	report_latency(result->spans, percentiles);
	if (result_time_every(result) > 1)
		printf("  sampled: one event in %llu was timed; --time-every 1 times them all\n",
		       result_time_every(result));

	printf("\n%s completed/s over %s", show_count(result->completed_per_s).s,
	       show_time(result->elapsed_ns - result->warmup_ns).s);
	if (result->cpu_ns_per_event)
		printf(", %s of CPU per event", show_time(result->cpu_ns_per_event).s);
	else if (!result->stats.cpu_ns)
		printf(", CPU cost unknown");
	printf(", %llu context switches\n", result->context_switches);
	if (result->load.background)
		printf("background: a nice-0 loop kept %.1f%% of each CPU that takes the interrupts\n",
		       result->background_percent);
	if (result->warmup_ns)
		printf("warm-up: the first %s is only in the counts\n",
		       show_time(result->warmup_ns).s);
	if (result->load.retry)
		printf("retries: %llu, each a new offer\n", result->retries);
	if (result->interrupted)
		puts("interrupted: the accepted events were drained");
	puts(result_ledger_fault(result) ? "some events are NOT accounted for (ledger: WRONG)" :
					   "every event is accounted for (ledger: exact)");
	if (result->load.verify)
		report_verdict(result);
}

void report_diagnoses(const struct result *result)
{
	struct diagnosis found[MAX_DIAGNOSES];
	unsigned int count = diagnose(result, found);

	for (unsigned int i = 0; i < count; i++) {
		printf("\ndiagnosis: %s\n", found[i].title);
		print_wrapped("  ", found[i].evidence);
		if (found[i].remedies.count)
			print_wrapped("  try: ", found[i].remedies.text);
	}
}

void report_faults(const struct result *result)
{
	const char *mechanism = mechanism_names[result->load.config.mechanism];
	const char *fault = result_ledger_fault(result);

	if (fault)
		complain("mechanism %s did not account for every event: %s", mechanism, fault);
	if (result->stats.counters.unacknowledged)
		complain("the top half of mechanism %s left %llu interrupts unacknowledged",
			 mechanism, result->stats.counters.unacknowledged);
	for (const struct abi_field *field = verdict_faults; field->name; field++)
		if (*abi_at(&result->verdict, field))
			complain("mechanism %s failed --verify: %s %llu", mechanism, field->name,
				 *abi_at(&result->verdict, field));
}
