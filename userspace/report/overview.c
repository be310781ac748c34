// SPDX-License-Identifier: GPL-2.0
#include "overview.h"
#include "queues.h"
#include "report.h"
#include "system/machine.h"
#include "system/waiting.h"

struct reading {
	struct halfsync_stats stats;
	struct halfsync_histogram start;
};

struct snapshot {
	u64 taken_ns;
	json_object *queues;
	struct halfsync_stats total;
	unsigned int count;
	struct reading pipelines[HALFSYNC_MAX_PIPELINES + 1];
};

struct snapshot *snapshot_take(int fd)
{
	static struct halfsync_histogram spans[HALFSYNC_SPANS];
	struct snapshot *s = zalloc(1, sizeof(*s));
	struct halfsync_stats stats;

	s->queues = queues_read();
	s->taken_ns = now_ns();
	if (fd < 0)
		return s;
	device_stats(fd, HALFSYNC_ID_TOTAL, &s->total);
	for_each_pipeline(fd, &stats)
		if (s->count < COUNT_OF(s->pipelines) && device_latency(fd, stats.id, spans))
			s->pipelines[s->count++] = (struct reading){
				stats, spans[HALFSYNC_SPAN_START]
			};
	return s;
}

void snapshot_free(struct snapshot *snapshot)
{
	if (snapshot)
		json_object_put(snapshot->queues);
	free(snapshot);
}

/* Live counters are approximate, and can step back a little. */
static struct text per_second(u64 before, u64 now, u64 interval_ns)
{
	return show_count((u64)(quotient(excess(now, before) * 1e9, interval_ns) + 0.5));
}

static void write_rates(FILE *page, const struct halfsync_counters *a,
			const struct halfsync_counters *b, u64 ns)
{
	fprintf(page, "  per second: offered %-5s completed %-5s lost %-5s irqs %-5s wakeups %s\n",
		per_second(a->offered, b->offered, ns).s,
		per_second(a->completed, b->completed, ns).s,
		per_second(counters_lost(a), counters_lost(b), ns).s,
		per_second(a->interrupts, b->interrupts, ns).s,
		per_second(a->wakeups, b->wakeups, ns).s);
	fprintf(page, "  lost in all: overrun %-5s rejected %-5s evicted %-5s expired %s\n",
		show_count(b->overrun).s, show_count(b->rejected).s, show_count(b->evicted).s,
		show_count(b->expired).s);
}

static void write_latency(FILE *page, const struct halfsync_histogram *before,
			  const struct halfsync_histogram *now)
{
	struct halfsync_histogram recent = { };

	for (unsigned int bin = 0; bin < HALFSYNC_BINS; bin++) {
		recent.bins[bin] = excess(now->bins[bin], before->bins[bin]);
		if (!recent.bins[bin])
			continue;
		if (!recent.count)
			recent.min_ns = histogram_bin_start(bin);
		recent.max_ns = smaller(histogram_bin_end(now, bin), now->max_ns);
		recent.count += recent.bins[bin];
	}
	fprintf(page, "  start latency: p50 %-7s p99 %-7s max %-7s worst ever %s\n",
		show_known_time(latency_at(&recent, P50)).s,
		show_known_time(latency_at(&recent, P99)).s, show_known_time(recent.max_ns).s,
		show_known_time(now->max_ns).s);
}

static const char *line_state(bool throttled, bool masked)
{
	return throttled ? "throttled" : masked ? "masked" : "open";
}

/* Ends a row with a bar that stops just short of @columns. */
static void write_fill(FILE *page, int columns, u64 queued, u64 room)
{
	u64 width = columns > 3 ? columns - 3 : 0;

	fputc('[', page);
	for (u64 i = 0; i < width; i++)
		fputc(i * room < queued * width ? '#' : '.', page);
	fputs("]\n", page);
}

static void write_shard(FILE *page, int columns, u32 index, const struct halfsync_stats *s)
{
	const char *line = line_state(s->state & HALFSYNC_STATE_THROTTLED,
				      s->state & HALFSYNC_STATE_MASKED);
	int used = fprintf(page, "  %5u %3u %4u %-9s %7llu %5u %6llu ", index, s->cpu, s->irq, line,
			   s->counters.workers, s->fifo, s->counters.queued);

	write_fill(page, columns - used, s->counters.queued, s->config.depth * s->config.stages);
}

static void write_pipeline(FILE *page, int columns, int fd, const struct snapshot *before,
			   const struct reading *now)
{
	static const struct reading nothing;
	const struct halfsync_stats *stats = &now->stats;
	const struct reading *then = &nothing;
	struct halfsync_stats shard;

	for (unsigned int i = 0; i < before->count; i++)
		if (before->pipelines[i].stats.id == stats->id)
			then = &before->pipelines[i];
	fprintf(page, "\n%s: ", stats->name);
	report_pipeline(page, &stats->config);
	write_rates(page, &then->stats.counters, &stats->counters,
		    stats->now_ns - larger(then->stats.now_ns, stats->started_ns));
	write_latency(page, &then->start, &now->start);
	fputs("  shard cpu  irq line      workers  fifo queued\n", page);
	for (u32 i = 0; i < stats->config.shards && device_shard(fd, stats, i, &shard); i++)
		write_shard(page, columns, i, &shard);
}

/* The same queue in an earlier snapshot, or NULL. */
static json_object *queue_then(const struct snapshot *before, json_object *queue)
{
	json_object *then;

	for_each_element(then, before->queues)
		if (!strcmp(queue_text(then, "module"), queue_text(queue, "module")) &&
		    !strcmp(queue_text(then, "name"), queue_text(queue, "name")))
			break;
	return then;
}

static u64 growth(json_object *then, json_object *now, const char *part, const char *name)
{
	return excess(queue_number(json_object_object_get(now, part), name),
		      queue_number(json_object_object_get(then, part), name));
}

static u64 queue_losses(json_object *then, json_object *now)
{
	return growth(then, now, "counters", "rejected") +
	       growth(then, now, "counters", "evicted") +
	       growth(then, now, "counters", "expired") +
	       growth(then, now, "counters", "cancelled");
}

static void write_queue(FILE *page, int columns, json_object *then, json_object *now, u64 ns)
{
	json_object *counters = json_object_object_get(now, "counters");
	json_object *wait = json_object_object_get(now, "wait"), *shard;
	u64 depth = queue_number(json_object_object_get(now, "config"), "depth");
	u32 index = 0;

	fputc('\n', page);
	report_queue_title(page, now);
	fprintf(page, "  per second: admitted %-5s handled %-5s lost %-5s irqs %-5s wakeups %s\n",
		per_second(0, growth(then, now, "counters", "admitted"), ns).s,
		per_second(0, growth(then, now, "counters", "handled"), ns).s,
		per_second(0, queue_losses(then, now), ns).s,
		per_second(0, growth(then, now, "counters", "interrupts"), ns).s,
		per_second(0, growth(then, now, "counters", "wakeups"), ns).s);
	fprintf(page, "  lost in all: rejected %-5s evicted %-5s expired %-5s cancelled %s\n",
		show_count(queue_number(counters, "rejected")).s,
		show_count(queue_number(counters, "evicted")).s,
		show_count(queue_number(counters, "expired")).s,
		show_count(queue_number(counters, "cancelled")).s);
	fprintf(page, "  sampled wait: mean %-7s in all: p50 %-7s p99 %-7s max %s\n",
		show_known_time(quotient(growth(then, now, "wait", "sum_ns"),
					 growth(then, now, "wait", "count"))).s,
		show_known_time(queue_number(wait, "p50_ns")).s,
		show_known_time(queue_number(wait, "p99_ns")).s,
		show_known_time(queue_number(wait, "max_ns")).s);
	fputs("  shard cpu line      workers queued\n", page);
	for_each_element(shard, json_object_object_get(now, "shards")) {
		int used = fprintf(page, "  %5u %3llu %-9s %7llu %6llu ", index++,
				   queue_number(shard, "cpu"),
				   line_state(queue_number(shard, "throttled"),
					      queue_number(shard, "masked")),
				   queue_number(shard, "workers"), queue_number(shard, "queued"));

		write_fill(page, columns - used, queue_number(shard, "queued"), depth);
	}
}

void overview_write(FILE *page, int columns, int fd, const struct snapshot *before,
		    const struct snapshot *now)
{
	u64 interval_ns = now->total.now_ns - before->total.now_ns;
	u64 completed = excess(now->total.counters.completed, before->total.counters.completed);
	json_object *queue;

	interval_ns = interval_ns ?: now->taken_ns - before->taken_ns;
	for_each_element(queue, now->queues)
		completed += growth(queue_then(before, queue), queue, "counters", "handled");
	fprintf(page, "halfsync top: %u pipeline%s, %s completed/s, ",
		now->count, plural(now->count), per_second(0, completed, interval_ns).s);
	if (now->total.busy_ns)
		fprintf(page, "%.2f CPUs busy, ",
			quotient(excess(now->total.busy_ns, before->total.busy_ns), interval_ns));
	fprintf(page, "%s clock\n", clock_names[machine_clock()]);
	for (unsigned int i = 0; i < now->count; i++)
		write_pipeline(page, columns, fd, before, &now->pipelines[i]);
	for_each_element(queue, now->queues)
		write_queue(page, columns, queue_then(before, queue), queue,
			    now->taken_ns - before->taken_ns);
}
