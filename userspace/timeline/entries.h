/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints that a timeline needs, and how their entries become a history. */
#ifndef ENTRIES_H
#define ENTRIES_H

#include <tracefs/tracefs.h>

#include "explain/threads.h"

struct entries *entries_enable(struct tracefs_instance *instance);
/* Empties the instance's buffers. Of halfsync's entries it takes those of @pipeline. */
struct history entries_read(struct entries *entries, struct tracefs_instance *instance,
			    const char *pipeline);
/* The time of the last entry that was read from @cpu. */
u64 entries_last_ns(const struct entries *entries, int cpu);
void entries_free(struct entries *entries);

#endif /* ENTRIES_H */
