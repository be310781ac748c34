// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "cli/quoting.h"
#include "document.h"
#include "system/machine.h"

static json_object *put(json_object *to, const char *name, json_object *value)
{
	if (name ? json_object_object_add(to, name, value) : json_object_array_add(to, value))
		die("out of memory");
	return value;
}

json_object *put_object(json_object *to, const char *name)
{
	return put(to, name, json_object_new_object());
}

json_object *put_array(json_object *to, const char *name)
{
	return put(to, name, json_object_new_array());
}

void put_u64(json_object *to, const char *name, u64 value)
{
	put(to, name, json_object_new_uint64(value));
}

void put_bool(json_object *to, const char *name, bool value)
{
	put(to, name, json_object_new_boolean(value));
}

void put_string(json_object *to, const char *name, const char *value)
{
	put(to, name, json_object_new_string(value));
}

void put_name(json_object *to, const char *member, const char *name)
{
	char *text = as_text(name);

	put_string(to, member, text);
	free(text);
}

void put_real(json_object *to, const char *name, double value)
{
	char digits[32];

	snprintf(digits, sizeof(digits), fabs(value) < 1e5 ? "%.6g" : "%.0f", value);
	put(to, name, isfinite(value) ? json_object_new_double_s(value, digits) : NULL);
}

json_object *document_new(void)
{
	json_object *document = json_object_new_object();

	put_u64(document, "version", DOCUMENT_VERSION);
	put_string(document, "command", command_name);
	put_string(document, "kernel", machine_kernel());
	put_u64(document, "cpus", machine_cpus());
	put_string(document, "clock", clock_names[machine_clock()]);
	put_bool(document, "emulated", machine_clock() != CLOCK_WALL);
	return document;
}

const char *document_text(json_object *document)
{
	return json_object_to_json_string_ext(document,
					      JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
					      JSON_C_TO_STRING_NOSLASHESCAPE);
}

void document_print(json_object *document)
{
	puts(document_text(document));
	json_object_put(document);
}

void put_fields(json_object *to, const void *structure, const struct abi_field *field)
{
	for (; field->name; field++) {
		u64 value = *abi_at(structure, field);

		if (!given(value))
			put(to, field->name, NULL);
		else if (field->words)
			put_string(to, field->name, field->words[value]);
		else
			put_u64(to, field->name, value);
	}
}

void put_counters(json_object *to, const struct halfsync_stats *stats)
{
	json_object *list;

	put_fields(put_object(to, "counters"), &stats->counters, counter_fields);
	if (stats->config.stages > 1) {
		list = put_array(to, "stages");
		for (u64 i = 0; i < stats->config.stages; i++)
			put_fields(put_object(list, NULL), &stats->stages[i], stage_fields);
	}
	if (stats->config.tenants > 1) {
		list = put_array(to, "tenants");
		for (u64 i = 0; i < stats->config.tenants; i++) {
			json_object *tenant = put_object(list, NULL);

			put_u64(tenant, "offered", stats->tenants[i].offered);
			put_u64(tenant, "completed", stats->tenants[i].completed);
		}
	}
}

void put_latency(json_object *to, const struct halfsync_histogram *spans,
		 const struct list *percentiles)
{
	json_object *latency = put_object(to, "latency_ns");

	for (int i = 0; i < HALFSYNC_SPANS; i++) {
		json_object *span = put_object(latency, span_names[i]), *chosen;
		const struct halfsync_histogram *h = &spans[i];

		put_u64(span, "count", h->count);
		put_u64(span, "mean", quotient(h->sum_ns, h->count));
		for (const struct abi_quantile *q = abi_quantiles; q->name; q++)
			put_u64(span, q->name, latency_at(h, q->ppm));
		if (!percentiles || !percentiles->count)
			continue;
		chosen = put_object(span, "percentiles");
		for (unsigned int j = 0; j < percentiles->count; j++)
			put_u64(chosen, show_exact(UNIT_PERCENT, percentiles->at[j]).s,
				latency_at(h, percentiles->at[j]));
	}
}

static int write_flat(json_object *array, struct printbuf *out, int level, int flags)
{
	(void)level;
	(void)flags;
	for (size_t i = 0; i < json_object_array_length(array); i++)
		sprintbuf(out, "%s%s", i ? ", " : "[",
			  json_object_get_string(json_object_array_get_idx(array, i)));
	return sprintbuf(out, "]");
}

json_object *put_row(json_object *to, const char *name)
{
	json_object *row = put_array(to, name);

	json_object_set_serializer(row, write_flat, NULL, NULL);
	return row;
}

void put_histograms(json_object *to, const struct halfsync_histogram *spans)
{
	json_object *histograms = put_object(to, "histograms");

	put_real(histograms, "relative_error", 0.5 / (1 << HALFSYNC_BIN_BITS));
	for (int i = 0; i < HALFSYNC_SPANS; i++) {
		json_object *bins = put_array(histograms, span_names[i]);

		for (unsigned int bin = 0; bin < HALFSYNC_BINS; bin++) {
			json_object *entry;

			if (!spans[i].bins[bin])
				continue;
			entry = put_row(bins, NULL);
			put_u64(entry, NULL, histogram_bin_start(bin));
			put_u64(entry, NULL, histogram_bin_end(&spans[i], bin));
			put_u64(entry, NULL, spans[i].bins[bin]);
		}
	}
}

void put_record(json_object *to, const struct halfsync_record *record)
{
	put_u64(to, "shard", record->shard);
	put_u64(to, "seq", record->seq);
	put_string(to, "status", record_status(record));
	if (record->flags & HALFSYNC_KEYED)
		put_u64(to, "key", record->key);
	put_u64(to, "tag", record->tag);
	put_u64(to, "tenant", record->tenant);
	put_u64(to, "flags", record->flags);
	put_u64(to, "length", record->length);
	put_u64(to, "crc", record->crc);
	put_u64(to, "irq_cpu", record->irq_cpu);
	put_u64(to, "cpu", record->cpu);
	put_u64(to, "pid", record->pid);
	put_u64(to, "due_ns", record->due_ns);
	put_u64(to, "irq_ns", record->irq_ns);
	put_u64(to, "start_ns", record->start_ns);
	put_u64(to, "done_ns", record->done_ns);
	put_u64(to, "missed", record->missed);
}
