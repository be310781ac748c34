// SPDX-License-Identifier: GPL-2.0
/* The parts of the backlog that items without attributes do not need. */
#include "backlog.h"

/* So that ordinary items get at least one turn in five. */
#define MAX_URGENT_RUN	4

int hsq_backlog_init(struct hsq_backlog *backlog, u32 max_keys, bool by_tenants)
{
	backlog->by_tenants = by_tenants;
	backlog->last_list[0] = HSQ_NESTED;
	backlog->last_list[1] = HSQ_NESTED;
	for (u32 list = 0; list < HSQ_LISTS; list++)
		INIT_LIST_HEAD(&backlog->ready[list]);
	for (u32 tenant = 0; tenant < HALFSYNC_MAX_TENANTS; tenant++)
		INIT_LIST_HEAD(&backlog->by_age[tenant]);
	return hsq_keys_init(&backlog->keys, max_keys);
}

/* The first of @lists after *@last, going round, so that tenants take turns. */
static u32 next_in_turn(unsigned long lists, u8 *last)
{
	*last = __ffs(lists & (~1UL << *last) ?: lists);
	return *last;
}

/* The list to take the next item from. One must have items. */
u32 hsq_backlog_choose(struct hsq_backlog *backlog)
{
	unsigned long ordinary = backlog->nonempty & (BIT(HSQ_FIRST_URGENT) - 1);
	unsigned long urgent = backlog->nonempty & ~ordinary;

	/* The slots of suspended parents come free only through their children. */
	if (backlog->nonempty & BIT(HSQ_NESTED))
		return HSQ_NESTED;
	if (urgent && (!ordinary || backlog->urgent_run < MAX_URGENT_RUN)) {
		backlog->urgent_run += !!ordinary;
		return next_in_turn(urgent, &backlog->last_list[1]);
	}
	backlog->urgent_run = 0;
	return next_in_turn(ordinary, &backlog->last_list[0]);
}
