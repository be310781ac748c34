/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The halfsync mechanism: a driver for the simulated device, on the exported API. It is a
 * chain of queues, one for each stage. By default that is a single queue.
 */
#ifndef HALFSYNC_CHAIN_H
#define HALFSYNC_CHAIN_H

#include "mechanism.h"

/* The item of an event, at its sim_priv(), or of a child. */
struct chain_item {
	struct halfsync_item item;
	struct family *family;		/* NULL for an event */
};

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
	bool plain;			/* generated events need nothing set in their items */
	struct cpumask worker_cpus;
	struct halfsync_queue *child_pool;
	struct shard_families *families;		/* one per line */
};

struct chain_shard {
	struct mech_shard shard;
	raw_spinlock_t listeners_lock;	/* with interrupts off; nests inside the queue's */
	struct list_head listeners;	/* see writers.c */
};

static inline struct chain_shard *chain_shard_of(struct mech_shard *shard)
{
	return container_of(shard, struct chain_shard, shard);
}

static inline struct chain_item *chain_item_of_event(struct sim_event *event)
{
	return sim_priv(event);
}

static inline struct chain_item *chain_item_of(struct halfsync_item *item)
{
	return container_of(item, struct chain_item, item);
}

static inline struct sim_event *event_of_item(struct halfsync_item *item)
{
	return sim_event_of(chain_item_of(item));
}

/* Tells the queue what it needs to know about an event. */
static inline struct halfsync_item *chain_fill_item(const struct mech *mech,
						    struct sim_event *event)
{
	struct chain_item *own = chain_item_of_event(event);
	u64 deadline_ns = mech->config->deadline_ns;

	own->item.key = event->key;
	own->item.deadline_ns = deadline_ns ? event->due_ns + deadline_ns : 0;
	own->item.flags = event->flags & (HALFSYNC_KEYED | HALFSYNC_URGENT);
	own->item.tenant = event->tenant;
	return &own->item;
}

/* top_half.c */
irqreturn_t chain_top_half(int irq, void *data);
void chain_fetch(void *data, u32 shard, struct halfsync_batch *items, u32 budget);
void chain_mask(void *data, u32 shard, bool masked);

/* bottom_half.c */
void chain_run(void *data, struct halfsync_item *item);
void chain_run_stage(void *data, struct halfsync_item *item);
void chain_drop(void *data, struct halfsync_item *item, int why);

/* writers.c */
int chain_submit(struct mech_shard *shard, struct sim_event *event, u32 flags);
void chain_fetch_written(struct mech_shard *shard, bool fifo_full);
void chain_tell_writer(struct mech_shard *shard, const struct sim_event *event);

/* children.c */
u64 children_shard_bytes(const struct halfsync_config *config, u32 descriptors);
int children_setup(struct mech *mech);
void children_teardown(struct mech *mech);
void children_spawn(struct stage *stage, struct sim_event *event);
void children_run(void *data, struct halfsync_item *item);
void children_resume(void *data, struct halfsync_item *item);
void children_add_stats(struct mech_shard *shard, struct halfsync_counters *counters);

#endif /* HALFSYNC_CHAIN_H */
