/* SPDX-License-Identifier: GPL-2.0 */
/* The events of a pipeline that took longest. */
#ifndef HALFSYNC_DRIVER_WORST_H
#define HALFSYNC_DRIVER_WORST_H

#include <linux/spinlock.h>
#include <uapi/halfsync.h>

/**
 * struct worst - the worst events of each span that was asked for
 * @count: how many to keep for a span, or 0; constant
 * @spans: a bit for each of those; constant
 * @lock: guards writes to the rest, with interrupts off. Readers may do without.
 * @threshold_ns: the total latency that an event must exceed to be worth a look
 * @least: for each span, the least bad of its events, or an unused one; NULL if not asked for
 * @events: @count for each span in @spans, in no order. Unused ones are zero.
 */
struct worst {
	u32 count;
	u32 spans;
	raw_spinlock_t lock;
	u64 threshold_ns;
	struct halfsync_late_event *least[HALFSYNC_SPANS];
	struct halfsync_late_event *events;
};

static inline u32 worst_slots(const struct worst *worst)
{
	return worst->count * hweight32(worst->spans);
}

int worst_init(struct worst *worst);
void worst_destroy(struct worst *worst);
void worst_consider(struct worst *worst, const struct halfsync_late_event *event);
u64 worst_between(const struct worst *worst, u64 from_ns, u64 to_ns);

#endif /* HALFSYNC_DRIVER_WORST_H */
