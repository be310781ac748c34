// SPDX-License-Identifier: GPL-2.0
/* The mapped submission and completion rings. */
#include <zlib.h>

#include "support/harness.h"

#define ENTRIES	8U

FIXTURE(ring) {
	int fd;
	size_t size;
	struct halfsync_rings *rings;
};

FIXTURE_SETUP(ring)
{
	self->fd = pipeline("shards=1 workers=1 depth=32 max_write=8 ring_entries=8 rings");
	self->size = stats_of(self->fd).map_size;
	self->rings = map_rings(self->fd);
	ASSERT_EQ(ENTRIES, self->rings->sq.entries);
}

FIXTURE_TEARDOWN(ring)
{
	EXPECT_EQ(0, munmap(self->rings, self->size));
}

/* The payload is the tag. */
static struct halfsync_event *push(struct halfsync_rings *rings, __u64 tag)
{
	struct halfsync_event *entry = ring_entry(rings, &rings->sq, rings->sq.tail);

	*entry = (struct halfsync_event){ .tag = tag, .length = sizeof(tag) };
	memcpy(entry + 1, &tag, sizeof(tag));
	__atomic_store_n(&rings->sq.tail, rings->sq.tail + 1, __ATOMIC_RELEASE);
	return entry;
}

static __u32 completions(struct halfsync_rings *rings)
{
	return __atomic_load_n(&rings->cq.tail, __ATOMIC_ACQUIRE) - rings->cq.head;
}

static void pop(int fd, struct halfsync_rings *rings, __u64 tag)
{
	struct halfsync_record *record = ring_entry(rings, &rings->cq, rings->cq.head);

	if (!completions(rings))
		CHECK(ready(fd, POLLIN, PATIENCE_S * 1000) & POLLIN);
	CHECK(completions(rings) > 0 && completions(rings) <= ENTRIES);
	CHECK_EQ(record->tag, tag);
	CHECK_EQ(record->crc, crc32(0, (const void *)&tag, sizeof(tag)));
	__atomic_store_n(&rings->cq.head, rings->cq.head + 1, __ATOMIC_RELEASE);
}

TEST_F(ring, indices_wrap)
{
	struct halfsync_rings *rings = self->rings;
	__u32 first = rings->sq.tail;
	__u64 pushed = 0, popped = 0;

	ASSERT_GT(first, -100000U);
	ASSERT_GT(rings->cq.tail, -100000U);
	random_seed(0);
	while (rings->sq.head - 100 >= first - 100 || rings->cq.head - 100 >= first - 100) {
		int count = 1 + random_below(ENTRIES);

		for (int i = 0; i < count; i++)
			push(rings, pushed++);
		ASSERT_EQ(count, submit_ring(self->fd, NULL));
		ASSERT_EQ(rings->sq.tail, rings->sq.head);
		while (popped < pushed)
			pop(self->fd, rings, popped++);
	}
}

TEST_F(ring, records_appear_without_a_system_call)
{
	push(self->rings, 1);
	ASSERT_EQ(1, submit_ring(self->fd, NULL));
	EVENTUALLY(completions(self->rings) == 1);
	pop(self->fd, self->rings, 1);
	EXPECT_EQ(0, ready(self->fd, POLLIN, 0));
	EXPECT_EQ(0, submit_ring(self->fd, NULL));
}

TEST_F(ring, full_completion_ring_loses_nothing)
{
	for (__u64 tag = 0; tag < 3 * ENTRIES; tag++) {
		push(self->rings, tag);
		ASSERT_EQ(1, submit_ring(self->fd, NULL));
	}
	shut_down(self->fd);
	EXPECT_EQ(ENTRIES, completions(self->rings));
	for (__u64 tag = 0; tag < 3 * ENTRIES; tag++)
		pop(self->fd, self->rings, tag);
}

TEST_F(ring, bad_entry_is_passed_and_a_late_one_stays)
{
	struct halfsync_rings *rings = self->rings;
	__u32 error;

	push(rings, 0);
	push(rings, 1)->length = 9;
	push(rings, 2)->payload = 1;
	push(rings, 3);
	EXPECT_EQ(1, submit_ring(self->fd, &error));
	EXPECT_EQ(EMSGSIZE, (int)error);
	EXPECT_EQ(-EINVAL, submit_ring(self->fd, NULL));
	EXPECT_EQ(1, submit_ring(self->fd, NULL));
	pop(self->fd, rings, 0);
	pop(self->fd, rings, 3);

	shut_down(self->fd);
	push(rings, 4);
	EXPECT_EQ(-ESHUTDOWN, submit_ring(self->fd, NULL));
	EXPECT_EQ(1U, rings->sq.tail - rings->sq.head);
}

TEST_F(ring, header_is_not_trusted)
{
	struct halfsync_rings *rings = self->rings, honest = *rings;

	rings->sq.tail += ENTRIES + 1;
	EXPECT_EQ(-EINVAL, submit_ring(self->fd, NULL));
	rings->sq.tail = honest.sq.tail - 1;
	EXPECT_EQ(-EINVAL, submit_ring(self->fd, NULL));
	*rings = honest;

	push(rings, 5);
	rings->sq.head += 3;
	rings->sq.entries = rings->sq.entry_size = rings->sq.offset = 1 << 30;
	rings->cq.entries = rings->cq.entry_size = rings->cq.offset = 1 << 30;
	rings->cq.head += 1000;
	ASSERT_EQ(1, submit_ring(self->fd, NULL));
	ASSERT_EQ(0, fsync(self->fd));
	EXPECT_EQ(honest.cq.tail, rings->cq.tail);
	rings->cq = honest.cq;
	pop(self->fd, rings, 5);
}

static long try_map(int fd, size_t size, int flags, off_t offset)
{
	return sys((long)mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, offset));
}

TEST_F(ring, bad_mappings)
{
	EXPECT_EQ(-EINVAL, try_map(self->fd, self->size, MAP_PRIVATE, 0));
	EXPECT_EQ(-EINVAL, try_map(self->fd, self->size + getpagesize(), MAP_SHARED, 0));
	EXPECT_EQ(-EINVAL, try_map(self->fd, 1, MAP_SHARED, getpagesize()));
	EXPECT_EQ(MAP_FAILED, mremap(self->rings, self->size, 2 * self->size, MREMAP_MAYMOVE));
}

TEST(mapping_outlives_its_descriptor)
{
	int fd = pipeline("shards=1 depth=8 rate=100 ring_entries=4096 max_write=0 rings");
	struct halfsync_stats stats = stats_of(fd);
	struct halfsync_rings *rings = map_rings(fd);
	char directory[64];
	__u32 seen;

	snprintf(directory, sizeof(directory), DEBUGFS "/%s", stats.name);
	start(fd);
	close(fd);
	EXPECT_EQ(-EWOULDBLOCK, module_remove());
	seen = completions(rings);
	EVENTUALLY(completions(rings) > seen + 3);
	EXPECT_EQ(0, access(directory, F_OK));
	munmap(rings, stats.map_size);
	EXPECT_EQ(-ENOENT, sys(access(directory, F_OK)));
}
