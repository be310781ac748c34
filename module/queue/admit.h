/* SPDX-License-Identifier: GPL-2.0 */
/* How an item enters a shard, or leaves it unrun. The caller holds the shard's lock. */
#ifndef HSQ_ADMIT_H
#define HSQ_ADMIT_H

#include "deadlines.h"
#include "queue_trace.h"
#include "shard.h"

bool hsq_has_room(const struct hsq_shard *shard, u32 tenant);
int hsq_make_room(struct hsq_shard *shard, u32 tenant);

/* These two take the lock themselves, or need none. */
struct hsq_shard *hsq_shard_for(struct halfsync_queue *queue, const struct halfsync_item *item);
int hsq_submit(struct hsq_shard *shard, struct halfsync_item *item);

/* Makes an item this shard's, unless it waits somewhere. Pairs with hsq_disown(). */
static inline bool hsq_own(struct hsq_shard *shard, struct halfsync_item *item)
{
	return !cmpxchg(&item->shard, NULL, shard);
}

/* Takes in an item for which there is room. hsq_note_admitted() must follow. */
static __always_inline void hsq_admit(struct hsq_shard *shard, struct halfsync_item *item)
{
	enum hsq_role role = HSQ_PLAIN;

	item->held = NULL;
	item->admitted_ns = 0;
	if (unlikely(!--shard->waits.until_timed)) {
		shard->waits.until_timed = HSQ_TIME_EVERY;
		item->admitted_ns = local_clock();
		role = HSQ_WAITING;
	}
	if (item->deadline_ns) {
		hsq_deadline_add(shard, item);
		role = HSQ_WAITING;
	}
	if (item->flags & HALFSYNC_KEYED) {
		shard->stats.keyed++;
		role = HSQ_WAITING;
	}
	if (item->flags & HALFSYNC_URGENT)
		shard->stats.urgent++;
	hsq_backlog_add(&shard->backlog, item);
	item->role = role;
	item->epoch = shard->epoch;
	WRITE_ONCE(item->shard, shard);
}

/* Counts the items that have just been admitted. */
static __always_inline void hsq_note_admitted(struct hsq_shard *shard, u32 count)
{
	shard->unfinished += count;
	shard->stats.admitted += count;
	shard->stats.queued_max = max(shard->stats.queued_max, shard->backlog.waiting);
	trace_halfsync_enqueue(shard->queue->name, shard->index, shard->backlog.waiting);
}

#endif /* HSQ_ADMIT_H */
