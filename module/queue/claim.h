/* SPDX-License-Identifier: GPL-2.0 */
/* Running one item: claim it under the lock, call back without it, finish under it. */
#ifndef HSQ_CLAIM_H
#define HSQ_CLAIM_H

#include "shard.h"

bool hsq_is_expired(const struct halfsync_queue_config *config, const struct halfsync_item *item);
void hsq_finish_unusual(struct hsq_claim *claim);
void hsq_run_as_guest(struct hsq_claim *claim, struct halfsync_item *item);
struct hsq_claim *hsq_current_claim(struct halfsync_queue *queue);

/* Notes what hsq_finish() will need, when the callback may have freed @item. */
static __always_inline void hsq_adopt(struct hsq_claim *claim, struct halfsync_item *item)
{
	claim->role = item->role;
	claim->epoch = item->epoch;
	claim->held = item->held;
	if (unlikely(item->role == HSQ_CHILD))
		claim->parent = item->parent;
}

/* Claims the next item of a shard that has one ready. */
static __always_inline struct halfsync_item *hsq_claim_next(struct hsq_shard *shard,
							    struct hsq_claim *claim)
{
	struct halfsync_item *item = hsq_backlog_take(&shard->backlog);

	hsq_adopt(claim, item);
	if (unlikely(item->deadline_ns) && hsq_is_expired(&shard->queue->config, item))
		claim->role = HSQ_EXPIRED;
	return item;
}

static __always_inline void hsq_call_back(const struct halfsync_queue_config *config,
					  struct hsq_claim *claim, struct halfsync_item *item)
{
	if (likely(claim->role == HSQ_WAITING) || claim->role == HSQ_CALLER)
		config->ops.run(config->data, item);
	else if (claim->role == HSQ_CHILD)
		config->ops.child(config->data, item);
	else if (claim->role == HSQ_PARENT)
		config->ops.resume(config->data, item);
	else
		config->ops.drop(config->data, item, -ETIMEDOUT);
}

/* Gives up the slot and the key of an item that has been handed back. */
static __always_inline void hsq_release(struct hsq_shard *shard, struct hsq_claim *claim)
{
	if (unlikely(claim->held))
		hsq_backlog_release_key(&shard->backlog, claim->held);
	hsq_retire(shard, claim->epoch);
}

/* Accounts for a claim whose callback has returned. */
static __always_inline void hsq_finish(struct hsq_shard *shard, struct hsq_claim *claim)
{
	lockdep_assert_held(&shard->lock);
	if (unlikely(claim->role != HSQ_WAITING || claim->children.count))
		return hsq_finish_unusual(claim);
	shard->stats.handled++;
	hsq_release(shard, claim);
}

#endif /* HSQ_CLAIM_H */
