/* SPDX-License-Identifier: GPL-2.0 */
/* Describes a settled load, in words and as JSON. */
#ifndef TRAFFIC_H
#define TRAFFIC_H

#include <json-c/json.h>

#include "load/load.h"

/* In one line, which the caller frees. */
char *describe_traffic(const struct load *load);
void report_traffic(const struct load *load);
void put_config(json_object *to, const struct load *load);

#endif /* TRAFFIC_H */
