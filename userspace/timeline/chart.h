/* SPDX-License-Identifier: GPL-2.0 */
/* A traced run as rows of slices, which is what text, JSON and plots all show. */
#ifndef CHART_H
#define CHART_H

#include "tracer.h"

/* Where slices of a row overlap, a later kind is drawn over an earlier one. */
enum slice_kind {
	SLICE_MASKED,
	SLICE_QUEUE,
	SLICE_OTHER,
	SLICE_WAITING,
	SLICE_HAND_OFF,
	SLICE_HANDLER,
	SLICE_ASLEEP,
	SLICE_PREEMPTED,
	SLICE_TOP_HALF,
	SLICE_ARRIVAL,
	SLICE_DROP,
	SLICE_KINDS
};

/* @name is its category in JSON. A @symbol of 0 stands for a digit of the slice's number. */
struct slice_style {
	const char *name;
	const char *meaning;
	char symbol;
	const char *colour;
};

extern const struct slice_style slice_styles[SLICE_KINDS];

/* Times count from the start of the run. @number is an event's seq, or a queue's length. */
struct slice {
	u64 from_ns;
	u64 to_ns;
	u64 number;
	u32 shard;
	enum slice_kind kind;
};

/* Rows are shown by rising @rank. */
struct row {
	char name[96];
	u64 rank;
	DECLARE_ARRAY(struct slice, slices);
};

/* A part of a run, from its start. */
struct window {
	u64 from_ns;
	u64 to_ns;
};

struct chart {
	DECLARE_ARRAY(struct row, rows);
};

/* From the run's first arrival to the end of its last event, or of its trace. */
struct window chart_extent(const struct traced_run *run);
/* No slice reaches outside @window. */
struct chart chart_of(struct traced_run *run, struct window window);
void chart_free(struct chart *chart);

#endif /* CHART_H */
