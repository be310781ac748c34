/* SPDX-License-Identifier: GPL-2.0 */
/* A chart in the Trace Event format, which Perfetto opens. */
#ifndef TRACE_EVENTS_H
#define TRACE_EVENTS_H

#include "chart.h"
#include "report/document.h"

void trace_events_begin(void);
/* Each run is a process, numbered from 1, and each of its rows a thread. */
void trace_events_add(const struct chart *chart, unsigned int run, const char *name);
/* Adds the members of @document, and frees it. */
void trace_events_end(json_object *document);

#endif /* TRACE_EVENTS_H */
