/* SPDX-License-Identifier: GPL-2.0 */
/* Timing the running worker. The caller holds the shard's lock. */
#ifndef HSQ_WATCHDOG_H
#define HSQ_WATCHDOG_H

#include "shard.h"

void hsq_watchdog_init(struct hsq_shard *shard);
void hsq_watchdog_arm(struct hsq_shard *shard);
bool hsq_watchdog_look(struct hsq_shard *shard);
bool hsq_worker_keeps_up(struct hsq_shard *shard);
void hsq_note_caught_up(struct hsq_shard *shard);
void hsq_note_unusual_round(struct hsq_watchdog *watchdog, s64 excess_ns);

/*
 * Decides whether to look closely at the round that is about to begin. Without preempt
 * notifiers that is also how a sleeper is found, which a deep backlog needs all the more.
 */
static inline bool hsq_watchdog_choose(struct hsq_shard *shard)
{
	struct hsq_watchdog *watchdog = &shard->watchdog;

	watchdog->close = unlikely(watchdog->items < watchdog->close_until) &&
			  (!IS_ENABLED(CONFIG_PREEMPT_NOTIFIERS) ||
			   shard->backlog.waiting * hsq_typical_ns(watchdog) < HSQ_DEEP_BACKLOG_NS);
	return watchdog->close;
}

/* Learns from @count items that were on the CPU for @ran_ns in all. */
static inline void hsq_note_round(struct hsq_watchdog *watchdog, u32 count, s64 ran_ns)
{
	s64 typical_ns = hsq_typical_ns(watchdog), excess_ns = ran_ns - count * typical_ns;

	watchdog->items += count;
	if (unlikely(watchdog->items < HSQ_TYPICAL_ITEMS ||
		     excess_ns > HSQ_LONG_FACTOR * typical_ns))
		hsq_note_unusual_round(watchdog, excess_ns);
	else if (ran_ns > 0)
		watchdog->typical_sum_ns += excess_ns;
}

#endif /* HSQ_WATCHDOG_H */
