/* SPDX-License-Identifier: GPL-2.0 */
/* Which waiting item runs next. No locks, threads or callbacks here. */
#ifndef HSQ_BACKLOG_H
#define HSQ_BACKLOG_H

#include <linux/bitops.h>

#include "keys.h"

/* What an item is to the queue, and so which callback it is due for. */
enum hsq_role {
	HSQ_PLAIN,	/* waits, and only has to be run and counted */
	HSQ_WAITING,	/* waits, with a key or a deadline, or to be timed */
	HSQ_EXPIRED,	/* found past its deadline */
	HSQ_CALLER,	/* its submitter will run it */
	HSQ_CHILD,
	HSQ_PARENT,	/* suspended until its children have run */
};

static inline bool hsq_is_waiting(enum hsq_role role)
{
	return role == HSQ_PLAIN || role == HSQ_WAITING;
}

/* Items that may start are in one of these lists: one for each tenant and priority. */
#define HSQ_FIRST_URGENT	HALFSYNC_MAX_TENANTS
#define HSQ_NESTED		(2 * HALFSYNC_MAX_TENANTS)	/* children, and their parents */
#define HSQ_LISTS		(HSQ_NESTED + 1)

/**
 * struct hsq_backlog - the items that wait in one shard, under that shard's lock
 * @nonempty: a bit for each list of @ready that has items; also read without the lock
 * @waiting: items that have not started, whether ready or in line for a key
 * @by_tenants: keep @by_tenant and @by_age, which only tenants and drop-oldest need
 * @urgent_run: urgent items taken since the last ordinary one
 * @last_list: where the last ordinary and the last urgent item came from
 * @ready: the items that may start, oldest first
 * @by_tenant: how many of @waiting each tenant has
 * @by_age: those items, oldest first
 * @keys: the keys held by ready, running and suspended items
 */
struct hsq_backlog {
	unsigned long nonempty;
	u32 waiting;
	bool by_tenants;
	u8 urgent_run;
	u8 last_list[2];
	struct list_head ready[HSQ_LISTS];
	u32 by_tenant[HALFSYNC_MAX_TENANTS];
	struct list_head by_age[HALFSYNC_MAX_TENANTS];
	struct hsq_keys keys;
};

int hsq_backlog_init(struct hsq_backlog *backlog, u32 max_keys, bool by_tenants);
u32 hsq_backlog_choose(struct hsq_backlog *backlog);

/* Takes the first item off a batch that has one. */
static inline struct halfsync_item *hsq_batch_pop(struct halfsync_batch *batch)
{
	struct llist_node *node = batch->first;

	batch->first = node->next;
	batch->count--;
	return container_of(node, struct halfsync_item, node);
}

static inline u32 hsq_list_of(const struct halfsync_item *item)
{
	return item->tenant + (item->flags & HALFSYNC_URGENT ? HSQ_FIRST_URGENT : 0);
}

/* Debian's kernels check every list operation, at more than the cost of all the rest. */
static __always_inline void hsq_link(struct list_head *link, struct list_head *before)
{
	link->next = before;
	link->prev = before->prev;
	before->prev->next = link;
	before->prev = link;
}

static __always_inline void hsq_make_ready(struct hsq_backlog *backlog,
					   struct halfsync_item *item, u32 list)
{
	hsq_link(&item->link, &backlog->ready[list]);
	WRITE_ONCE(backlog->nonempty, backlog->nonempty | BIT(list));
}

static __always_inline void hsq_backlog_add(struct hsq_backlog *backlog,
					    struct halfsync_item *item)
{
	bool keyed = item->flags & HALFSYNC_KEYED;
	u32 list = hsq_list_of(item);

	backlog->waiting++;
	if (unlikely(backlog->by_tenants)) {
		backlog->by_tenant[item->tenant]++;
		hsq_link(&item->age, &backlog->by_age[item->tenant]);
	}
	if (!keyed || hsq_keys_acquire(&backlog->keys, item))
		hsq_make_ready(backlog, item, list);
}

static inline void hsq_backlog_release_key(struct hsq_backlog *backlog, struct halfsync_key *key)
{
	struct halfsync_item *next = hsq_keys_release(&backlog->keys, key);

	/* A submitter that runs its own item is watching item->held. */
	if (next && next->role != HSQ_CALLER)
		hsq_make_ready(backlog, next, hsq_list_of(next));
}

/* Removes an item that is in @list, or in line for its key and would go there next. */
static __always_inline void hsq_backlog_remove(struct hsq_backlog *backlog,
					       struct halfsync_item *item, u32 list)
{
	__list_del(item->link.prev, item->link.next);
	if (list_empty(&backlog->ready[list]))
		WRITE_ONCE(backlog->nonempty, backlog->nonempty & ~BIT(list));
	if (unlikely(list == HSQ_NESTED))
		return;
	backlog->waiting--;
	if (unlikely(backlog->by_tenants)) {
		backlog->by_tenant[item->tenant]--;
		__list_del(item->age.prev, item->age.next);
	}
}

static __always_inline struct halfsync_item *hsq_take_from(struct hsq_backlog *backlog, u32 list)
{
	struct halfsync_item *item;

	item = list_first_entry(&backlog->ready[list], struct halfsync_item, link);
	hsq_backlog_remove(backlog, item, list);
	return item;
}

/* Takes the next item from a backlog that has one ready. */
static __always_inline struct halfsync_item *hsq_backlog_take(struct hsq_backlog *backlog)
{
	/* Usually there is nothing to choose from but the first list. */
	if (likely(backlog->nonempty == 1 && !backlog->urgent_run))
		return hsq_take_from(backlog, 0);
	return hsq_take_from(backlog, hsq_backlog_choose(backlog));
}

#endif /* HSQ_BACKLOG_H */
