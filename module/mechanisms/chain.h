/* SPDX-License-Identifier: GPL-2.0 */
/* The halfsync mechanism: a driver for the simulated device, on the exported API. */
#ifndef HALFSYNC_CHAIN_H
#define HALFSYNC_CHAIN_H

#include "mechanism.h"

/* What goes through the queues: an event, in its descriptor's cb, or a child. */
struct job {
	struct halfsync_item item;
	struct family *family;		/* NULL for an event */
};

static_assert(sizeof(struct job) <= sizeof_field(struct sim_event, cb));
static_assert(offsetof(struct job, item.node) == 0, "a device's list is a list of items");

/* One queue of the chain. It is the data of that queue's callbacks. */
struct stage {
	void (*run)(struct sim_event *event);
	struct halfsync_queue *queue;
	struct chain *chain;
	struct mech *mech;
	bool works;
};

/* Constant once it is set up. */
struct chain {
	struct stage stages[HALFSYNC_MAX_STAGES];
	struct stage *last;
	bool describe_all;		/* even an event without attributes needs its job set up */
	struct halfsync_queue *child_pool;
	struct shard_families *families;		/* one per line */
};

static inline struct job *job_of_event(struct sim_event *event)
{
	return (struct job *)event->cb;
}

static inline struct job *job_of_item(struct halfsync_item *item)
{
	return container_of(item, struct job, item);
}

static inline struct sim_event *event_of_item(struct halfsync_item *item)
{
	return container_of(&item->node, struct sim_event, link);
}

/* top_half.c */
irqreturn_t top_half(int irq, void *data);
void top_half_fetch(void *data, u32 shard, struct halfsync_batch *items, u32 budget);
void top_half_mask(void *data, u32 shard, bool masked);

/* halfsync.c */
void chain_describe_all(const struct mech *mech, struct sim_batch *events,
			struct halfsync_batch *items);

/* children.c */
u64 children_shard_bytes(const struct halfsync_config *config, u32 descriptors);
int children_setup(struct mech *mech);
void children_teardown(struct mech *mech);
void children_spawn(struct stage *stage, struct sim_event *event);
void children_run(void *data, struct halfsync_item *item);
void children_resume(void *data, struct halfsync_item *item);
void children_add_stats(struct mech_shard *shard, struct halfsync_counters *counters);

#endif /* HALFSYNC_CHAIN_H */
