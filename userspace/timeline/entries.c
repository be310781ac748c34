// SPDX-License-Identifier: GPL-2.0
#include <sys/sysinfo.h>

#include "entries.h"

#define MAX_FIELDS	12
/* The bits of sched_switch's prev_state that stand for some kind of sleep. */
#define TASK_SLEEPS	0xff

/* What has begun on a CPU, and has yet to end. */
struct cpu_state {
	u64 last_ns;
	u64 turn_ns;
	struct halfsync_interval hardirq;
	struct halfsync_interval softirq;
};

/* One entry of the trace, with the fields that its &struct tracepoint lists. */
struct entry {
	u64 ns;
	u32 cpu;
	u32 pid;
	struct cpu_state *state;
	u64 numbers[MAX_FIELDS];
	const char *text;
};

struct tracepoint {
	const char *system;
	const char *name;
	void (*take)(struct entries *entries, const struct entry *entry);
	const char *text_field;
	const char *number_fields[MAX_FIELDS];
};

/* Where one tracepoint has its fields on this kernel. */
struct layout {
	const struct tracepoint *tracepoint;
	struct tep_format_field *pid, *text, *numbers[MAX_FIELDS];
};

struct entries {
	struct tep_handle *tep;
	struct layout *layouts;
	const char *pipeline;
	struct cpu_state *cpus;
	u64 masked_ns[HALFSYNC_MAX_SHARDS];
	struct history history;
};

static struct halfsync_interval begin(const struct entry *entry, int kind, const char *name)
{
	struct halfsync_interval interval = {
		.from_ns = entry->ns, .to_ns = entry->ns, .kind = kind, .cpu = entry->cpu,
	};

	if (name)
		memcpy(interval.comm, name, strnlen(name, sizeof(interval.comm) - 1));
	return interval;
}

/* Its beginning may have come before the trace's. */
static void end(struct entries *entries, const struct entry *entry, struct halfsync_interval *open)
{
	open->to_ns = entry->ns;
	if (open->from_ns)
		array_add(&entries->history.intervals, *open);
	open->from_ns = 0;
}

static void take_switch(struct entries *entries, const struct entry *entry)
{
	struct halfsync_interval turn = begin(entry, entry->numbers[1] & TASK_SLEEPS ?
					      HALFSYNC_TURN : HALFSYNC_TURN_PREEMPTED, entry->text);

	turn.pid = entry->numbers[0];
	turn.from_ns = entry->state->turn_ns ?: 1;
	end(entries, entry, &turn);
	entry->state->turn_ns = entry->ns;
}

static void take_task(struct entries *entries, const struct entry *entry, int kind)
{
	struct halfsync_interval point = begin(entry, kind, NULL);

	point.pid = entry->numbers[0];
	end(entries, entry, &point);
}

static void take_waking(struct entries *entries, const struct entry *entry)
{
	take_task(entries, entry, HALFSYNC_WAKE_UP);
}

/* A new kernel thread still has its parent's name. */
static void take_new_task(struct entries *entries, const struct entry *entry)
{
	if (!strcmp(entry->text, "kthreadd"))
		take_task(entries, entry, HALFSYNC_NEW_THREAD);
}

static void take_irq_entry(struct entries *entries, const struct entry *entry)
{
	(void)entries;
	entry->state->hardirq = begin(entry, INTERVAL_INTERRUPT, entry->text);
}

/* The interrupt under way has turned out to be one of the pipeline's. */
static void take_acknowledge(struct entries *entries, const struct entry *entry)
{
	(void)entries;
	entry->state->hardirq.kind = HALFSYNC_TOP_HALF;
	entry->state->hardirq.shard = entry->numbers[0];
}

static void take_irq_exit(struct entries *entries, const struct entry *entry)
{
	end(entries, entry, &entry->state->hardirq);
}

static void take_softirq_entry(struct entries *entries, const struct entry *entry)
{
	(void)entries;
	entry->state->softirq = begin(entry, INTERVAL_INTERRUPT, "softirq");
}

static void take_softirq_exit(struct entries *entries, const struct entry *entry)
{
	end(entries, entry, &entry->state->softirq);
}

static void take_mask(struct entries *entries, const struct entry *entry)
{
	struct halfsync_interval masked = begin(entry, INTERVAL_MASKED, NULL);
	u64 *since_ns = &entries->masked_ns[entry->numbers[0] % HALFSYNC_MAX_SHARDS];

	masked.shard = entry->numbers[0];
	masked.from_ns = *since_ns;
	*since_ns = entry->numbers[1] ? *since_ns ?: entry->ns : 0;
	if (!*since_ns)
		end(entries, entry, &masked);
}

static void take_drop(struct entries *entries, const struct entry *entry)
{
	struct halfsync_interval drop = begin(entry, INTERVAL_DROP, NULL);

	drop.shard = entry->numbers[0];
	drop.seq = entry->numbers[1];
	end(entries, entry, &drop);
}

static void take_record(struct entries *entries, const struct entry *entry)
{
	const u64 *n = entry->numbers;
	struct halfsync_record r = {
		.shard = n[0], .status = n[1], .flags = n[2], .irq_cpu = n[3], .seq = n[4],
		.key = n[5], .due_ns = n[6], .irq_ns = n[8], .start_ns = n[9],
		.done_ns = n[6] + n[10], .cpu = entry->cpu,
		.pid = n[2] & HALFSYNC_RAN_ATOMIC ? 0 : entry->pid,
	};

	array_add(&entries->history.events, (struct halfsync_late_event){
		.record = r, .written_ns = n[7], .latency_ns = n[10], .span = HALFSYNC_SPAN_TOTAL,
	});
	if (!r.status)
		array_add(&entries->history.intervals, (struct halfsync_interval){
			.from_ns = r.start_ns, .to_ns = r.done_ns, .seq = r.seq, .key = r.key,
			.pid = r.pid, .cpu = r.cpu, .shard = r.shard, .kind = HALFSYNC_HANDLER,
			.flags = r.flags,
		});
}

static const struct tracepoint tracepoints[] = {
	{ "sched", "sched_switch", take_switch, "prev_comm", { "prev_pid", "prev_state" } },
	{ "sched", "sched_waking", take_waking, NULL, { "pid" } },
	{ "sched", "sched_wakeup_new", take_new_task, "comm", { "pid" } },
	{ "irq", "irq_handler_entry", take_irq_entry, "name", { } },
	{ "irq", "irq_handler_exit", take_irq_exit, NULL, { } },
	{ "irq", "softirq_entry", take_softirq_entry, NULL, { } },
	{ "irq", "softirq_exit", take_softirq_exit, NULL, { } },
	{ "halfsync", "halfsync_interrupt", take_acknowledge, "name", { "shard" } },
	{ "halfsync", "halfsync_line", take_mask, "name", { "shard", "masked" } },
	{ "halfsync", "halfsync_drop", take_drop, "name", { "shard", "seq" } },
	{ "halfsync", "halfsync_record", take_record, "name", {
		"shard", "status", "flags", "irq_cpu", "seq", "key", "due_ns", "written_ns",
		"irq_ns", "start_ns", "total_ns" } },
};

static struct tep_format_field *field_of(struct tep_event *event, const char *name)
{
	struct tep_format_field *field = name ? tep_find_any_field(event, name) : NULL;

	if (name && !field)
		die("this kernel's tracepoint %s has no field %s", event->name, name);
	return field;
}

/* tracefs_local_events() would also read all of the kernel's symbols. */
static void enable(struct entries *entries, struct tracefs_instance *instance, size_t index)
{
	const struct tracepoint *tracepoint = &tracepoints[index];
	struct layout *layout = &entries->layouts[index];
	struct tep_event *event = NULL;
	int size;
	char *format = tracefs_event_file_read(instance, tracepoint->system, tracepoint->name,
					       "format", &size);

	if (format)
		tep_parse_format(entries->tep, &event, format, size, tracepoint->system);
	if (!event || tracefs_event_file_write(instance, tracepoint->system, tracepoint->name,
					       "enable", "1") < 0)
		die("cannot trace %s: %m", tracepoint->name);
	free(format);
	layout->tracepoint = tracepoint;
	layout->pid = field_of(event, "common_pid");
	layout->text = field_of(event, tracepoint->text_field);
	for (int i = 0; i < MAX_FIELDS; i++)
		layout->numbers[i] = field_of(event, tracepoint->number_fields[i]);
}

struct entries *entries_enable(struct tracefs_instance *instance)
{
	struct entries *entries = zalloc(1, sizeof(*entries));
	int size;
	char *header = tracefs_instance_file_read(instance, "events/header_page", &size);

	entries->tep = allocated(tep_alloc());
	entries->layouts = zalloc(COUNT_OF(tracepoints), sizeof(*entries->layouts));
	entries->cpus = zalloc(get_nprocs_conf(), sizeof(*entries->cpus));
	tep_set_long_size(entries->tep, sizeof(long));
	if (!header || tep_parse_header_page(entries->tep, header, size, sizeof(long)))
		die("cannot read the layout of the trace buffer: %m");
	free(header);
	for (size_t i = 0; i < COUNT_OF(tracepoints); i++)
		enable(entries, instance, i);
	return entries;
}

static u64 number_in(const struct tep_record *record, struct tep_format_field *field)
{
	u64 number = 0;

	tep_read_number_field(field, record->data, &number);
	return number;
}

static const char *text_in(const struct tep_record *record, struct tep_format_field *field)
{
	/* A string of any length is elsewhere in the entry, and its field says where. */
	return (char *)record->data + (field->flags & TEP_FIELD_IS_DYNAMIC ?
				       number_in(record, field) & 0xffff : (u64)field->offset);
}

static int take_entry(struct tep_event *event, struct tep_record *record, int cpu, void *context)
{
	struct entries *entries = context;
	struct entry entry = { record->ts, cpu, .state = &entries->cpus[cpu] };
	const struct layout *layout = entries->layouts;

	while (layout->pid->event != event)
		layout++;
	entry.state->last_ns = entry.ns;
	entry.pid = number_in(record, layout->pid);
	entry.text = layout->text ? text_in(record, layout->text) : NULL;
	for (int i = 0; layout->numbers[i]; i++)
		entry.numbers[i] = number_in(record, layout->numbers[i]);
	if (strcmp(event->system, "halfsync") || !strcmp(entry.text, entries->pipeline))
		layout->tracepoint->take(entries, &entry);
	return 0;
}

struct history entries_read(struct entries *entries, struct tracefs_instance *instance,
			    const char *pipeline)
{
	entries->pipeline = pipeline;
	if (tracefs_iterate_raw_events(entries->tep, instance, NULL, 0, take_entry, entries))
		die("cannot read the trace: %m");
	return entries->history;
}

u64 entries_last_ns(const struct entries *entries, int cpu)
{
	return entries->cpus[cpu].last_ns;
}

void entries_free(struct entries *entries)
{
	tep_free(entries->tep);
	free(entries->layouts);
	free(entries->cpus);
	free(entries);
}
