// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "common/abi_tables.h"
#include "worst.h"

/* For a @worst whose count and spans are set. Sleeps, and returns 0 or -ENOMEM. */
int worst_init(struct worst *worst)
{
	struct halfsync_late_event *list;

	raw_spin_lock_init(&worst->lock);
	worst->events = kvcalloc(worst_slots(worst), sizeof(*worst->events), GFP_KERNEL);
	if (!worst->events)
		return -ENOMEM;
	list = worst->events;
	for (u32 span = 0; span < HALFSYNC_SPANS; span++) {
		if (worst->spans & BIT(span)) {
			worst->least[span] = list;
			list += worst->count;
		}
	}
	return 0;
}

void worst_destroy(struct worst *worst)
{
	kvfree(worst->events);
}

static struct halfsync_late_event *least_bad(struct halfsync_late_event *list, u32 count)
{
	struct halfsync_late_event *least = list;

	for (u32 i = 1; i < count; i++) {
		if (list[i].latency_ns < least->latency_ns)
			least = &list[i];
	}
	return least;
}

/* Puts @event in the place of the least bad one, for each span in which it is worse. */
void worst_consider(struct worst *worst, const struct halfsync_late_event *event)
{
	struct halfsync_late_event *list = worst->events;
	u64 threshold_ns = U64_MAX;
	unsigned long flags;

	raw_spin_lock_irqsave(&worst->lock, flags);
	for (u32 span = 0; span < HALFSYNC_SPANS; span++) {
		struct halfsync_late_event *least = worst->least[span];
		u64 ns = record_span_ns(&event->record, span);

		if (!least)
			continue;
		if (ns > least->latency_ns) {
			*least = *event;
			least->span = span;
			least->latency_ns = ns;
			worst->least[span] = least_bad(list, worst->count);
		}
		/* No span is longer than the total. */
		threshold_ns = min(threshold_ns, worst->least[span]->latency_ns);
		list += worst->count;
	}
	WRITE_ONCE(worst->threshold_ns, threshold_ns);
	raw_spin_unlock_irqrestore(&worst->lock, flags);
}

/*
 * The highest latency of the kept events that were in flight between two times, or 0. It
 * takes no lock. Misreading an event as it is replaced can only misjudge one page of history.
 */
u64 __no_kcsan worst_between(const struct worst *worst, u64 from_ns, u64 to_ns)
{
	const struct halfsync_late_event *event = worst->events, *end = event + worst_slots(worst);
	u64 highest_ns = 0;

	for (; event < end; event++) {
		if (event->record.done_ns >= from_ns && event->record.due_ns <= to_ns)
			highest_ns = max(highest_ns, event->latency_ns);
	}
	return highest_ns;
}
