/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HALFSYNC_KEYS_H
#define HALFSYNC_KEYS_H

#include <halfsync.h>

/* A key that some item holds, and the items that wait for it, oldest first. */
struct halfsync_key {
	struct hlist_node hash;
	u64 key;
	struct list_head waiters;
};

/* The held keys of one shard, under that shard's lock. */
struct key_table {
	struct hlist_head *buckets;
	u32 bits;
	struct hlist_head free;
	struct halfsync_key *store;
};

int keys_init(struct key_table *table, u32 capacity);
void keys_destroy(struct key_table *table);
bool keys_acquire(struct key_table *table, struct halfsync_item *item);
struct halfsync_item *keys_release(struct key_table *table, struct halfsync_key *key);

#endif /* HALFSYNC_KEYS_H */
