// SPDX-License-Identifier: GPL-2.0
/*
 * Order per key: one item holds a key, and later items wait in line for it.
 * Keys are compared in full, so a slow key never holds up a different one.
 */
#include <linux/hash.h>
#include <linux/log2.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "keys.h"

/*
 * No allocation is over 64 KiB: zeroing megabytes, as init_on_alloc does in one go,
 * would hold up a real-time task. So the deepest queues have 8 keys to a bucket.
 */
#define MAX_BITS	13
#define CHUNK_KEYS	1024U

/* @capacity is the most keys that can be held at once. */
int hsq_keys_init(struct hsq_keys *table, u32 capacity)
{
	u32 chunks = DIV_ROUND_UP(capacity, CHUNK_KEYS);

	table->bits = min_t(u32, order_base_2(capacity + 1), MAX_BITS);
	table->buckets = kvcalloc(BIT(table->bits), sizeof(*table->buckets), GFP_KERNEL);
	/* A null pointer ends it. */
	table->store = kcalloc(chunks + 1, sizeof(*table->store), GFP_KERNEL);
	if (!table->buckets || !table->store)
		return -ENOMEM;

	for (u32 i = 0; i < chunks; i++) {
		table->store[i] = kvmalloc_array(min(capacity - i * CHUNK_KEYS, CHUNK_KEYS),
						 sizeof(**table->store), GFP_KERNEL);
		if (!table->store[i])
			return -ENOMEM;
		cond_resched();
	}
	return 0;
}

/* Also undoes a failed hsq_keys_init(). */
void hsq_keys_destroy(struct hsq_keys *table)
{
	for (u32 i = 0; table->store && table->store[i]; i++) {
		kvfree(table->store[i]);
		cond_resched();
	}
	kfree(table->store);
	kvfree(table->buckets);
}

/* Returns true if @item now holds its key, and false if it has joined the line. */
bool hsq_keys_acquire(struct hsq_keys *table, struct halfsync_item *item)
{
	struct hlist_head *bucket = &table->buckets[hash_64(item->key, table->bits)];
	struct halfsync_key *key;

	hlist_for_each_entry(key, bucket, hash) {
		if (key->key == item->key) {
			list_add_tail(&item->link, &key->waiters);
			return false;
		}
	}

	if (hlist_empty(&table->free)) {
		key = &table->store[table->used / CHUNK_KEYS][table->used % CHUNK_KEYS];
		table->used++;
		INIT_LIST_HEAD(&key->waiters);
	} else {
		key = hlist_entry(table->free.first, struct halfsync_key, hash);
		__hlist_del(&key->hash);
	}
	hlist_add_head(&key->hash, bucket);
	key->key = item->key;
	item->held = key;
	return true;
}
