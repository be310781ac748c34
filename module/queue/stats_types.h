/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HSQ_STATS_TYPES_H
#define HSQ_STATS_TYPES_H

#include <halfsync.h>

/*
 * One item in this many is timed. A prime, so that no place in a burst is favoured, and
 * more than one fetch can bring.
 */
#define HSQ_TIME_EVERY	67
/* Eight to each doubling, for up to 18 minutes. */
#define HSQ_WAIT_BINS	(38 * 8)

/**
 * struct hsq_waits - how long items have waited to start; under the shard's lock
 * @until_timed: the next item to be timed is this many admissions away
 * @count: items timed
 * @sum_ns: their waits
 * @max_ns: the longest
 * @bins: a histogram; also read without the lock
 */
struct hsq_waits {
	u32 until_timed;
	u64 count;
	u64 sum_ns;
	u64 max_ns;
	u64 bins[HSQ_WAIT_BINS];
};

#endif /* HSQ_STATS_TYPES_H */
