/* SPDX-License-Identifier: GPL-2.0 */
/* Results as text, for 80 columns. */
#ifndef REPORT_H
#define REPORT_H

#include "load/run.h"
#include "traffic.h"

extern const char *const span_meanings[HALFSYNC_SPANS];

void report_pipeline(FILE *to, const struct halfsync_config *config);
void report_counters(const struct halfsync_stats *stats);
void report_latency(const struct halfsync_histogram *spans, const struct list *percentiles);
void report_histogram(const struct halfsync_histogram *spans, u64 limit_ns);
void report_result(const struct result *result, const struct list *percentiles);
void report_diagnoses(const struct result *result);
/* Says on standard error why a result is not result_ok(). */
void report_faults(const struct result *result);

#endif /* REPORT_H */
