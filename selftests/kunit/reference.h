/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The reference model of a shard, for random_test.c: one list of the admitted events,
 * oldest first, which is searched for every answer.
 */
#ifndef HALFSYNC_REFERENCE_H
#define HALFSYNC_REFERENCE_H

#include <linux/prandom.h>

#include <halfsync.h>

#define EVENTS		48
#define CHILDREN	3

enum state { FREE, IN_DEVICE, WAITING, RUNNING, SUSPENDED, RESUMING, DOOMED };

struct event;

struct child {
	struct halfsync_item item;
	struct event *parent;
	bool waiting;
};

struct event {
	struct halfsync_item item;
	struct list_head link;		/* in the model's device or admitted list */
	enum state state;
	int doom;			/* what the drop callback must say */
	u32 unfinished_children;
	struct child children[CHILDREN];
};

struct model {
	struct halfsync_queue_config config;
	struct halfsync_queue *queue;
	struct rnd_state random;
	const char *broken;		/* the first rule that the queue broke */
	bool attributes, masked;
	bool edge;			/* the device has an interrupt to deliver */
	bool fetched;			/* an event has been fetched since the last one */
	u32 disabled;
	u32 busy_workers, sample_turn;
	u64 now_ns;
	struct halfsync_queue_stats stats;
	struct list_head device, admitted;
	struct event events[EVENTS];
};

/* A negative @tenant is any. */
static inline u32 count(struct model *model, enum state state, int tenant)
{
	u32 found = 0;

	for (struct event *event = model->events; event < model->events + EVENTS; event++)
		found += event->state == state && (tenant < 0 || event->item.tenant == tenant);
	return found;
}

static inline u32 slots_used(struct model *model)
{
	return count(model, WAITING, -1) + count(model, SUSPENDED, -1) + count(model, RESUMING, -1);
}

static inline void admit(struct model *model, struct event *event)
{
	event->state = WAITING;
	list_move_tail(&event->link, &model->admitted);
	model->stats.admitted++;
}

static inline void end(struct event *event, enum state state, int doom)
{
	list_del_init(&event->link);
	event->state = state;
	event->doom = doom;
}

static inline void evict_oldest(struct model *model, u8 tenant)
{
	struct event *event;

	list_for_each_entry(event, &model->admitted, link) {
		if (event->state == WAITING && event->item.tenant == tenant) {
			end(event, DOOMED, -ENOBUFS);
			model->stats.evicted++;
			return;
		}
	}
}

/* Applies the policy, and returns what a submission must. */
static inline int offer(struct model *model, struct event *event)
{
	const struct halfsync_queue_config *config = &model->config;
	bool has_share = count(model, WAITING, event->item.tenant) <
			 config->depth / config->tenants;
	bool fits = has_share && slots_used(model) < config->depth;

	if (model->disabled)
		return -ESHUTDOWN;
	if (config->policy == HALFSYNC_DROP_OLDEST) {
		if (!has_share)
			evict_oldest(model, event->item.tenant);
		fits = true;
	} else if (config->policy == HALFSYNC_SAMPLE) {
		model->sample_turn = slots_used(model) < config->high_watermark ?
				     0 : model->sample_turn + 1;
		fits &= model->sample_turn % config->sample_every == 0;
	}
	if (fits) {
		admit(model, event);
		return 0;
	}
	if (halfsync_pushes_back(config->policy))
		return -EAGAIN;
	model->stats.rejected++;
	return -ENOBUFS;
}

/* Events of one key go in order, as do unkeyed ones of one tenant and priority. */
static inline bool must_follow(struct event *event, struct event *earlier)
{
	if (event->item.flags & earlier->item.flags & HALFSYNC_KEYED)
		return event->item.key == earlier->item.key;
	return earlier->state == WAITING && event->item.flags == earlier->item.flags &&
	       event->item.tenant == earlier->item.tenant;
}

static inline bool may_start(struct model *model, struct event *event)
{
	struct event *earlier;

	if (event->state != WAITING)
		return false;
	list_for_each_entry(earlier, &model->admitted, link) {
		if (earlier == event || must_follow(event, earlier))
			break;
	}
	return earlier == event;
}

static inline bool has_nested_work(struct model *model)
{
	struct event *event;

	list_for_each_entry(event, &model->admitted, link) {
		if (event->state != SUSPENDED)
			continue;
		for (int i = 0; i < CHILDREN; i++) {
			if (event->children[i].waiting || !event->unfinished_children)
				return true;
		}
	}
	return false;
}

static inline bool has_work(struct model *model)
{
	struct event *event;

	list_for_each_entry(event, &model->admitted, link) {
		if (may_start(model, event))
			return true;
	}
	return has_nested_work(model);
}

static inline bool is_stale(struct model *model, struct event *event)
{
	return event->item.deadline_ns && event->item.deadline_ns < model->now_ns;
}

/* A step first hands back every overdue event, even one that waits for its key. */
static inline void expire(struct model *model)
{
	struct event *event, *next;

	list_for_each_entry_safe(event, next, &model->admitted, link) {
		if (event->state == WAITING && is_stale(model, event))
			end(event, DOOMED, -ETIMEDOUT);
	}
}

#endif /* HALFSYNC_REFERENCE_H */
