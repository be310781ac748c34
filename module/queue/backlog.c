// SPDX-License-Identifier: GPL-2.0
/* Which waiting item runs next. No locks, threads or callbacks here. */
#include <linux/bitops.h>

#include "backlog.h"

/* So that ordinary items get at least one turn in five. */
#define MAX_URGENT_RUN	4

int backlog_init(struct backlog *backlog, u32 max_keys, bool track_age)
{
	backlog->track_age = track_age;
	INIT_LIST_HEAD(&backlog->nested);
	for (u32 tenant = 0; tenant < HALFSYNC_MAX_TENANTS; tenant++) {
		INIT_LIST_HEAD(&backlog->ready[0].lists[tenant]);
		INIT_LIST_HEAD(&backlog->ready[1].lists[tenant]);
		INIT_LIST_HEAD(&backlog->by_age[tenant]);
	}
	return keys_init(&backlog->keys, max_keys);
}

void backlog_destroy(struct backlog *backlog)
{
	keys_destroy(&backlog->keys);
}

static struct ready_set *ready_set_of(struct backlog *backlog, struct halfsync_item *item)
{
	return &backlog->ready[!!(item->flags & HALFSYNC_URGENT)];
}

static void make_ready(struct backlog *backlog, struct halfsync_item *item)
{
	struct ready_set *set = ready_set_of(backlog, item);

	list_add_tail(&item->link, &set->lists[item->tenant]);
	set->nonempty |= BIT(item->tenant);
}

/* Files an item by its attributes. */
void backlog_add(struct backlog *backlog, struct halfsync_item *item)
{
	item->role = ROLE_SORTED;
	item->held = NULL;
	backlog->sorted++;
	backlog->by_tenant[item->tenant]++;
	if (backlog->track_age)
		list_add_tail(&item->age, &backlog->by_age[item->tenant]);
	if (!(item->flags & HALFSYNC_KEYED) || keys_acquire(&backlog->keys, item))
		make_ready(backlog, item);
}

/* Removes a sorted item, whether it is ready or in line for its key. */
static void remove_sorted(struct backlog *backlog, struct halfsync_item *item)
{
	struct ready_set *set = ready_set_of(backlog, item);

	list_del(&item->link);
	if (list_empty(&set->lists[item->tenant]))
		set->nonempty &= ~BIT(item->tenant);
	if (backlog->track_age)
		list_del(&item->age);
	backlog->by_tenant[item->tenant]--;
	backlog->sorted--;
}

static struct halfsync_item *take_in_turn(struct backlog *backlog, struct ready_set *set)
{
	u32 tenant = __ffs(set->nonempty & (~0UL << set->turn) ?: set->nonempty);
	struct halfsync_item *item;

	item = list_first_entry(&set->lists[tenant], struct halfsync_item, link);
	set->turn = tenant + 1;
	remove_sorted(backlog, item);
	return item;
}

/*
 * Takes the next item from a backlog that has one ready. Nested work goes first:
 * it is what the slots of the suspended parents are waiting for.
 */
struct halfsync_item *backlog_take(struct backlog *backlog, enum item_role *role)
{
	bool ordinary = backlog->plain.count || backlog->ready[0].nonempty;
	struct halfsync_item *item;

	if (!list_empty(&backlog->nested)) {
		item = list_first_entry(&backlog->nested, struct halfsync_item, link);
		list_del(&item->link);
		*role = item->role;
		return item;
	}

	*role = ROLE_SORTED;
	if (backlog->ready[1].nonempty && (!ordinary || backlog->urgent_run < MAX_URGENT_RUN)) {
		backlog->urgent_run += ordinary;
		return take_in_turn(backlog, &backlog->ready[1]);
	}

	backlog->urgent_run = 0;
	if (!backlog->plain.count)
		return take_in_turn(backlog, &backlog->ready[0]);
	*role = ROLE_PLAIN;
	return batch_pop(&backlog->plain);
}

/* Removes the oldest waiting item of a tenant that has one. */
struct halfsync_item *backlog_evict(struct backlog *backlog, u32 tenant)
{
	struct halfsync_item *item;

	item = list_first_entry(&backlog->by_age[tenant], struct halfsync_item, age);
	remove_sorted(backlog, item);
	if (item->held)
		backlog_release_key(backlog, item->held);
	return item;
}

void backlog_release_key(struct backlog *backlog, struct halfsync_key *key)
{
	struct halfsync_item *next = keys_release(&backlog->keys, key);

	/* A submitter that runs its own item is watching item->held. */
	if (next && next->role != ROLE_CALLER)
		make_ready(backlog, next);
}
