/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HSQ_SOURCE_TYPES_H
#define HSQ_SOURCE_TYPES_H

#include <linux/hrtimer.h>

#include "moderation.h"

/**
 * struct hsq_source - a shard's device and its line, under the shard's lock
 * @polling: masked, because a running worker fetches. hsq_sched_out() also reads it.
 * @throttled: masked from the high watermark down to the low one
 * @holding: masked until @hold_timer fetches, so that events share a wake-up
 * @closed: masked, and no item is admitted: the queue is disabled or drained
 * @masked: what the driver was last told
 * @unread: The last fetch used its whole budget. An edge-triggered device will not
 *	interrupt for the rest, so a worker must fetch. hsq_sched_out() also reads it.
 * @fetched: some item has been fetched since the last interrupt
 * @crowded: events have arrived behind a running worker since one was last woken
 * @linger_credit: positive while polling an empty device for a moment pays
 * @throttle_at: the high watermark, or never if the policy drops instead; constant
 * @moderation: whether a hold pays
 * @hold_timer: ends a hold
 */
struct hsq_source {
	bool polling;
	bool throttled;
	bool holding;
	bool closed;
	bool masked;
	bool unread;
	bool fetched;
	bool crowded;
	int linger_credit;
	u32 throttle_at;
	struct hsq_moderation moderation;
	struct hrtimer hold_timer;
};

#endif /* HSQ_SOURCE_TYPES_H */
