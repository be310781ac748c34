// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>

#include "diagnose.h"
#include "system/machine.h"

/* Ratios from fewer completions than this are noise. */
#define ENOUGH_EVENTS	100
/* A real-time task should wait no longer. An emulator is slower at everything. */
#define SLOW_TOP_HALF_NS	((machine_clock() == CLOCK_EMULATED ? 400 : 100) * MICROSECOND)

static __printf(2, 3) bool because(struct diagnosis *d, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(d->evidence, sizeof(d->evidence), format, arguments);
	va_end(arguments);
	return true;
}

/* CPU time that the mean event is meant to burn. */
static u64 work_of(const struct load *load)
{
	return load_mean_work_ns(load) * (load->config.work_stage ? 1 : load->config.stages);
}

/* Sleeping, spinning and children all cost CPU that is neither work nor hand-off. */
static bool cost_is_plain(const struct result *r)
{
	const struct halfsync_config *c = &r->load.config;

	return r->stats.counters.completed >= ENOUGH_EVENTS && !load_sleeps(&r->load) &&
	       !c->poll_ns && !c->children;
}

static bool interrupt_storm(const struct result *r, struct diagnosis *d)
{
	const struct halfsync_counters *n = &r->stats.counters;

	return n->unacknowledged &&
	       because(d, "%llu of %llu interrupts, for %llu events, were not acknowledged, so the line interrupted again at once. A top half must call sim_ack().",
		       n->unacknowledged, n->interrupts, n->offered);
}

static bool slow_top_half(const struct result *r, struct diagnosis *d)
{
	const struct halfsync_counters *n = &r->stats.counters;
	double mean_ns = quotient(n->top_half_ns, n->interrupts);

	return mean_ns > SLOW_TOP_HALF_NS &&
	       because(d, "The top half ran for %s on average and %s at most, with interrupts off. Work that long belongs in the bottom half.",
		       show_time(mean_ns).s, show_time(n->top_half_max_ns).s);
}

static bool source_overrun(const struct result *r, struct diagnosis *d)
{
	const struct halfsync_counters *n = &r->stats.counters;

	return n->overrun &&
	       because(d, "%llu of %llu events (%.3g%%) found the device FIFO full; %s/s completed.",
		       n->overrun, n->offered, quotient(100.0 * n->overrun, n->offered),
		       show_count(r->completed_per_s).s);
}

static bool queue_too_deep(const struct result *r, struct diagnosis *d)
{
	const struct halfsync_config *c = &r->load.config;
	u64 wait_ns = result_latency(r, HALFSYNC_SPAN_QUEUE, P50);
	u64 service_ns = result_latency(r, HALFSYNC_SPAN_SERVICE, P50);

	return !c->latency_budget_ns && !c->deadline_ns &&
	       2 * r->stats.counters.queued_max >= c->depth &&
	       wait_ns > larger(10 * ABI_MS, 20 * service_ns) &&
	       because(d, "The median event was queued for %s and served in %s; the queue reached %llu of %llu.",
		       show_time(wait_ns).s, show_time(service_ns).s,
		       r->stats.counters.queued_max, c->depth);
}

static bool contention(const struct result *r, struct diagnosis *d)
{
	const struct halfsync_counters *n = &r->stats.counters;

	return n->contended >= ENOUGH_EVENTS && n->contended > n->offered / 50 &&
	       because(d, "A shard's lock was found taken %llu times in %llu events.",
		       n->contended, n->offered);
}

/* Other programs inflate the CPU figure, so the latency has to agree. */
static bool handoff_cost(const struct result *r, struct diagnosis *d)
{
	u64 work_ns = work_of(&r->load);
	u64 handler_ns = larger(work_ns, result_latency(r, HALFSYNC_SPAN_SERVICE, P50));

	return cost_is_plain(r) && work_ns && r->cpu_ns_per_event > 2 * handler_ns &&
	       result_latency(r, HALFSYNC_SPAN_START, P50) > handler_ns &&
	       because(d, "Each event costs %s of CPU, and only %s of that is in its handler.",
		       show_time(r->cpu_ns_per_event).s, show_time(handler_ns).s);
}

static bool copy_cost(const struct result *r, struct diagnosis *d)
{
	const struct halfsync_config *c = &r->load.config;
	double bytes_ns = (double)result_latency(r, HALFSYNC_SPAN_SERVICE, P50) - work_of(&r->load);

	return cost_is_plain(r) && c->payload >= 1024 && c->stages == 1 && r->cpu_ns_per_event &&
	       bytes_ns > r->cpu_ns_per_event / 4 &&
	       because(d, "One pass over the %llu-byte payload takes %s, of %s of CPU per event.",
		       c->payload, show_time(bytes_ns).s, show_time(r->cpu_ns_per_event).s);
}

static bool switch_storm(const struct result *r, struct diagnosis *d)
{
	double per_event = quotient(r->context_switches, r->stats.counters.completed);
	double per_s = quotient(r->context_switches * 1e9, r->elapsed_ns);

	return cost_is_plain(r) && per_event >= 1 &&
	       per_s > 60e3 * smaller(machine_cpus(), r->load.config.shards) &&
	       because(d, "%s context switches a second, %.1f for each event.",
		       show_count(per_s).s, per_event);
}

static const struct {
	bool (*applies)(const struct result *r, struct diagnosis *d);
	void (*advise)(const struct result *r, struct remedies *remedies);
	const char *name;
	const char *title;
} checks[MAX_DIAGNOSES] = {
	{ interrupt_storm, NULL, "interrupt-storm", "interrupt storm" },
	{ slow_top_half, remedy_top_half, "slow-top-half", "slow top half" },
	{ source_overrun, remedy_overrun, "source-overrun", "source overrun" },
	{ queue_too_deep, remedy_depth, "queue-too-deep", "queue too deep for the latency" },
	{ contention, remedy_contention, "queue-contention", "queue contention" },
	{ handoff_cost, remedy_handoff, "handoff-cost", "hand-off costs more than the work" },
	{ copy_cost, remedy_copying, "copy-cost", "copy cost" },
	{ switch_storm, remedy_switches, "context-switch-storm", "context-switch storm" },
};

unsigned int diagnose(const struct result *result, struct diagnosis found[MAX_DIAGNOSES])
{
	unsigned int count = 0;

	for (size_t i = 0; i < COUNT_OF(checks); i++) {
		found[count] = (struct diagnosis){
			.name = checks[i].name, .title = checks[i].title
		};
		if (!checks[i].applies(result, &found[count]))
			continue;
		if (checks[i].advise)
			checks[i].advise(result, &found[count].remedies);
		count++;
	}
	return count;
}
