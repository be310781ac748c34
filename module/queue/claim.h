/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Running one item: claim it under the lock, call back without it, finish under it.
 * What only keys, deadlines, timing, children and callers need is in claim.c.
 */
#ifndef HSQ_CLAIM_H
#define HSQ_CLAIM_H

#include "queue_trace.h"
#include "shard.h"

void hsq_claim_unusual(struct hsq_claim *claim, struct halfsync_item *item);
void hsq_call_back_unusual(struct hsq_claim *claim, struct halfsync_item *item);
void hsq_finish_unusual(struct hsq_claim *claim);
void hsq_run_in_caller(struct hsq_claim *claim, struct halfsync_item *item);
struct hsq_claim *hsq_current_claim(struct halfsync_queue *queue);

/* Claims the next item of a shard that has one ready. */
static __always_inline struct halfsync_item *hsq_claim_next(struct hsq_shard *shard,
							    struct hsq_claim *claim)
{
	struct halfsync_item *item = hsq_backlog_take(&shard->backlog);

	claim->epoch = item->epoch;
	if (unlikely(item->role != HSQ_PLAIN))
		hsq_claim_unusual(claim, item);
	hsq_disown(item);
	return item;
}

static __always_inline void hsq_call_back(const struct halfsync_queue_config *config,
					  struct hsq_claim *claim, struct halfsync_item *item)
{
	if (trace_halfsync_item_start_enabled())
		trace_halfsync_item_start(config->name, claim->shard->index, item);
	if (unlikely(!hsq_is_waiting(claim->role)))
		hsq_call_back_unusual(claim, item);
	else
		config->ops.run(config->data, item);
	if (trace_halfsync_item_end_enabled())
		trace_halfsync_item_end(config->name, claim->shard->index, item);
}

/* Accounts for a claim whose callback has returned, and may have freed the item. */
static __always_inline void hsq_finish(struct hsq_shard *shard, struct hsq_claim *claim)
{
	lockdep_assert_held(&shard->lock);
	if (unlikely(claim->role != HSQ_PLAIN))
		return hsq_finish_unusual(claim);
	shard->stats.handled++;
	hsq_retire(shard, claim->epoch);
}

#endif /* HSQ_CLAIM_H */
