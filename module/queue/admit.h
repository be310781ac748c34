/* SPDX-License-Identifier: GPL-2.0 */
/* How an item enters a shard. The caller holds the shard's lock. */
#ifndef HSQ_ADMIT_H
#define HSQ_ADMIT_H

#include "queue_trace.h"
#include "shard.h"

bool hsq_has_room(const struct hsq_shard *shard, u32 tenant);
int hsq_make_room(struct hsq_shard *shard, u32 tenant);
struct hsq_shard *hsq_shard_for(struct halfsync_queue *queue, const struct halfsync_item *item);
int hsq_submit(struct hsq_shard *shard, struct halfsync_item *item);

/* Takes in an item for which there is room. hsq_note_admitted() must follow. */
static __always_inline void hsq_admit(struct hsq_shard *shard, struct halfsync_item *item)
{
	if (unlikely(item->flags)) {
		shard->stats.keyed += !!(item->flags & HALFSYNC_KEYED);
		shard->stats.urgent += !!(item->flags & HALFSYNC_URGENT);
	}
	hsq_backlog_add(&shard->backlog, item);
	item->epoch = shard->epoch;
}

static __always_inline void hsq_note_admitted(struct hsq_shard *shard, u32 count)
{
	shard->unfinished += count;
	shard->stats.admitted += count;
	shard->stats.queued_max = max(shard->stats.queued_max, shard->backlog.waiting);
	trace_halfsync_enqueue(shard->queue->name, shard->index, shard->backlog.waiting);
}

#endif /* HSQ_ADMIT_H */
