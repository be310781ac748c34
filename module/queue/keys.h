/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HSQ_KEYS_H
#define HSQ_KEYS_H

#include <halfsync.h>

/* A key that some item holds, and the items that wait for it, oldest first. */
struct halfsync_key {
	struct hlist_node hash;
	u64 key;
	struct list_head waiters;
};

/* The held keys of one shard, under that shard's lock. */
struct hsq_keys {
	struct hlist_head *buckets;
	u32 bits;
	struct hlist_head free;
	struct halfsync_key **store;	/* in chunks */
	u32 used;	/* the rest of @store has never been touched */
};

int hsq_keys_init(struct hsq_keys *table, u32 capacity);
void hsq_keys_destroy(struct hsq_keys *table);
bool hsq_keys_acquire(struct hsq_keys *table, struct halfsync_item *item);

/* Returns the item that holds @key next, if any. */
static inline struct halfsync_item *hsq_keys_release(struct hsq_keys *table,
						     struct halfsync_key *key)
{
	struct halfsync_item *next;

	next = list_first_entry_or_null(&key->waiters, struct halfsync_item, link);
	if (next) {
		list_del(&next->link);
		next->held = key;
	} else {
		__hlist_del(&key->hash);
		hlist_add_head(&key->hash, &table->free);
	}
	return next;
}

#endif /* HSQ_KEYS_H */
