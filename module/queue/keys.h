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
struct halfsync_item *hsq_keys_release(struct hsq_keys *table, struct halfsync_key *key);

#endif /* HSQ_KEYS_H */
