/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HSQ_WATCHDOG_TYPES_H
#define HSQ_WATCHDOG_TYPES_H

#include <linux/hrtimer.h>

/* The typical item's time is a mean over about this many items. */
#define HSQ_TYPICAL_ITEMS	128
/* An item is long if it runs this many times as long as that. */
#define HSQ_LONG_FACTOR		32
/* Items behind this much work gain little from having one long item set aside promptly. */
#define HSQ_DEEP_BACKLOG_NS	(100 * NSEC_PER_USEC)
/* After this long without rest, workers leave real time: PREEMPT_RT's timers need the CPU. */
#define HSQ_HOG_NS		(500 * NSEC_PER_MSEC)

/**
 * struct hsq_watchdog - what is known of a shard's pace; under its lock. Times are local_clock().
 * @armed: @timer is pending
 * @close: the present round is one item, and has the short quantum
 * @distant: for later than @stall_ns, since the line was not being polled
 * @stall_ns: the line is not left masked behind one item for longer; constant
 * @round_ns: about how long a round of items may take; constant
 * @progress_ns: When a worker last began or resumed a round, or 0 if one has been woken
 *	since. A worker also writes it without the lock.
 * @typical_sum_ns: the time that an item typically runs, times %HSQ_TYPICAL_ITEMS
 * @items: how many have been timed
 * @close_until: a long item has been seen, so look closely until @items reaches this
 * @sleepy_until: a worker has come back from a sleep; likewise
 * @looked_ns: when the watchdog last found the shard busy, or 0 if it has found it at rest
 * @busy_since_ns: since when every look has
 * @expired: the shard's count at the last look
 * @timer: takes the next look
 */
struct hsq_watchdog {
	bool armed;
	bool close;
	bool distant;
	u32 stall_ns;
	u32 round_ns;
	u64 progress_ns;
	u64 typical_sum_ns;
	u64 items;
	u64 close_until;
	u64 sleepy_until;
	u64 looked_ns;
	u64 busy_since_ns;
	u64 expired;
	struct hrtimer timer;
};

static inline u64 hsq_typical_ns(const struct hsq_watchdog *watchdog)
{
	return watchdog->typical_sum_ns / HSQ_TYPICAL_ITEMS;
}

#endif /* HSQ_WATCHDOG_TYPES_H */
