// SPDX-License-Identifier: GPL-2.0
/*
 * Events that wait for children: the right way, and two others to compare.
 *
 * A parent that blocks holds a worker. If its children queue behind other parents,
 * every worker soon waits for children that no worker is left to run. A second pool
 * avoids that, at the price of threads that mostly wait. A continuation frees the
 * worker instead.
 */
#include <linux/completion.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "chain.h"

/* How long a parent stays deadlocked. */
#define STALL_TIMEOUT	HZ

/**
 * struct family - an event and its children; one for each descriptor
 * @parent: the event
 * @status: what it will end with. Any member may set it to an error.
 * @left: if the parent blocks, children that have yet to run
 * @decided: likewise: the children have run, or the parent has given up. Whoever sets it
 *	first has the other end the event.
 * @done: likewise: the children have run
 * @children: their items
 */
struct family {
	struct sim_event *parent;
	int status;
	atomic_t left;
	atomic_t decided;
	struct completion done;
	struct chain_item children[];
};

/* The families of one line. */
struct shard_families {
	void *memory;
	atomic64_t spawned;
	atomic64_t completed;
};

static size_t family_size(const struct halfsync_config *config)
{
	return sizeof(struct family) + config->children * sizeof(struct chain_item);
}

u64 children_shard_bytes(const struct halfsync_config *config, u32 descriptors)
{
	return config->children ? 2 * descriptors * family_size(config) : 0;
}

static struct family *family_of(struct stage *stage, struct sim_event *event)
{
	return stage->chain->families[event->line->index].memory +
	       sim_index_of(event) * family_size(stage->mech->config);
}

static void end_parent(struct stage *stage, struct family *family)
{
	stage->mech->handler.end(family->parent, READ_ONCE(family->status));
}

/* A parent that still waits ends its own event, so that it holds its key until then. */
static void child_ended(struct stage *stage, struct family *family)
{
	if (!atomic_dec_and_test(&family->left))
		return;
	if (atomic_xchg(&family->decided, 1))
		end_parent(stage, family);
	else
		complete(&family->done);
}

void children_run(void *data, struct halfsync_item *item)
{
	struct family *family = chain_item_of(item)->family;
	struct stage *stage = data;
	int err;

	err = stage->mech->handler.work(family->parent);
	if (err)
		WRITE_ONCE(family->status, err);
	atomic64_inc(&stage->chain->families[family->parent->line->index].completed);
	if (stage->mech->config->child_mode != HALFSYNC_CHILD_CONTINUE)
		child_ended(stage, family);
}

void children_resume(void *data, struct halfsync_item *item)
{
	end_parent(data, family_of(data, event_of_item(item)));
}

static void spawn_and_return(struct stage *stage, struct family *family)
{
	struct halfsync_batch children = {};

	for (u32 i = 0; i < stage->mech->config->children; i++)
		halfsync_batch_add(&children, &family->children[i].item);
	WARN_ON_ONCE(halfsync_spawn(stage->queue, &chain_item_of_event(family->parent)->item,
				    &children));
}

static void submit_and_block(struct stage *stage, struct family *family,
			     struct shard_families *shard)
{
	struct halfsync_queue *pool = stage->chain->child_pool;
	u32 count = stage->mech->config->children;

	atomic_set(&family->left, count);
	atomic_set(&family->decided, 0);
	init_completion(&family->done);
	for (u32 i = 0; i < count; i++) {
		struct halfsync_item *child = &family->children[i].item;
		int err;

		/* The queue refuses to let its own handler wait for room in it. */
		err = pool ? halfsync_submit_wait(pool, child) :
			     halfsync_submit(stage->queue, child);
		if (err) {
			WRITE_ONCE(family->status, err == -ESHUTDOWN ? -ECANCELED : -ETIMEDOUT);
			atomic64_dec(&shard->spawned);
			child_ended(stage, family);
		}
	}

	if (pool) {
		wait_for_completion_state(&family->done, TASK_IDLE);
	} else if (!wait_for_completion_timeout(&family->done, STALL_TIMEOUT)) {
		WRITE_ONCE(family->status, -ETIMEDOUT);
		if (!atomic_xchg(&family->decided, 1))
			return;
		/* The last child is just about to say so. */
		wait_for_completion(&family->done);
	}
	end_parent(stage, family);
}

/* Ends @event once its children have run. */
void children_spawn(struct stage *stage, struct sim_event *event)
{
	const struct halfsync_config *config = stage->mech->config;
	struct shard_families *shard = &stage->chain->families[event->line->index];
	struct family *family = family_of(stage, event);

	family->parent = event;
	family->status = 0;
	for (u32 i = 0; i < config->children; i++)
		family->children[i].family = family;
	atomic64_add(config->children, &shard->spawned);

	if (config->child_mode == HALFSYNC_CHILD_CONTINUE)
		spawn_and_return(stage, family);
	else
		submit_and_block(stage, family, shard);
}

void children_add_stats(struct mech_shard *shard, struct halfsync_counters *counters)
{
	struct shard_families *families = ((struct chain *)shard->mech->shared)->families;

	if (families) {
		families += shard->line->index;
		counters->children_completed += atomic64_read(&families->completed);
		counters->children_spawned += atomic64_read(&families->spawned);
	}
}

/* children_teardown() undoes this, even if it fails. */
int children_setup(struct mech *mech)
{
	size_t bytes = children_shard_bytes(mech->config, mech->sim->descriptors);
	struct chain *chain = mech->shared;

	if (!bytes)
		return 0;
	chain->families = kcalloc(mech->config->shards, sizeof(*chain->families), GFP_KERNEL);
	if (!chain->families)
		return -ENOMEM;
	for (u32 i = 0; i < mech->config->shards; i++) {
		/* kvzalloc() would warn at the largest settings, which pass 2 GiB. */
		chain->families[i].memory = vzalloc(bytes);
		if (!chain->families[i].memory)
			return -ENOMEM;
	}
	return 0;
}

void children_teardown(struct mech *mech)
{
	struct chain *chain = mech->shared;

	for (u32 i = 0; chain->families && i < mech->config->shards; i++)
		vfree(chain->families[i].memory);
	kfree(chain->families);
}
