/* SPDX-License-Identifier: GPL-2.0 */
/* The text of ftrace, "trace-cmd report" and "perf script". */
#ifndef TRACE_H
#define TRACE_H

#include "input.h"

bool is_trace(const char *text);
/* Adds an event for each irq_handler_entry of @irq, a number or a name. There is at least one. */
void trace_read(struct input *input, const char *irq);

#endif /* TRACE_H */
