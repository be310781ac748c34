// SPDX-License-Identifier: GPL-2.0
#include "cli/quoting.h"
#include "explain/causes.h"
#include "worst.h"

#define NAMED_CULPRITS	3

static const struct {
	const char *name;
	const char *words;
} causes[CAUSES] = {
	[CAUSE_WRITER] = { "writer", "before its writer offered it" },
	[CAUSE_MASKED] = { "masked", "in the device behind the mask" },
	[CAUSE_FULL_QUEUE] = { "full-queue", "behind a full queue, which kept the line masked" },
	[CAUSE_MODERATION] = { "moderation", "held in the device by moderation" },
	[CAUSE_OTHER_EVENTS] = { "other-events", "behind other events" },
	[CAUSE_NEW_WORKER] = { "new-worker", "waiting for a new worker to be created" },
	[CAUSE_CPU] = { "cpu", "waiting for the CPU behind another task" },
	[CAUSE_TOP_HALF] = { "top-half", "waiting for the top half to return" },
	[CAUSE_HAND_OFF] = { "hand-off", "in the hand-off: interrupt, wake-up and switch" },
	[CAUSE_HANDLER] = { "handler", "in its own handler" },
	[CAUSE_UNKNOWN] = { "unknown", "unexplained: the history of that time was not kept" },
};

/* One event to print or, with @list, to add to that. */
struct output {
	json_object *list;
	const struct result *result;
	const struct halfsync_late_event *event;
	struct explanation explanation;
};

static void print_culprit(const struct output *out, const struct share *share)
{
	const struct halfsync_interval *culprit = share->culprit;
	const struct halfsync_record *r = &out->event->record;
	char *name;

	printf("%19s%7s  ", "", show_time(share->ns).s);
	if (share->cause == CAUSE_CPU) {
		name = as_text(culprit->comm);
		printf("%s, pid %u\n", name, culprit->pid);
		free(name);
		return;
	}
	printf("event %llu", culprit->seq);
	if (culprit->shard != r->shard)
		printf(" of shard %u", culprit->shard);
	printf("%s, whose handler took %s\n", shares_key(culprit, r) ? " of the same key" : "",
	       show_time(culprit->to_ns - culprit->from_ns).s);
}

static void put_culprit(json_object *to, const struct output *out, const struct share *share)
{
	const struct halfsync_interval *culprit = share->culprit;

	put_u64(to, "ns", share->ns);
	if (share->cause == CAUSE_CPU) {
		put_name(to, "task", culprit->comm);
		put_u64(to, "pid", culprit->pid);
		return;
	}
	put_u64(to, "shard", culprit->shard);
	put_u64(to, "seq", culprit->seq);
	put_u64(to, "service_ns", culprit->to_ns - culprit->from_ns);
	put_bool(to, "same_key", shares_key(culprit, &out->event->record));
}

static void show_cause(json_object *list, const struct output *out, enum cause cause)
{
	u64 ns = out->explanation.ns[cause], culprits = 0;
	json_object *entry = NULL, *behind = NULL;

	if (list) {
		entry = put_object(list, NULL);
		put_string(entry, "name", causes[cause].name);
		put_u64(entry, "ns", ns);
		behind = put_array(entry, "behind");
	} else {
		printf("  %8s %4.0f%%  %s\n", show_time(ns).s,
		       100.0 * ns / out->event->latency_ns, causes[cause].words);
	}
	for_each(share, &out->explanation.shares) {
		if (share->cause != cause || !share->culprit || culprits++ >= NAMED_CULPRITS)
			continue;
		if (list)
			put_culprit(put_object(behind, NULL), out, share);
		else
			print_culprit(out, share);
	}
	if (list)
		put_u64(entry, "behind_count", culprits);
	else if (culprits > NAMED_CULPRITS)
		printf("%28sand %llu more\n", "", culprits - NAMED_CULPRITS);
}

static void show_event(struct output *out, u64 place)
{
	const struct halfsync_record *r = &out->event->record;
	u64 time_ns = excess(r->due_ns, out->result->stats.started_ns), *ns = out->explanation.ns;
	json_object *list = NULL;

	if (out->list) {
		json_object *entry = put_object(out->list, NULL);

		put_record(entry, r);
		put_u64(entry, "time_ns", time_ns);
		put_string(entry, "span", span_names[out->event->span]);
		put_u64(entry, "latency_ns", out->event->latency_ns);
		list = put_array(entry, "causes");
	} else {
		printf("\nworst %llu: event %llu of shard %u came at %s", place, r->seq, r->shard,
		       show_time(time_ns).s);
		printf("\n  It spent %s in the device, %s in the queue and %s in its handler.\n",
		       show_time(record_span_ns(r, HALFSYNC_SPAN_IRQ)).s,
		       show_time(record_span_ns(r, HALFSYNC_SPAN_QUEUE)).s,
		       show_time(record_span_ns(r, HALFSYNC_SPAN_SERVICE)).s);
		printf("  Its %s latency of %s went:\n", span_names[out->event->span],
		       show_time(out->event->latency_ns).s);
	}
	for (;;) {
		enum cause largest = 0;

		for (enum cause cause = 0; cause < CAUSES; cause++)
			largest = ns[cause] > ns[largest] ? cause : largest;
		if (!ns[largest])
			break;
		show_cause(list, out, largest);
		ns[largest] = 0;
	}
}

static void show_worst(struct output out, const struct history *given, enum halfsync_span span,
		       u64 most)
{
	struct history history = { };
	struct threads threads;
	u64 place = 0;

	if (!most)
		return;
	/* threads_find() adds to it. */
	for_each(interval, &given->intervals)
		array_add(&history.intervals, *interval);
	threads = threads_find(&history, &out.result->load.config);
	for_each(event, &given->events) {
		if (event->span != span || place == most)
			continue;
		out.event = event;
		out.explanation = explain(event, out.result, &history, &threads);
		show_event(&out, ++place);
		free(out.explanation.shares.at);
	}
	threads_free(&threads);
	history_free(&history);
}

void report_worst(const struct result *result, const struct history *history,
		  enum halfsync_span span, u64 most)
{
	show_worst((struct output){ .result = result }, history, span, most);
}

void put_worst(json_object *to, const struct result *result, const struct history *history,
	       enum halfsync_span span, u64 most)
{
	struct output output = { put_array(to, "worst"), .result = result };

	show_worst(output, history, span, most);
}
