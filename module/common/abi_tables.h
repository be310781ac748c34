/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Names and arithmetic for the ABI's structures. The module and the tool both
 * compile this, so debugfs, JSON and error messages cannot disagree.
 */
#ifndef HALFSYNC_ABI_TABLES_H
#define HALFSYNC_ABI_TABLES_H

#include <uapi/halfsync.h>
#ifdef __KERNEL__
#include <linux/compiler.h>
#else
#include <stdbool.h>
#include <stddef.h>
#endif

/* No file uses every table, which only the kernel's build warns about. */
#ifdef __KERNEL__
#define ABI_TABLE	static __maybe_unused const
#define ABI_READ(x)	READ_ONCE(x)
#else
#define ABI_TABLE	static const
#define ABI_READ(x)	(x)
#endif

ABI_TABLE char *const mechanism_names[] = {
	[HALFSYNC_MECH_HALFSYNC] = "halfsync",
	[HALFSYNC_MECH_LEADER_FOLLOWERS] = "leader-followers",
	[HALFSYNC_MECH_WORKQUEUE] = "workqueue",
	[HALFSYNC_MECH_WORKQUEUE_UNBOUND] = "workqueue-unbound",
	[HALFSYNC_MECH_WORKQUEUE_FIFO] = "workqueue-fifo",
	[HALFSYNC_MECH_KTHREAD_WORKER] = "kthread-worker",
	[HALFSYNC_MECH_THREADED] = "threaded",
	[HALFSYNC_MECH_ONESHOT] = "oneshot",
	[HALFSYNC_MECH_SOFTIRQ] = "softirq",
	[HALFSYNC_MECH_INLINE] = "inline",
	[HALFSYNC_MECH_NAPI] = "napi",
	[HALFSYNC_MECH_ONESHOT_SPLIT] = "oneshot-split",
	[HALFSYNC_MECHANISMS] = NULL,
};

/* What sets the mechanisms apart. Their numbers are in no useful order. */
struct mechanism_facts {
	bool may_sleep;		/* in the handler */
	bool stock;		/* the kernel provides it, and any driver can use it */
	bool reference;		/* it is told what few drivers know, so it is no rival */
	bool moderates;		/* it honours moderation_ns */
	bool own_thread;	/* it honours sched and priority */
	bool in_order;		/* it keeps the events of a key in order */
};

ABI_TABLE struct mechanism_facts mechanism_facts[HALFSYNC_MECHANISMS] = {
	[HALFSYNC_MECH_HALFSYNC] = {
		.may_sleep = true, .moderates = true, .own_thread = true, .in_order = true },
	[HALFSYNC_MECH_LEADER_FOLLOWERS] = { .may_sleep = true, .own_thread = true },
	[HALFSYNC_MECH_WORKQUEUE] = { .may_sleep = true, .stock = true },
	[HALFSYNC_MECH_WORKQUEUE_UNBOUND] = { .may_sleep = true, .stock = true },
	[HALFSYNC_MECH_WORKQUEUE_FIFO] = { .may_sleep = true, .stock = true, .in_order = true },
	[HALFSYNC_MECH_KTHREAD_WORKER] = {
		.may_sleep = true, .stock = true, .own_thread = true, .in_order = true },
	[HALFSYNC_MECH_THREADED] = {
		.may_sleep = true, .stock = true, .own_thread = true, .in_order = true },
	[HALFSYNC_MECH_ONESHOT] = {
		.may_sleep = true, .stock = true, .moderates = true, .own_thread = true,
		.in_order = true },
	[HALFSYNC_MECH_SOFTIRQ] = { .stock = true, .in_order = true },
	[HALFSYNC_MECH_INLINE] = { .stock = true, .in_order = true },
	[HALFSYNC_MECH_NAPI] = { .stock = true, .moderates = true, .in_order = true },
	[HALFSYNC_MECH_ONESHOT_SPLIT] = {
		.may_sleep = true, .reference = true, .moderates = true, .own_thread = true },
};

ABI_TABLE char *const policy_names[] = { HALFSYNC_POLICY_NAMES, NULL };
ABI_TABLE char *const sched_names[] = { HALFSYNC_SCHED_NAMES, NULL };
ABI_TABLE char *const arrival_names[] = {
	[HALFSYNC_PERIODIC] = "periodic",
	[HALFSYNC_BURST] = "burst",
	[HALFSYNC_POISSON] = "poisson",
	[HALFSYNC_CLOSED] = "closed",
	[HALFSYNC_REPLAY] = "replay",
	[5] = NULL,
};
ABI_TABLE char *const child_mode_names[] = {
	[HALFSYNC_CHILD_CONTINUE] = "continue",
	[HALFSYNC_CHILD_POOL] = "pool",
	[HALFSYNC_CHILD_BLOCK] = "block",
	[3] = NULL,
};
ABI_TABLE char *const span_names[] = {
	[HALFSYNC_SPAN_IRQ] = "irq",
	[HALFSYNC_SPAN_QUEUE] = "queue",
	[HALFSYNC_SPAN_START] = "start",
	[HALFSYNC_SPAN_SERVICE] = "service",
	[HALFSYNC_SPAN_TOTAL] = "total",
	[HALFSYNC_SPANS] = NULL,
};

/* A 64-bit field of an ABI structure. Tables of them end with a null name. */
struct abi_field {
	const char *name;
	unsigned int offset;
	__u64 min;
	__u64 max;
	const char *const *words;
};

#define ABI_FIELD(type, field)	.name = #field, .offset = __builtin_offsetof(type, field)
#define ABI_RANGE(field, lo, hi) { ABI_FIELD(struct halfsync_config, field), .min = lo, .max = hi }
#define ABI_WORD(field) { ABI_FIELD(struct halfsync_config, field), .words = field##_names, \
			  .max = sizeof(field##_names) / sizeof(char *) - 2 }
#define ABI_COUNTER(field)	{ ABI_FIELD(struct halfsync_counters, field) }
#define ABI_STAGE(field)	{ ABI_FIELD(struct halfsync_stage, field) }

#define ABI_MS		1000000ULL
#define ABI_SECOND	(1000 * ABI_MS)
#define ABI_YEAR	(365 * 86400 * ABI_SECOND)

#define ABI_MAX_RATE		1000000000ULL
#define ABI_MAX_WORK_NS		(100 * ABI_MS)
#define ABI_MAX_SLEEP_NS	ABI_SECOND
#define ABI_MAX_RESPONSE_NS	(60 * ABI_SECOND)

ABI_TABLE struct abi_field config_fields[] = {
	ABI_WORD(mechanism),
	ABI_WORD(policy),
	ABI_RANGE(shards, 1, HALFSYNC_MAX_SHARDS),
	ABI_RANGE(depth, 1, HALFSYNC_MAX_DEPTH),
	ABI_RANGE(high_watermark, 1, HALFSYNC_MAX_DEPTH),
	ABI_RANGE(low_watermark, 0, HALFSYNC_MAX_DEPTH - 1),
	ABI_RANGE(sample_every, 1, 1000000),
	ABI_RANGE(min_workers, 1, HALFSYNC_MAX_WORKERS),
	ABI_RANGE(max_workers, 1, HALFSYNC_MAX_WORKERS),
	ABI_WORD(sched),
	ABI_RANGE(priority, 1, 99),
	ABI_RANGE(moderation_ns, 0, 10 * ABI_MS),
	ABI_RANGE(poll_ns, 0, ABI_SECOND),
	ABI_RANGE(deadline_ns, 0, 3600 * ABI_SECOND),
	ABI_RANGE(latency_budget_ns, 0, 3600 * ABI_SECOND),
	ABI_RANGE(tenants, 1, HALFSYNC_MAX_TENANTS),
	ABI_RANGE(stages, 1, HALFSYNC_MAX_STAGES),
	ABI_RANGE(work_stage, 0, HALFSYNC_MAX_STAGES),
	ABI_RANGE(children, 0, HALFSYNC_MAX_CHILDREN),
	ABI_WORD(child_mode),
	ABI_RANGE(rate, 0, ABI_MAX_RATE),
	ABI_WORD(arrival),
	ABI_RANGE(burst, 1, HALFSYNC_MAX_DEPTH),
	ABI_RANGE(seed, 0, HALFSYNC_DEFAULT - 1),
	ABI_RANGE(count, 0, 1000000000000000000),
	ABI_RANGE(duration_ns, 0, ABI_YEAR),
	ABI_RANGE(payload, 0, HALFSYNC_MAX_PAYLOAD),
	ABI_RANGE(keys, 0, 1000000000),
	ABI_RANGE(hog, 1, 1000000),
	ABI_RANGE(urgent_every, 0, 1000000000),
	ABI_RANGE(first_seq, 0, HALFSYNC_DEFAULT - 1),
	ABI_RANGE(max_write, 0, HALFSYNC_MAX_PAYLOAD),
	ABI_RANGE(work_ns, 0, ABI_MAX_WORK_NS),
	ABI_RANGE(sleep_ns, 0, ABI_MAX_SLEEP_NS),
	ABI_RANGE(sleep_every, 1, 1000000000),
	ABI_RANGE(time_every, 1, 1000000),
	ABI_RANGE(warmup_ns, 0, ABI_YEAR),
	ABI_RANGE(ring_entries, 1, HALFSYNC_MAX_DEPTH),
	{ }
};

ABI_TABLE struct abi_field counter_fields[] = {
	ABI_COUNTER(offered), ABI_COUNTER(completed), ABI_COUNTER(overrun),
	ABI_COUNTER(rejected), ABI_COUNTER(evicted), ABI_COUNTER(expired),
	ABI_COUNTER(cancelled), ABI_COUNTER(in_flight), ABI_COUNTER(interrupts),
	ABI_COUNTER(interrupts_in_hardirq), ABI_COUNTER(polls), ABI_COUNTER(wakeups),
	ABI_COUNTER(throttles), ABI_COUNTER(contended), ABI_COUNTER(caller_ran),
	ABI_COUNTER(keyed), ABI_COUNTER(urgent),
	ABI_COUNTER(children_spawned), ABI_COUNTER(children_completed),
	ABI_COUNTER(queued), ABI_COUNTER(queued_max), ABI_COUNTER(workers),
	ABI_COUNTER(unacknowledged), ABI_COUNTER(top_half_ns), ABI_COUNTER(top_half_max_ns),
	{ }
};

ABI_TABLE struct abi_field stage_fields[] = {
	ABI_STAGE(admitted), ABI_STAGE(handled), ABI_STAGE(queued),
	ABI_STAGE(queued_max), ABI_STAGE(workers), ABI_STAGE(wakeups),
	{ }
};

static inline __u64 *abi_at(const void *structure, const struct abi_field *field)
{
	return (__u64 *)((char *)structure + field->offset);
}

static inline void set_default(__u64 *setting, __u64 value)
{
	if (*setting == HALFSYNC_DEFAULT)
		*setting = value;
}

/* Fills in the spacing of events. Alone, each of arrival burst and burst implies the other. */
static inline void abi_default_arrivals(struct halfsync_config *c)
{
	set_default(&c->arrival, c->burst != HALFSYNC_DEFAULT && c->burst > 1 ?
				 HALFSYNC_BURST : HALFSYNC_PERIODIC);
	set_default(&c->burst, c->arrival == HALFSYNC_BURST ? 64 : 1);
	set_default(&c->seed, 1);
}

static inline __u64 span_start_ns(const struct halfsync_record *r, enum halfsync_span span)
{
	return span == HALFSYNC_SPAN_QUEUE ? r->irq_ns :
	       span == HALFSYNC_SPAN_SERVICE ? r->start_ns : r->due_ns;
}

static inline __u64 span_end_ns(const struct halfsync_record *r, enum halfsync_span span)
{
	if (span == HALFSYNC_SPAN_IRQ)
		return r->irq_ns;
	if (span == HALFSYNC_SPAN_QUEUE || span == HALFSYNC_SPAN_START)
		return r->start_ns;
	return r->done_ns;
}

static inline __u64 record_span_ns(const struct halfsync_record *r, enum halfsync_span span)
{
	return span_end_ns(r, span) - span_start_ns(r, span);
}

static inline unsigned int histogram_bin(__u64 ns)
{
	unsigned int shift = 63 - HALFSYNC_BIN_BITS - __builtin_clzll(ns | 1 << HALFSYNC_BIN_BITS);
	__u64 bin = (shift << HALFSYNC_BIN_BITS) + (ns >> shift);

	return bin < HALFSYNC_BINS ? bin : HALFSYNC_BINS - 1;
}

static inline __u64 histogram_bin_start(unsigned int bin)
{
	unsigned int per_doubling = 1 << HALFSYNC_BIN_BITS;

	if (bin < per_doubling)
		return bin;
	return (__u64)(per_doubling + bin % per_doubling) << (bin / per_doubling - 1);
}

/* @h may be changing. Its count is taken from its bins, so that the two agree in @sum. */
static inline void histogram_add(struct halfsync_histogram *sum, const struct halfsync_histogram *h)
{
	__u64 min_ns = ABI_READ(h->min_ns), max_ns = ABI_READ(h->max_ns), before = sum->count;

	for (unsigned int bin = histogram_bin(min_ns); bin <= histogram_bin(max_ns); bin++) {
		__u64 count = ABI_READ(h->bins[bin]);

		sum->bins[bin] += count;
		sum->count += count;
	}
	if (sum->count == before)
		return;
	sum->min_ns = before && sum->min_ns < min_ns ? sum->min_ns : min_ns;
	sum->max_ns = sum->max_ns > max_ns ? sum->max_ns : max_ns;
	sum->sum_ns += ABI_READ(h->sum_ns);
}

/* The least time above every event in a bin. The last bin takes all that are longer. */
static inline __u64 histogram_bin_end(const struct halfsync_histogram *h, unsigned int bin)
{
	__u64 end = histogram_bin_start(bin + 1);

	return bin == HALFSYNC_BINS - 1 && h->max_ns >= end ? h->max_ns + 1 : end;
}

/*
 * The middle of the bin that holds a quantile, given in parts per million. The last bin
 * has no middle, so there it is the maximum, which is never too low.
 */
static inline __u64 histogram_quantile(const struct halfsync_histogram *h, __u64 ppm)
{
	__u64 rank = h->count / 1000000 * ppm + (h->count % 1000000 * ppm + 999999) / 1000000;
	__u64 seen = 0, middle;
	unsigned int bin;

	if (rank <= 1)
		return h->min_ns;
	if (rank >= h->count)
		return h->max_ns;
	for (bin = 0; bin < HALFSYNC_BINS - 1; bin++) {
		seen += h->bins[bin];
		if (seen >= rank)
			break;
	}
	if (bin == HALFSYNC_BINS - 1)
		return h->max_ns;
	middle = (histogram_bin_start(bin) + histogram_bin_start(bin + 1)) / 2;
	return middle < h->min_ns ? h->min_ns : middle > h->max_ns ? h->max_ns : middle;
}

/* The figures that debugfs and JSON give for every span. */
struct abi_quantile {
	const char *name;
	__u64 ppm;
};

ABI_TABLE struct abi_quantile abi_quantiles[] = {
	{ "min", 0 }, { "p50", 500000 }, { "p99", 990000 }, { "p999", 999000 }, { "max", 1000000 },
	{ }
};

/*
 * What deferring costs, rounded up from runs on the instruction clock. Every event
 * pays for the hand-off. Only one that finds no worker running pays for the interrupt
 * and the wake-up, and only one that sleeps for its timer and two more switches.
 */
#define ABI_HANDOFF_NS	800
#define ABI_WAKE_NS	8000
#define ABI_SLEEP_NS	10000

/*
 * Little's law, for one shard: the time between completions under full load.
 * Sleeps overlap across workers, but all of an event's @cpu_ns is on one CPU.
 */
static inline __u64 abi_interval_ns(__u64 cpu_ns, __u64 sleep_ns, __u64 workers)
{
	__u64 worker_ns = (cpu_ns + sleep_ns) / workers;

	return worker_ns > cpu_ns ? worker_ns : cpu_ns;
}

/* The same from a handler's times. If any event sleeps, it takes every one to. */
static inline __u64 abi_service_interval_ns(__u64 work_ns, __u64 sleep_ns, __u64 workers)
{
	return abi_interval_ns(work_ns + ABI_HANDOFF_NS + (sleep_ns ? ABI_SLEEP_NS : 0), sleep_ns,
			       workers);
}

/*
 * The depth whose events all start within @budget_ns. They wait in the device
 * FIFO and in each stage, and a fifth of the budget is kept for interrupts.
 */
static inline __u64 abi_depth_for_budget(__u64 budget_ns, __u64 interval_ns, __u64 stages)
{
	return budget_ns / 5 * 4 / interval_ns / (stages + 1);
}

#endif /* HALFSYNC_ABI_TABLES_H */
