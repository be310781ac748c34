// SPDX-License-Identifier: GPL-2.0
/*
 * Fails every allocation and user copy in turn. Needs the debug kernel, whose
 * kmemleak finds what an error path forgets.
 *
 * test-config: FAILSLAB FAIL_PAGE_ALLOC FAULT_INJECTION_USERCOPY
 */
#include <glob.h>

#include "support/harness.h"

#define FAULTS	"/sys/kernel/debug/fail"

FIXTURE(fault) {
	int nth;
};

static void set(const char *path, const char *value)
{
	CHECK_EQ(write_file(path, value), 0);
}

/*
 * Linux ignores a failure to make an interrupt's files in /proc/irq, and then warns
 * when it cannot remove them. It warns about tracepoint tables too. Its sysfs files are
 * no more a driver's business, and the checkers turn themselves off without memory.
 */
static void choose_caches(void)
{
	static const char *const spared[] = {
		"proc_dir", "kernfs", "trace_event", "kmemleak", "debug_objects",
	};
	glob_t caches;

	CHECK(!glob("/sys/kernel/slab/*/failslab", 0, NULL, &caches));
	for (size_t i = 0; i < caches.gl_pathc; i++) {
		bool fails = true;

		for (size_t j = 0; j < ARRAY_SIZE(spared); j++)
			fails &= !strstr(caches.gl_pathv[i], spared[j]);
		set(caches.gl_pathv[i], fails ? "1" : "0");
	}
	globfree(&caches);
	set(FAULTS "slab/cache-filter", "Y");
}

FIXTURE_SETUP(fault)
{
	/* vmalloc() dumps its stack when it fails. Real reports panic, taint or are errors. */
	set("/proc/sys/kernel/printk", "4");
	choose_caches();
	set(FAULTS "slab/verbose", "0");
	set(FAULTS "slab/ignore-gfp-wait", "N");
	set(FAULTS "_page_alloc/verbose", "0");
	set(FAULTS "_page_alloc/ignore-gfp-wait", "N");
	set(FAULTS "_page_alloc/ignore-gfp-highmem", "N");
	set(FAULTS "_page_alloc/min-order", "0");
	set(FAULTS "_usercopy/verbose", "0");
	self->nth = open("/proc/thread-self/fail-nth", O_RDWR);
	ASSERT_GE(self->nth, 0);
}

FIXTURE_TEARDOWN(fault)
{
	EXPECT_EQ(0, write_file(FAULTS "slab/probability", "0"));
	EXPECT_EQ(0, write_file("/proc/sys/kernel/printk", "5"));
}

static void arm(int nth, int n)
{
	char text[16];

	CHECK(pwrite(nth, text, sprintf(text, "%d", n), 0) > 0);
}

/* Returns whether the fault happened. If it falls on this read, it was not reached. */
static bool disarm(int nth)
{
	char text[16] = "";
	bool happened = pread(nth, text, sizeof(text), 0) == 2 && text[0] == '0';

	while (pwrite(nth, "0", 1, 0) != 1)
		;
	return happened;
}

static void check_works(int fd)
{
	CHECK_EQ(submit(fd, (struct halfsync_event){}), 1);
	CHECK(!fsync(fd));
	CHECK_EQ(counters_of(fd).completed, 1);
	close(fd);
}

/* The count of allocations varies a little, so one miss does not end a sweep. */
#define for_each_fault(n, first, misses)	for (int n = first, misses = 0; misses < 3; n++)

TEST_F(fault, creation)
{
	static const char *const kinds[] = {
		"shards=2 rate=1 keys=4 rings", "stages=2 records", "children=2",
		"children=2 child_mode=pool", "mechanism=leader-followers", "mechanism=workqueue",
		"mechanism=workqueue-unbound", "mechanism=workqueue-fifo",
		"mechanism=kthread-worker", "mechanism=threaded", "mechanism=oneshot",
		"mechanism=softirq", "mechanism=inline",
	};
	int control = open_default(O_WRONLY), failures = 0;
	char settings[128];

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		snprintf(settings, sizeof(settings), "shards=1 depth=2 max_write=1 %s", kinds[i]);
		for_each_fault(n, 1, misses) {
			struct halfsync_create request = request_of(settings);
			int fd;

			set_context("fault %d, %s", n, settings);
			arm(self->nth, n);
			fd = sys(ioctl(control, HALFSYNC_IOC_CREATE, &request));
			misses += !disarm(self->nth);
			failures += fd < 0;
			if (fd >= 0)
				check_works(fd);
			else
				CHECK(fd == -ENOMEM || fd == -EFAULT);
			CHECK_EQ(private_workers(), 0);
		}
	}
	/* A history takes hundreds of allocations that are all alike. */
	for (int n = 1; n < 600; n += n < 8 ? 1 : 149) {
		struct halfsync_create request = request_of("shards=1 depth=2");
		int fd;

		request.worst = 1;
		request.worst_spans = 1;
		set_context("fault %d, with worst", n);
		arm(self->nth, n);
		fd = sys(ioctl(control, HALFSYNC_IOC_CREATE, &request));
		disarm(self->nth);
		CHECK(fd >= 0 ? !close(fd) : fd == -ENOMEM || fd == -EFAULT);
	}
	TH_LOG("%d creations failed cleanly", failures);
	EXPECT_GT(failures, 10 * (int)ARRAY_SIZE(kinds));
}

static void sweep_reads(int nth, int fd)
{
	struct halfsync_record records[4];
	__u64 seq = 0;

	set_nonblocking(fd, true);
	for_each_fault(n, 1, misses) {
		long size, rest;

		for (size_t i = 0; i < ARRAY_SIZE(records); i++)
			CHECK_EQ(submit(fd, (struct halfsync_event){}), 1);
		CHECK(!fsync(fd));
		memset(records, 0xff, sizeof(records));
		arm(nth, n);
		size = sys(read(fd, records, sizeof(records)));
		misses += !disarm(nth);
		if (size == -EFAULT || size == -ENOMEM)
			size = 0;
		else
			CHECK(n > 1 && size > 0 && size % sizeof(*records) == 0);
		rest = sizeof(records) - size;
		if (rest)
			CHECK_EQ(sys(read(fd, (void *)records + size, rest)), rest);
		for (size_t i = 0; i < ARRAY_SIZE(records); i++)
			CHECK_EQ(records[i].seq, seq++);
	}
}

TEST_F(fault, read)
{
	module_load("shards=1 workers=1 depth=8");
	sweep_reads(self->nth, open_default(O_RDWR));
	sweep_reads(self->nth, pipeline("shards=1 workers=1 depth=8 records"));
	EXPECT_EQ(0U, totals().in_flight);
}

TEST_F(fault, other_calls)
{
	static struct halfsync_histogram histogram;
	int fd = pipeline("shards=1 depth=8"), failures = 0;
	__u64 written = 0;

	for_each_fault(n, 1, misses) {
		struct halfsync_latency latency = { .histogram = (unsigned long)&histogram };
		struct halfsync_stats stats = { .shard = HALFSYNC_ALL_SHARDS };
		char text[4096];
		long results[6];

		arm(self->nth, n);
		results[0] = sys(write(fd, "x", 1));
		results[1] = sys(ioctl(fd, HALFSYNC_IOC_STATS, &stats));
		results[2] = sys(ioctl(fd, HALFSYNC_IOC_LATENCY, &latency));
		results[3] = sys(open(DEVICE, O_RDONLY));
		results[4] = sys(open(DEBUGFS "/default/latency", O_RDONLY));
		results[5] = results[4] < 0 ? 0 : sys(read(results[4], text, sizeof(text)));
		misses += !disarm(self->nth);

		for (size_t i = 0; i < ARRAY_SIZE(results); i++) {
			ASSERT_TRUE(results[i] >= 0 || results[i] == -ENOMEM ||
				    results[i] == -EFAULT);
			failures += results[i] < 0;
		}
		written += results[0] == 1;
		close(results[3]);
		close(results[4]);
	}
	shut_down(fd);
	EXPECT_EQ(written, check_ledger(counters_of(fd)).offered);
	EXPECT_GE(failures, 6);
}

/* Workers are made by kernel threads, which fail-nth cannot reach. */
TEST_F(fault, pool_growth)
{
	int probability = open(FAULTS "slab/probability", O_WRONLY);
	struct halfsync_event events[16] = {};

	for (int interval = 1; interval <= 24; interval++) {
		int fd = pipeline("shards=1 depth=16 min_workers=1 max_workers=4 sleep_ns=3ms");
		char text[16];
		int accepted;

		snprintf(text, sizeof(text), "%d", interval);
		set(FAULTS "slab/interval", text);
		set(FAULTS "slab/times", "-1");
		ASSERT_EQ(3, write(probability, "100", 3));
		accepted = submit_batch(fd, events, 16, NULL);
		fsync(fd);
		ASSERT_EQ(1, write(probability, "0", 1));
		ASSERT_EQ(16, accepted);
		EXPECT_EQ(16U, counters_of(fd).completed);
		if (interval == 1)
			EXPECT_EQ(1U, counters_of(fd).workers);

		/* The next to block tries again. */
		EVENTUALLY(submit_batch(fd, events, 16, NULL) == 16 &&
			   counters_of(fd).workers == 4);
		close(fd);
	}
}

/* How many chances to fail come before the module's own code, which then stops at once. */
static int faults_in_the_loader(int nth)
{
	char left[16] = "";

	arm(nth, 1000000);
	CHECK_EQ(module_insert("depth=0"), -EINVAL);
	CHECK(pread(nth, left, sizeof(left) - 1, 0) > 0);
	disarm(nth);
	return 1000000 - atoi(left);
}

TEST_F(fault, insmod)
{
	int failures = 0, first;

	module_unload();
	/* The count varies by a few, and the loader has the parameters' files still to make. */
	first = faults_in_the_loader(self->nth) + 5;
	for_each_fault(n, first, misses) {
		int result;

		set_context("fault %d", n);
		arm(self->nth, n);
		result = module_insert("shards=1 depth=1 workers=1 max_write=1");
		misses += !disarm(self->nth);
		failures += !!result;
		if (!result) {
			check_works(open_default(O_WRONLY));
			ASSERT_EQ(0, module_remove());
		}
		ASSERT_EQ(-ENOENT, sys(access(DEVICE, F_OK)));
		ASSERT_EQ(-ENOENT, sys(access(DEBUGFS, F_OK)));
	}
	TH_LOG("%d loads failed cleanly", failures);
	EXPECT_GT(failures, 10);
}
