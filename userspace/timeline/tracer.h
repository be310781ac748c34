/* SPDX-License-Identifier: GPL-2.0 */
/* Traces a run in an ftrace instance of its own, so that the user's tracing is left alone. */
#ifndef TRACER_H
#define TRACER_H

#include "explain/threads.h"

/**
 * struct traced_run - a run and its trace
 * @result: of the run
 * @history: the pipeline's accepted events, in the order that they ended, and the intervals
 * @lost: trace entries that did not fit in the buffer
 * @complete_until_ns: when a buffer first filled up, or NEVER
 */
struct traced_run {
	struct result *result;
	struct history history;
	u64 lost;
	u64 complete_until_ns;
};

/* @buffer_bytes is for each CPU. With 0 it suits the load. Exits if the load is refused. */
struct traced_run run_traced(const struct load *load, u64 buffer_bytes);
void traced_run_free(struct traced_run *run);
/* NULL, or how a trace that lost nothing disagrees with the counters or the records. */
const char *traced_run_fault(const struct traced_run *run);

#endif /* TRACER_H */
