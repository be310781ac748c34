// SPDX-License-Identifier: GPL-2.0
/* What a full shard does, submissions that do not wait, and cancellation. */
#include "admit.h"

bool hsq_has_room(const struct hsq_shard *shard, u32 tenant)
{
	const struct halfsync_queue *queue = shard->queue;

	return hsq_used(shard) < queue->config.depth &&
	       shard->backlog.by_tenant[tenant] < queue->tenant_share;
}

static void evict_oldest(struct hsq_shard *shard, u32 tenant)
{
	const struct halfsync_queue_config *config = &shard->queue->config;
	struct halfsync_item *oldest;

	oldest = list_first_entry(&shard->backlog.by_age[tenant], struct halfsync_item, age);
	hsq_take_back(shard, oldest);
	shard->stats.evicted++;
	config->ops.drop(config->data, oldest, -ENOBUFS);
}

/* Applies the policy to a new item of @tenant. Returns 0 once there is room for it. */
int hsq_make_room(struct hsq_shard *shard, u32 tenant)
{
	const struct halfsync_queue *queue = shard->queue;

	switch (queue->config.policy) {
	case HALFSYNC_BACKPRESSURE:
	case HALFSYNC_CALLER_RUNS:
		return hsq_has_room(shard, tenant) ? 0 : -EAGAIN;
	case HALFSYNC_DROP_OLDEST:
		if (shard->backlog.by_tenant[tenant] >= queue->tenant_share)
			evict_oldest(shard, tenant);
		return 0;
	case HALFSYNC_SAMPLE:
		if (hsq_used(shard) < queue->config.high_watermark)
			shard->sample_turn = 0;
		else if (++shard->sample_turn % queue->config.sample_every)
			break;
		fallthrough;
	case HALFSYNC_REJECT:
		if (hsq_has_room(shard, tenant))
			return 0;
	}
	shard->stats.rejected++;
	return -ENOBUFS;
}

/* A key has one shard for good. Anything else stays near its submitter. NULL if invalid. */
struct hsq_shard *hsq_shard_for(struct halfsync_queue *queue, const struct halfsync_item *item)
{
	const struct halfsync_queue_config *config = &queue->config;

	if (item->flags & ~(HALFSYNC_KEYED | HALFSYNC_URGENT) || item->tenant >= config->tenants ||
	    (item->deadline_ns && !config->ops.drop))
		return NULL;
	if (item->flags & HALFSYNC_KEYED)
		return &queue->shards[halfsync_shard_of_key(item->key, config->shards)];
	return &queue->shards[READ_ONCE(queue->shard_of_cpu[raw_smp_processor_id()])];
}

int hsq_submit(struct hsq_shard *shard, struct halfsync_item *item)
{
	unsigned long flags = hsq_lock(shard);
	int err = -EALREADY;

	if (!READ_ONCE(item->shard))
		err = shard->source.closed ? -ESHUTDOWN : hsq_make_room(shard, item->tenant);
	/* Own it last: a submitter on another shard takes that to mean that it will run. */
	if (!err && !hsq_own(shard, item))
		err = -EALREADY;
	if (!err) {
		hsq_admit(shard, item);
		hsq_note_admitted(shard, 1);
	}
	hsq_unlock(shard, flags);
	return err;
}

int halfsync_submit(struct halfsync_queue *queue, struct halfsync_item *item)
{
	struct hsq_shard *shard = hsq_shard_for(queue, item);

	return shard ? hsq_submit(shard, item) : -EINVAL;
}

bool halfsync_cancel(struct halfsync_queue *queue, struct halfsync_item *item)
{
	struct hsq_shard *shard = READ_ONCE(item->shard);
	unsigned long flags;
	bool waiting;

	if (shard < queue->shards || shard >= queue->shards + queue->config.shards)
		return false;
	flags = hsq_lock(shard);
	/* If it has moved on meanwhile, there was a moment at which it was not waiting. */
	waiting = READ_ONCE(item->shard) == shard && hsq_is_waiting(READ_ONCE(item->role));
	if (waiting) {
		hsq_take_back(shard, item);
		shard->stats.cancelled++;
	}
	hsq_unlock(shard, flags);
	return waiting;
}
