// SPDX-License-Identifier: GPL-2.0
/* A 32-bit x86 caller of every call, built without a C library. */
#include <asm/unistd_32.h>
#include <linux/errno.h>
#include <linux/fcntl.h>
#include <linux/mman.h>

#include <uapi/halfsync.h>

#define CRC_OF_HELLO	0x3610a686

static int failures, checks;

static long call(long number, long a, long b, long c)
{
	asm volatile("int $0x80" : "+a"(number) : "b"(a), "c"(b), "d"(c) : "memory");
	return number;
}

static void print(const char *text)
{
	while (*text)
		call(__NR_write, 1, (long)text++, 1);
}

static void check(const char *name, int passed)
{
	char number[] = { '0' + ++checks, ' ', 0 };

	failures += !passed;
	print(passed ? "ok " : "not ok ");
	print(number);
	print(name);
	print("\n");
}

static int load_module(void)
{
	long file = call(__NR_open, (long)"/root/halfsync.ko", O_RDONLY, 0);
	long result = call(__NR_finit_module, file, (long)"", 0);

	return !result || result == -EEXIST;
}

static long create(long control)
{
	static struct halfsync_create request = { .flags = HALFSYNC_CREATE_RINGS };
	static const struct halfsync_replay_event events[] = { { .time_ns = 1 }, { .time_ns = 2 } };
	static struct halfsync_load load = { .replay_count = 2 };

	for (__u64 *field = (__u64 *)&request.config; field != request.cpus; field++)
		*field = HALFSYNC_DEFAULT;
	request.config.depth = 8;
	request.config.arrival = HALFSYNC_REPLAY;
	request.load = (unsigned long)&load;
	load.replay = (unsigned long)events;
	/* The module reads and checks the events, but the generator stays off. */
	request.config.rate = 0;
	return call(__NR_ioctl, control, HALFSYNC_IOC_CREATE, (long)&request);
}

static int round_trip(long fd)
{
	static struct halfsync_record record;

	return call(__NR_write, fd, (long)"hello", 5) == 5 &&
	       call(__NR_read, fd, (long)&record, sizeof(record)) == sizeof(record) &&
	       record.crc == CRC_OF_HELLO && record.length == 5;
}

static int submit(long fd)
{
	static struct halfsync_event event = { .tag = 0x123456789abcULL, .length = 5 };
	static struct halfsync_submit batch = { .count = 1 };

	event.payload = (unsigned long)"hello";
	batch.events = (unsigned long)&event;
	return call(__NR_ioctl, fd, HALFSYNC_IOC_SUBMIT, (long)&batch) == 1 &&
	       !call(__NR_ioctl, fd, HALFSYNC_IOC_SHUTDOWN, 0);
}

static int find_record(long fd, long size)
{
	long arguments[] = { 0, size, PROT_READ, MAP_SHARED, fd, 0 };
	const struct halfsync_rings *rings = (void *)call(__NR_mmap, (long)arguments, 0, 0);
	const struct halfsync_record *record;

	if ((unsigned long)rings > -4096UL)
		return 0;
	record = (const void *)rings + rings->cq.offset +
		 rings->cq.head % rings->cq.entries * rings->cq.entry_size;
	return record->tag == 0x123456789abcULL && record->crc == CRC_OF_HELLO &&
	       !call(__NR_munmap, (long)rings, size, 0);
}

void start(void)
{
	static struct halfsync_stats stats = { HALFSYNC_ID_SELF, .shard = HALFSYNC_ALL_SHARDS };
	static struct halfsync_latency latency = { .id = HALFSYNC_ID_SELF };
	static struct halfsync_histogram histogram;
	long control, fd;

	print("TAP version 13\n1..8\n");
	check("finit_module", load_module());
	control = call(__NR_open, (long)"/dev/halfsync", O_RDWR, 0);
	check("write and read", round_trip(control));
	fd = create(control);
	check("create and begin", fd >= 0 && !call(__NR_ioctl, fd, HALFSYNC_IOC_START, 0));
	check("submit and shut down", submit(fd));
	check("stats", !call(__NR_ioctl, fd, HALFSYNC_IOC_STATS, (long)&stats) &&
	      stats.config.depth == 8 && stats.counters.completed == 1);
	latency.histogram = (unsigned long)&histogram;
	check("latency", !call(__NR_ioctl, fd, HALFSYNC_IOC_LATENCY, (long)&latency) &&
	      histogram.count == 1);
	check("mmap", find_record(fd, stats.map_size));

	call(__NR_close, fd, 0, 0);
	call(__NR_close, control, 0, 0);
	check("delete_module", !call(__NR_delete_module, (long)"halfsync", O_NONBLOCK, 0));
	call(__NR_exit, !!failures, 0, 0);
}
