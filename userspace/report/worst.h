/* SPDX-License-Identifier: GPL-2.0 */
/* The worst events and their causes, as text and as JSON. */
#ifndef WORST_H
#define WORST_H

#include "document.h"

#define WORST_OPTION(type) \
	{ OPTION(type, worst, "worst", "N", \
		 "explain where the N slowest events spent their time"), \
	  .min = 1, .max = HALFSYNC_MAX_WORST }

/* These take the first @most events of @span in @history. put_worst() adds the array "worst". */
void report_worst(const struct result *result, const struct history *history,
		  enum halfsync_span span, u64 most);
void put_worst(json_object *to, const struct result *result, const struct history *history,
	       enum halfsync_span span, u64 most);

#endif /* WORST_H */
