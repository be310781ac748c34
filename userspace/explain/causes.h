/* SPDX-License-Identifier: GPL-2.0 */
/* Where one event's time went. */
#ifndef CAUSES_H
#define CAUSES_H

#include "threads.h"

enum cause {
	CAUSE_WRITER,
	CAUSE_MASKED,
	CAUSE_FULL_QUEUE,
	CAUSE_MODERATION,
	CAUSE_OTHER_EVENTS,
	CAUSE_NEW_WORKER,
	CAUSE_CPU,
	CAUSE_TOP_HALF,
	CAUSE_HAND_OFF,
	CAUSE_HANDLER,
	CAUSE_UNKNOWN,
	CAUSES
};

/* @ns of the delay has @cause. @culprit is the handler or the task's turn behind it, or NULL. */
struct share {
	u64 ns;
	enum cause cause;
	const struct halfsync_interval *culprit;
};

/*
 * The times add up to the event's latency in its span. Each culprit has one
 * share, the largest first.
 */
struct explanation {
	u64 ns[CAUSES];
	DECLARE_ARRAY(struct share, shares);
};

/* @history has been through threads_find(). The caller frees the shares. */
struct explanation explain(const struct halfsync_late_event *event, const struct result *result,
			   const struct history *history, struct threads *threads);
bool shares_key(const struct halfsync_interval *handler, const struct halfsync_record *record);

#endif /* CAUSES_H */
