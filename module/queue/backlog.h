/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HALFSYNC_BACKLOG_H
#define HALFSYNC_BACKLOG_H

#include "keys.h"

/* What an item is to the queue, and so which callback it is due for. */
enum item_role {
	ROLE_PLAIN,	/* in the plain list; the item's other fields mean nothing */
	ROLE_SORTED,	/* filed by key, priority and tenant */
	ROLE_EXPIRED,	/* sorted, and found past its deadline */
	ROLE_CALLER,	/* its submitter will run it */
	ROLE_CHILD,
	ROLE_RESUME,	/* a suspended parent */
};

/* The ready items of one priority. Tenants take turns. */
struct ready_set {
	unsigned long nonempty;
	u32 turn;
	struct list_head lists[HALFSYNC_MAX_TENANTS];
};

/**
 * struct backlog - the items that wait in one shard, under that shard's lock
 * @plain: Items with no attributes, all older than any sorted item. This list is
 *	all that a queue touches until somebody uses a key, a priority, a tenant or
 *	a deadline.
 * @sorted: number of items in @ready or in line for a key
 * @urgent_run: urgent items taken since the last ordinary one
 * @track_age: keep @by_age, which only drop-oldest needs
 * @nested: children and resumable parents
 * @ready: sorted items that may start, ordinary and urgent
 * @by_age: each tenant's sorted items, oldest first
 * @by_tenant: how many those are
 * @keys: the keys held by ready, running and suspended items
 */
struct backlog {
	struct halfsync_batch plain;
	u32 sorted;
	u32 urgent_run;
	bool track_age;
	struct list_head nested;
	struct ready_set ready[2];
	struct list_head by_age[HALFSYNC_MAX_TENANTS];
	u32 by_tenant[HALFSYNC_MAX_TENANTS];
	struct key_table keys;
};

static inline struct halfsync_item *node_to_item(struct llist_node *node)
{
	return container_of(node, struct halfsync_item, node);
}

/* Takes the first item off a batch that has one. */
static inline struct halfsync_item *batch_pop(struct halfsync_batch *batch)
{
	struct llist_node *node = batch->first;

	batch->first = node->next;
	batch->count--;
	return node_to_item(node);
}

/* Appends @back, which is not empty, to @front. */
static inline void batch_join(struct halfsync_batch *front, const struct halfsync_batch *back)
{
	if (front->count)
		front->last->next = back->first;
	else
		front->first = back->first;
	front->last = back->last;
	front->count += back->count;
}

/* Is the plain list all that there is? */
static inline bool backlog_is_plain(const struct backlog *backlog)
{
	return !backlog->sorted && list_empty(&backlog->nested);
}

static inline bool backlog_has_ready(const struct backlog *backlog)
{
	return backlog->plain.count || backlog->ready[0].nonempty ||
	       backlog->ready[1].nonempty || !list_empty(&backlog->nested);
}

int backlog_init(struct backlog *backlog, u32 max_keys, bool track_age);
void backlog_destroy(struct backlog *backlog);
void backlog_add(struct backlog *backlog, struct halfsync_item *item);
struct halfsync_item *backlog_take(struct backlog *backlog, enum item_role *role);
struct halfsync_item *backlog_evict(struct backlog *backlog, u32 tenant);
void backlog_release_key(struct backlog *backlog, struct halfsync_key *key);

#endif /* HALFSYNC_BACKLOG_H */
