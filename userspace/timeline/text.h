/* SPDX-License-Identifier: GPL-2.0 */
/* A chart in characters. */
#ifndef TIMELINE_TEXT_H
#define TIMELINE_TEXT_H

#include "chart.h"

/* As wide as the terminal, or 79 columns. Notes in @shown which kinds of slice it drew. */
void print_chart(const struct chart *chart, struct window window, bool shown[SLICE_KINDS]);
void print_legend(const bool shown[SLICE_KINDS]);
/* The times of the first events that arrive in @window. */
void print_events(const struct traced_run *run, struct window window);

#endif /* TIMELINE_TEXT_H */
