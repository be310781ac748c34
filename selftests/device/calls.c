// SPDX-License-Identifier: GPL-2.0
/* The exact result of every call on a pipeline's descriptor. */
#include <liburing.h>
#include <sys/epoll.h>
#include <sys/uio.h>
#include <zlib.h>

#include "support/harness.h"

#define RECORD	((long)sizeof(struct halfsync_record))
#define SMALL	"shards=1 depth=8 workers=1 max_write=64 records"

/* The two kinds of pipeline keep their records in different ways. */
FIXTURE(device) {
	int fd;
};

FIXTURE_VARIANT(device) {
	bool private;
};

FIXTURE_VARIANT_ADD(device, default) { false };
FIXTURE_VARIANT_ADD(device, private) { true };

FIXTURE_SETUP(device)
{
	if (!variant->private)
		module_load("shards=1 depth=8 workers=1 max_write=64");
	self->fd = variant->private ? pipeline(SMALL) : open_default(O_RDWR);
}

FIXTURE_TEARDOWN(device)
{
	EXPECT_EQ(0, close(self->fd));
}

static void complete_events(int fd, int count)
{
	for (int i = 0; i < count; i++)
		CHECK_EQ(submit(fd, (struct halfsync_event){ .tag = i }), 1);
	CHECK(!fsync(fd));
}

TEST_F(device, write_and_read)
{
	struct iovec pieces[] = { { "hel", 3 }, { "lo", 2 } };
	struct halfsync_record record;
	__u64 before = now_ns();

	ASSERT_EQ(5, sys(write(self->fd, "hello", 5)));
	record = next_record(self->fd);
	EXPECT_EQ(0U, record.seq);
	EXPECT_EQ(0U, record.status);
	EXPECT_EQ(5, record.length);
	EXPECT_EQ(crc32(0, (const void *)"hello", 5), record.crc);
	EXPECT_EQ(HALFSYNC_WRITTEN | HALFSYNC_IRQ_HARD, record.flags);
	EXPECT_NE(0U, record.pid);
	EXPECT_NE(getpid(), (pid_t)record.pid);
	EXPECT_LE(before, record.due_ns);
	EXPECT_LE(record.due_ns, record.irq_ns);
	EXPECT_LE(record.irq_ns, record.start_ns);
	EXPECT_LE(record.start_ns, record.done_ns);
	EXPECT_LE(record.done_ns, now_ns());

	ASSERT_EQ(5, sys(writev(self->fd, pieces, 2)));
	EXPECT_EQ(record.crc, next_record(self->fd).crc);
}

TEST_F(device, bad_writes_count_nothing)
{
	char payload[65] = {}, *end = end_of_memory();

	EXPECT_EQ(0, sys(write(self->fd, payload, 0)));
	EXPECT_EQ(-EMSGSIZE, sys(write(self->fd, payload, 65)));
	/* More often than there are events to leak. */
	for (int i = 0; i < 1000; i++)
		ASSERT_EQ(-EFAULT, sys(write(self->fd, end - i % 8, 8)));
	EXPECT_EQ(0U, counters_of(self->fd).offered);
	EXPECT_EQ(64, sys(write(self->fd, payload, 64)));
	EXPECT_EQ(0U, next_record(self->fd).seq);
}

TEST_F(device, empty_read)
{
	struct halfsync_record record;

	interrupt_every(20 * MS);
	EXPECT_EQ(-EINTR, sys(read(self->fd, &record, RECORD)));
	interrupt_every(0);
	set_nonblocking(self->fd, true);
	EXPECT_EQ(-EAGAIN, sys(read(self->fd, &record, RECORD)));
	EXPECT_EQ(POLLOUT, ready(self->fd, POLLIN | POLLOUT, 0));
}

TEST_F(device, reads_are_whole_records)
{
	struct halfsync_record records[8];

	complete_events(self->fd, 4);
	EXPECT_EQ(-EINVAL, sys(read(self->fd, records, RECORD - 1)));
	EXPECT_EQ(RECORD, sys(read(self->fd, records, 2 * RECORD - 1)));
	EXPECT_EQ(3 * RECORD, sys(read(self->fd, records, sizeof(records))));
	EXPECT_EQ(1U, records[0].tag);
	EXPECT_EQ(-ESPIPE, sys(lseek(self->fd, 0, SEEK_SET)));
}

TEST_F(device, faulting_read_loses_nothing)
{
	void *end = end_of_memory();
	struct halfsync_record *room_for_one = end - RECORD - 8, rest[2];

	complete_events(self->fd, 3);
	/* A lost record must fail a read, not leave it waiting. */
	set_nonblocking(self->fd, true);
	EXPECT_EQ(-EFAULT, sys(read(self->fd, end, RECORD)));
	EXPECT_EQ(-EFAULT, sys(read(self->fd, end - RECORD / 2, RECORD)));
	ASSERT_EQ(RECORD, sys(read(self->fd, room_for_one, 3 * RECORD)));
	EXPECT_EQ(0U, room_for_one->tag);
	ASSERT_EQ(2 * RECORD, sys(read(self->fd, rest, sizeof(rest))));
	EXPECT_EQ(1U, rest[0].tag);
	EXPECT_EQ(2U, rest[1].tag);
}

TEST_F(device, end_of_file_follows_shutdown)
{
	struct halfsync_record record;

	complete_events(self->fd, 1);
	shut_down(self->fd);
	shut_down(self->fd);
	EXPECT_EQ(-ESHUTDOWN, sys(write(self->fd, "x", 1)));
	EXPECT_EQ(POLLIN | POLLHUP, ready(self->fd, POLLIN, 0));
	EXPECT_EQ(RECORD, sys(read(self->fd, &record, RECORD)));
	EXPECT_EQ(0, sys(read(self->fd, &record, RECORD)));
	EXPECT_TRUE(stats_of(self->fd).state & HALFSYNC_STATE_SHUT_DOWN);
	EXPECT_EQ(1U, check_ledger(counters_of(self->fd)).offered);
}

static int watch(int fd, __u32 events)
{
	int epoll = epoll_create1(0);

	CHECK(!epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = events }));
	return epoll;
}

static int fired(int epoll, int timeout_s)
{
	struct epoll_event event = {};

	CHECK(epoll_wait(epoll, &event, 1, timeout_s * 1000) >= 0);
	return event.events;
}

TEST_F(device, epoll_level_and_edge)
{
	int level = watch(self->fd, EPOLLIN), edge = watch(self->fd, EPOLLIN | EPOLLET);

	for (int round = 0; round < 3; round++) {
		EXPECT_EQ(0, fired(level, 0));
		/* The second event is an edge although the first is unread. */
		for (int i = 0; i < 2; i++) {
			complete_events(self->fd, 1);
			ASSERT_EQ(EPOLLIN, fired(edge, PATIENCE_S));
			EVENTUALLY(!fired(edge, 0));
			EXPECT_EQ(EPOLLIN, fired(level, 0));
		}
		next_record(self->fd);
		EXPECT_EQ(EPOLLIN, fired(level, 0));
		next_record(self->fd);
	}
	shut_down(self->fd);
	EXPECT_EQ(EPOLLIN | EPOLLHUP, fired(edge, PATIENCE_S));
}

static int next_result(struct io_uring *ring, __u64 *which)
{
	struct io_uring_cqe *cqe;
	int result;

	CHECK_EQ(io_uring_wait_cqe(ring, &cqe), 0);
	result = cqe->res;
	*which = cqe->user_data;
	io_uring_cqe_seen(ring, cqe);
	return result;
}

TEST_F(device, io_uring)
{
	struct halfsync_record record;
	struct io_uring_sqe *sqe;
	struct io_uring ring;
	__u64 is_read;

	ASSERT_EQ(0, io_uring_queue_init(4, &ring, 0));
	for (__u64 seq = 0; seq < 20; seq++) {
		/* The read comes first, and must not block its submitter. */
		sqe = io_uring_get_sqe(&ring);
		io_uring_prep_read(sqe, self->fd, &record, RECORD, 0);
		sqe->user_data = true;
		ASSERT_EQ(1, io_uring_submit(&ring));
		sqe = io_uring_get_sqe(&ring);
		io_uring_prep_write(sqe, self->fd, "uring", 5, 0);
		sqe->user_data = false;
		ASSERT_EQ(1, io_uring_submit(&ring));
		for (int i = 0; i < 2; i++) {
			int result = next_result(&ring, &is_read);

			ASSERT_EQ(is_read ? RECORD : 5, result);
		}
		EXPECT_EQ(seq, record.seq);
		EXPECT_EQ(crc32(0, (const void *)"uring", 5), record.crc);
	}
	io_uring_queue_exit(&ring);
}

TEST_F(device, batch_stops_at_the_first_failure)
{
	const struct {
		struct halfsync_event event;
		int error;
	} bad[] = {
		{ { .flags = HALFSYNC_WRITTEN }, EINVAL },
		{ { .reserved = 1 }, EINVAL },
		{ { .tenant = 1 }, EINVAL },
		{ { .length = 65, .payload = (unsigned long)end_of_memory() - 65 }, EMSGSIZE },
		{ { .length = 1, .payload = (unsigned long)end_of_memory() }, EFAULT },
	};
	struct halfsync_event *end = end_of_memory();
	__u32 error;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		struct halfsync_event events[] = { { .tag = i }, bad[i].event, {} };

		EXPECT_EQ(-bad[i].error, submit(self->fd, bad[i].event));
		EXPECT_EQ(1, submit_batch(self->fd, events, 3, &error));
		EXPECT_EQ(bad[i].error, (int)error);
		EXPECT_EQ(i, next_record(self->fd).tag);
	}
	EXPECT_EQ(ARRAY_SIZE(bad), counters_of(self->fd).offered);
	EXPECT_EQ(0, submit_batch(self->fd, end, 0, NULL));
	EXPECT_EQ(-EFAULT, submit_batch(self->fd, end, 1, NULL));
	EXPECT_EQ(1, submit_batch(self->fd, end - 1, 2, &error));
	EXPECT_EQ(EFAULT, (int)error);
}

#define CALL(name, type, ...) \
	sys(ioctl(fd, HALFSYNC_IOC_##name, &(struct halfsync_##type){ __VA_ARGS__ }))

TEST_F(device, bad_ioctls)
{
	static const unsigned long with_argument[] = {
		HALFSYNC_IOC_CREATE, HALFSYNC_IOC_SUBMIT, HALFSYNC_IOC_STATS, HALFSYNC_IOC_LATENCY,
		HALFSYNC_IOC_WORST,
	};
	char *end = end_of_memory();
	__u64 room = (unsigned long)end - sizeof(struct halfsync_histogram);
	__u32 me = HALFSYNC_ID_SELF;
	int fd = self->fd;

	EXPECT_EQ(-ENOTTY, sys(ioctl(fd, _IO(HALFSYNC_IOC_MAGIC, 0xff))));
	EXPECT_EQ(-ENOTTY, sys(ioctl(fd, _IOWR(HALFSYNC_IOC_MAGIC, 0x84, int), end - 4096)));
	for (size_t i = 0; i < ARRAY_SIZE(with_argument); i++)
		EXPECT_EQ(-EFAULT, sys(ioctl(fd, with_argument[i], end - 4)));

	EXPECT_EQ(-EINVAL, CALL(SUBMIT, submit, .flags = 2));
	EXPECT_EQ(-EINVAL, CALL(SUBMIT, submit, .reserved[2] = 1));
	EXPECT_EQ(-EINVAL, CALL(SUBMIT, submit, .flags = HALFSYNC_SUBMIT_RING));
	EXPECT_EQ(-EINVAL, CALL(STATS, stats, .id = me, .shard = 1));
	EXPECT_EQ(-EINVAL, CALL(STATS, stats, .id = me, .reserved[11] = 1));
	EXPECT_EQ(-ENOENT, CALL(STATS, stats, .id = 1 << 30));
	EXPECT_EQ(0, CALL(LATENCY, latency, .histogram = room, .id = me));
	EXPECT_EQ(-EFAULT, CALL(LATENCY, latency, .histogram = room + 8, .id = me));
	EXPECT_EQ(-EINVAL, CALL(LATENCY, latency, .histogram = room, .span = HALFSYNC_SPANS));
	EXPECT_EQ(-EINVAL, CALL(LATENCY, latency, .histogram = room, .reserved[3] = 1));
	EXPECT_EQ(-ENOENT, CALL(LATENCY, latency, .histogram = room, .id = 1 << 30));
	EXPECT_EQ(-EINVAL, CALL(WORST, worst));
	EXPECT_EQ(-ENODEV, sys((long)mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0)));
	EXPECT_EQ(variant->private ? 0 : -EPERM, sys(ioctl(fd, HALFSYNC_IOC_START)));
	EXPECT_EQ(variant->private ? -EALREADY : -EPERM, sys(ioctl(fd, HALFSYNC_IOC_START)));
	EXPECT_EQ(0U, counters_of(fd).offered);
}

TEST_F(device, histograms_agree_with_records)
{
	static struct halfsync_histogram histogram, expected = { .min_ns = ~0ULL };
	int fd = self->fd;

	for (int i = 0; i < 50; i++) {
		struct halfsync_record record;
		__u64 ns;

		complete_events(fd, 1);
		record = next_record(fd);
		ns = record.done_ns - record.due_ns;
		expected.count++;
		expected.sum_ns += ns;
		expected.min_ns = ns < expected.min_ns ? ns : expected.min_ns;
		expected.max_ns = ns > expected.max_ns ? ns : expected.max_ns;
		expected.bins[histogram_bin(ns)]++;
	}
	ASSERT_EQ(0, CALL(LATENCY, latency, .histogram = (unsigned long)&histogram,
			  .id = HALFSYNC_ID_SELF, .span = HALFSYNC_SPAN_TOTAL));
	EXPECT_EQ(expected.count, histogram.count);
	EXPECT_EQ(expected.sum_ns, histogram.sum_ns);
	EXPECT_EQ(0, memcmp(&expected, &histogram, sizeof(expected)));
}

/* Nobody reads, so a private pipeline fills and stays full. */
static int fill_with_records(int fd)
{
	int accepted = 0, more;

	do {
		more = fill(fd);
		accepted += more;
		CHECK(!fsync(fd));
	} while (more);
	return accepted;
}

TEST(slow_reader_pushes_back)
{
	int fd = pipeline(SMALL), accepted = fill_with_records(fd);
	int writable = watch(fd, EPOLLOUT | EPOLLET);

	EXPECT_EQ(POLLIN, ready(fd, POLLIN | POLLOUT, 0));
	EXPECT_EQ(0, fired(writable, 0));
	interrupt_every(20 * MS);
	EXPECT_EQ(-EINTR, sys(write(fd, "x", 1)));
	interrupt_every(0);
	EXPECT_EQ((__u64)accepted, check_ledger(counters_of(fd)).offered);

	for (int seq = 0; seq < accepted; seq++)
		ASSERT_EQ((__u64)seq, next_record(fd).seq);
	EXPECT_EQ(EPOLLOUT, fired(writable, PATIENCE_S));
	EXPECT_EQ(1, sys(write(fd, "x", 1)));
}

TEST(shutdown_wakes_blocked_callers)
{
	int full = pipeline(SMALL), empty = pipeline(SMALL);
	struct halfsync_record record;
	pid_t writer, reader;

	fill_with_records(full);
	writer = fork_child();
	if (!writer)
		_exit(sys(write(full, "x", 1)) != -ESHUTDOWN);
	reader = fork_child();
	if (!reader)
		_exit(sys(read(empty, &record, RECORD)) != 0);
	sleep_ns(100 * MS);
	shut_down(full);
	shut_down(empty);
	reap(writer);
	reap(reader);
	EXPECT_EQ(-ESHUTDOWN, sys(write(full, "x", 1)));
}

TEST(fsync_and_shutdown_are_interruptible)
{
	int fd = pipeline("shards=1 depth=64 workers=1 sleep_ns=1s");

	fill(fd);
	interrupt_every(20 * MS);
	EXPECT_EQ(-EINTR, sys(fsync(fd)));
	EXPECT_EQ(-EINTR, sys(ioctl(fd, HALFSYNC_IOC_SHUTDOWN)));
	interrupt_every(0);
	EXPECT_EQ(-ESHUTDOWN, sys(write(fd, "x", 1)));
	EXPECT_EQ(0, ready(fd, 0, 0));
}

TEST(fsync_does_not_wait_for_later_events)
{
	int fd = pipeline("shards=1 depth=8 workers=1 sleep_ns=2ms rate=5000");
	struct halfsync_counters before;

	start(fd);
	EVENTUALLY(counters_of(fd).overrun);
	before = counters_of(fd);
	ASSERT_EQ(0, sys(fsync(fd)));
	EXPECT_GT(counters_of(fd).completed, before.completed);
	EXPECT_TRUE(stats_of(fd).state & HALFSYNC_STATE_GENERATING);
}

TEST(close_drains)
{
	struct halfsync_counters before = totals(), after;
	int fd = pipeline("shards=1 depth=8 workers=1 sleep_ns=100ms");
	__u64 accepted = fill(fd);

	EXPECT_EQ(FD_CLOEXEC, fcntl(fd, F_GETFD));
	EXPECT_EQ(-EINVAL, sys(read(fd, &after, RECORD)));
	close(fd);
	after = totals();
	EXPECT_EQ(accepted, after.completed - before.completed);
	EXPECT_EQ(before.cancelled, after.cancelled);
}

TEST(stock_mechanisms_refuse_what_they_cannot_honour)
{
	int fd = pipeline("mechanism=workqueue shards=1 depth=8");

	EXPECT_EQ(-EOPNOTSUPP, submit(fd, (struct halfsync_event){ .flags = HALFSYNC_KEYED }));
	EXPECT_EQ(-EOPNOTSUPP, submit(fd, (struct halfsync_event){ .flags = HALFSYNC_URGENT }));
	EXPECT_EQ(-EBUSY, sys(write(pipeline("mechanism=workqueue depth=8 rate=10"), "x", 1)));
}

TEST(events_find_their_shard)
{
	int fd = pipeline("shards=3 depth=8 records");

	for (__u64 key = ~0ULL - 6; key; key++) {
		struct halfsync_event event = { .key = key, .flags = HALFSYNC_KEYED };
		struct halfsync_record record;

		ASSERT_EQ(1, submit(fd, event));
		record = next_record(fd);
		EXPECT_EQ(key, record.key);
		EXPECT_EQ(key % 3, record.shard);
	}
	for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		pin_to_cpu(cpu);
		ASSERT_EQ(1, sys(write(fd, "x", 1)));
		EXPECT_EQ(cpu % 3, next_record(fd).shard);
	}
}

TEST(sequence_numbers_wrap)
{
	static const __u64 limits[] = { 1ULL << 31, 1ULL << 32, 1ULL << 63, 0 };

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		int fd = pipeline(SMALL " first_seq=%llu", limits[i] - 4);

		complete_events(fd, 8);
		for (int n = -4; n < 4; n++)
			EXPECT_EQ(limits[i] + n, next_record(fd).seq);
		close(fd);
	}
}
