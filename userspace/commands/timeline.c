// SPDX-License-Identifier: GPL-2.0
#include "commands.h"
#include "report/report.h"
#include "report/result_json.h"
#include "report/worst.h"
#include "system/machine.h"
#include "timeline/text.h"
#include "timeline/trace_events.h"

#define DEFAULT_COUNT	8
/* Before and after the load, so that the tool's own thread is not in the picture. */
#define MARGIN_NS	(10 * ABI_MS)

struct settings {
	struct list mechanisms;
	struct window window;
	u64 buffer_bytes;
	u64 worst;
	bool json;
};

static const struct cli_option options[] = {
	{ OPTION(struct settings, mechanisms, "mechanisms", "LIST",
		 "run the load through each, and show them on one scale"),
	  .parse = option_list, .words = mechanism_names },
	{ OPTION(struct settings, window.from_ns, "from", "T", "show the run from this time on"),
	  .unit = UNIT_TIME, .max = ABI_YEAR },
	{ OPTION(struct settings, window.to_ns, "to", "T", "and up to this time"),
	  .unit = UNIT_TIME, .min = 1, .max = ABI_YEAR },
	WORST_OPTION(struct settings),
	{ OPTION(struct settings, buffer_bytes, "buffer", "BYTES",
		 "size of each CPU's trace buffer (to suit the load)"),
	  .unit = UNIT_BYTES, .min = 8 << 10, .max = 16ULL << 30 },
	{ OPTION(struct settings, json, "json", NULL,
		 "print Trace Event JSON, for Perfetto or plot") },
	{ }
};

static const char *mechanism_of(const struct traced_run *run)
{
	return mechanism_names[run->result->load.config.mechanism];
}

/* Keeps only the completed events, for report_worst() and put_worst(). */
static void keep_worst(struct traced_run *run)
{
	size_t kept = 0;

	for_each(event, &run->history.events)
		if (!event->record.status)
			run->history.events.at[kept++] = *event;
	run->history.events.count = kept;
	history_sort_events(&run->history);
}

static void print_text(struct traced_run *runs, unsigned int count, const struct settings *s)
{
	bool shown[SLICE_KINDS] = { };

	machine_print();
	report_traffic(&runs->result->load);
	for (struct traced_run *run = runs; run < runs + count; run++) {
		const struct halfsync_counters *n = &run->result->stats.counters;
		struct chart chart = chart_of(run, s->window);

		printf("\n%s: %llu of %llu events completed\n", mechanism_of(run), n->completed,
		       n->offered);
		if (run->result->interrupted)
			puts("interrupted: the accepted events were drained");
		print_chart(&chart, s->window, shown);
		chart_free(&chart);
		if (count == 1)
			print_legend(shown);
		print_events(run, s->window);
		keep_worst(run);
		report_worst(run->result, &run->history, HALFSYNC_SPAN_TOTAL, s->worst);
	}
	if (count > 1)
		print_legend(shown);
}

static void print_json(struct traced_run *runs, unsigned int count, const struct settings *s)
{
	json_object *document = document_new(), *list;

	put_u64(document, "from_ns", s->window.from_ns);
	put_u64(document, "to_ns", s->window.to_ns);
	list = put_array(document, "runs");
	trace_events_begin();
	for (struct traced_run *run = runs; run < runs + count; run++) {
		struct chart chart = chart_of(run, s->window);
		json_object *entry = put_object(list, NULL);

		trace_events_add(&chart, run - runs + 1, mechanism_of(run));
		chart_free(&chart);
		put_bool(entry, "ok",
			 result_ok(run->result) && !run->lost && !traced_run_fault(run));
		put_u64(entry, "trace_entries_lost", run->lost);
		put_u64(entry, "started_ns", run->result->stats.started_ns);
		put_result(entry, run->result, NULL);
		if (s->worst) {
			keep_worst(run);
			put_worst(entry, run->result, &run->history, HALFSYNC_SPAN_TOTAL, s->worst);
		}
	}
	trace_events_end(document);
}

/* Says what is wrong with a run, if anything is. */
static bool check(const struct traced_run *run)
{
	const char *fault = traced_run_fault(run);

	report_faults(run->result);
	if (fault)
		complain("%s: %s", mechanism_of(run), fault);
	if (run->lost)
		complain("%s: the trace buffer overflowed and lost %llu entries, so the timeline ends at %s: use fewer events or a larger --buffer",
			 mechanism_of(run), run->lost,
			 show_time(excess(run->complete_until_ns,
					  run->result->stats.started_ns)).s);
	return result_ok(run->result) && !fault && !run->lost;
}

/* What the user chose, within the time that any of the runs had events. */
static struct window choose_window(const struct traced_run *runs, unsigned int count,
				   struct window chosen)
{
	struct window all = { NEVER, 0 };

	for (unsigned int i = 0; i < count; i++) {
		struct window extent = chart_extent(&runs[i]);

		all = (struct window){ smaller(all.from_ns, extent.from_ns),
				       larger(all.to_ns, extent.to_ns) };
	}
	if (all.from_ns >= all.to_ns)
		die("the trace has no event to show");
	chosen = (struct window){ larger(chosen.from_ns, all.from_ns),
				  smaller(chosen.to_ns, all.to_ns) };
	if (chosen.from_ns >= chosen.to_ns)
		usage_error("--from and --to leave nothing: the events are between %s and %s",
			    show_time(all.from_ns).s, show_time(all.to_ns).s);
	return chosen;
}

static void settle(struct load *load, struct settings *s)
{
	struct halfsync_config *c = &load->config;

	if (given_or(c->time_every, 1) > 1)
		usage_error("a timeline must time every event: drop --time-every");
	if (given(c->mechanism) && s->mechanisms.count)
		usage_error("give --mechanism or --mechanisms, not both");
	if (s->window.from_ns >= s->window.to_ns)
		usage_error("--from must be before --to");
	if (!s->mechanisms.count)
		s->mechanisms = (struct list){ 1, { c->mechanism } };
	if (!given(c->duration_ns) && !load->replay)
		set_default(&c->count, DEFAULT_COUNT);
	set_default(&c->shards, 1);
	load->extra.delay_ns = MARGIN_NS;
}

static int run(char **arguments)
{
	struct settings s = { .window.to_ns = NEVER };
	struct traced_run runs[LIST_MAX];
	unsigned int count = 0;
	struct load load;
	bool ok = true;

	load_parse(&load, &timeline_command, arguments,
		   (struct option_group){ "Timeline (8 events on 1 shard by default)", options,
					  .values = &s });
	settle(&load, &s);
	do {
		load.config.mechanism = s.mechanisms.at[count];
		runs[count] = run_traced(&load, s.buffer_bytes);
		ok &= check(&runs[count]);
	} while (++count < s.mechanisms.count && !latch_is_open(&interrupted));

	if (!runs->history.events.count && runs->result->interrupted) {
		fputs("interrupted before the first event\n", s.json ? stderr : stdout);
	} else {
		s.window = choose_window(runs, count, s.window);
		(s.json ? print_json : print_text)(runs, count, &s);
	}
	while (count--)
		traced_run_free(&runs[count]);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command timeline_command = {
	.name = "timeline",
	.summary = "Show a load's interrupts, mask, queue and workers over time",
	.example = "--sleep 200us --mechanisms oneshot,halfsync",
	.run = run,
};
