/* SPDX-License-Identifier: GPL-2.0 */
/* Completion records for userspace. */
#ifndef HALFSYNC_DRIVER_RECORDS_H
#define HALFSYNC_DRIVER_RECORDS_H

#include <linux/mutex.h>
#include <linux/spinlock.h>

#include "common/waker.h"
#include "rings.h"

struct iov_iter;
struct sim_event;

/**
 * struct records - the producer's side of the completion ring
 * @lossless: never overwrite an unread record; constant
 * @changed: what readers wait on; constant
 * @rings: the memory
 * @ring_mutex: held while readers come and go, and the ring with them
 * @lock: guards the rest, with interrupts off
 * @readers: there are no records without one; also read locklessly
 * @asked: somebody has looked for records since the last wake-up. Every waiter
 *	looks again once woken, so one wake-up serves a whole batch.
 * @tail: the true tail, which does not wrap
 * @held: ended events whose records did not fit, oldest first
 */
struct records {
	bool lossless;
	struct waker *changed;
	struct rings rings;
	struct mutex ring_mutex;
	raw_spinlock_t lock;
	u32 readers;
	bool asked;
	u64 tail;
	struct list_head held;
};

/* One file's place in the records, under its mutex. */
struct reader {
	struct mutex mutex;
	u64 next;
	u64 missed;
};

void records_init(struct records *records, bool lossless, struct waker *changed);
int records_attach(struct records *records, struct reader *reader);
void records_detach(struct records *records);
void records_fill(struct halfsync_record *record, const struct sim_event *event);
void records_put(struct records *records, struct sim_event *event);
bool records_available(struct records *records, struct reader *reader);
void records_refill(struct records *records);
ssize_t records_copy(struct records *records, struct reader *reader, struct iov_iter *to);

#endif /* HALFSYNC_DRIVER_RECORDS_H */
