/* SPDX-License-Identifier: GPL-2.0 */
/* Results as JSON. docs/tool.md describes the format. */
#ifndef DOCUMENT_H
#define DOCUMENT_H

#include <json-c/json.h>

#include "load/run.h"

/* Rises when a field changes its meaning or goes away. */
#define DOCUMENT_VERSION	1

/* A new document, labelled with the version, the subcommand and the machine. */
json_object *document_new(void);
const char *document_text(json_object *document);
/* Prints it and frees it. */
void document_print(json_object *document);

/* These add to an object or, with a null @name, to an array. */
json_object *put_object(json_object *to, const char *name);
json_object *put_array(json_object *to, const char *name);
void put_u64(json_object *to, const char *name, u64 value);
void put_bool(json_object *to, const char *name, bool value);
void put_string(json_object *to, const char *name, const char *value);
/* For a name that may hold any bytes. */
void put_name(json_object *to, const char *member, const char *name);
/* NAN is null. */
void put_real(json_object *to, const char *name, double value);

/* Keeps a short array of numbers on one line. */
json_object *put_row(json_object *to, const char *name);

void put_fields(json_object *to, const void *structure, const struct abi_field *fields);
/* Adds "counters", and "stages" and "tenants" if there are several. */
void put_counters(json_object *to, const struct halfsync_stats *stats);
void put_latency(json_object *to, const struct halfsync_histogram *spans,
		 const struct list *percentiles);
void put_histograms(json_object *to, const struct halfsync_histogram *spans);
void put_record(json_object *to, const struct halfsync_record *record);

#endif /* DOCUMENT_H */
