// SPDX-License-Identifier: GPL-2.0
/* Shutdown, wake-ups, watermarks and unloading, each raced many times. */
/* test-time: slow */
#include "support/harness.h"

TEST(shutdown_loses_no_accepted_event)
{
	__u64 rounds = setting("HALFSYNC_ROUNDS", 1000), completed = 0, cut_short = 0;

	for (__u64 round = 0; round < rounds; round++) {
		struct traffic traffic = { .writers = 2, .count = 200 };
		struct halfsync_counters c;
		__u64 before_shutdown;

		random_seed(round);
		traffic.keys = random_below(3);
		traffic.fd = pipeline("policy=%llu shards=%llu depth=%d children=%llu %s%s %s",
				      round % 5, 1 + round / 5 % 2, 1 << round / 10 % 4,
				      random_below(3), round % 7 ? "" : "rate=2000 ",
				      round % 3 ? "workers=2" : "min_workers=1 max_workers=3",
				      "sleep_ns=100us sleep_every=2 max_write=8 records");
		start(traffic.fd);
		before_shutdown = random_below(12);
		traffic_start(&traffic);
		while (counters_of(traffic.fd).offered < before_shutdown)
			sleep_ns(50 * US);
		shut_down(traffic.fd);
		c = traffic_finish(&traffic);
		completed += c.completed;
		cut_short += c.offered < traffic.writers * traffic.count;
	}
	TH_LOG("%llu rounds, %llu with writers cut short, %llu events", rounds, cut_short,
	       completed);
	EXPECT_GT(cut_short, 0U);
}

/* With one event at a time, no later event can make up for a lost wake-up. */
static void round_trips(unsigned int caller, const char *settings, __u64 count)
{
	int fd = pipeline("shards=2 depth=8 max_write=0 records %s", settings);
	struct halfsync_event event = { .flags = HALFSYNC_KEYED };
	struct halfsync_record record;

	pin_to_cpu(caller % 2);
	interrupt_on(SIGALRM);
	for (event.tag = 0; event.tag < count; event.tag++) {
		if (event.tag % 64 == 0)
			alarm(PATIENCE_S);
		/* Mostly the other CPU's shard, at any point of its worker's way to sleep. */
		event.key = caller + !!random_below(16);
		for (int spin = random_below(1 << random_below(11)); spin; spin--)
			atomic_signal_fence(memory_order_seq_cst);
		CHECK_EQ(submit(fd, event), 1);
		CHECK_EQ(sys(read(fd, &record, sizeof(record))), sizeof(record));
		CHECK_EQ(record.tag, event.tag);
	}
	alarm(0);
	close(fd);
}

TEST(round_trips_never_stall)
{
	__u64 before = totals().completed;
	pid_t callers[4];

	/* Waking an idle virtual CPU is slow, so most trips run beside other pipelines'. */
	for (size_t i = 0; i < ARRAY_SIZE(callers); i++) {
		callers[i] = fork_child();
		if (callers[i])
			continue;
		random_seed(i);
		round_trips(i, "moderation_ns=0", scaled(200000));
		round_trips(i, "", scaled(40000));
		round_trips(i, "poll_ns=5us", scaled(4000));
		round_trips(i, "sleep_ns=1 sleep_every=2", scaled(4000));
		_exit(0);
	}
	for (size_t i = 0; i < ARRAY_SIZE(callers); i++)
		reap(callers[i]);
	round_trips(0, "", scaled(8000));
	EXPECT_GE(totals().completed - before, scaled(1000000));
}

TEST(watermark_never_leaves_the_line_masked)
{
	static const char *const marks[] = {
		"depth=1", "depth=2", "depth=4 high_watermark=4 low_watermark=3",
		"depth=8 high_watermark=1 low_watermark=0", "depth=8 sleep_ns=1 sleep_every=5",
	};
	const __u32 stuck = HALFSYNC_STATE_MASKED | HALFSYNC_STATE_THROTTLED;
	struct halfsync_event events[20] = {};

	random_seed(0);
	interrupt_on(SIGALRM);
	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		int fd = pipeline("shards=1 max_write=0 %s", marks[i]);

		for (__u64 round = 0; round < 50 + scaled(1000); round++) {
			int count = 1 + random_below(ARRAY_SIZE(events));

			alarm(PATIENCE_S);
			pin_to_cpu(round / 16);
			ASSERT_EQ(count, submit_batch(fd, events, count, NULL));
			ASSERT_EQ(0, sys(fsync(fd)));
		}
		EVENTUALLY(!(stats_of(fd).state & stuck));
		EXPECT_GT(check_ledger(counters_of(fd)).throttles, 0U);
		close(fd);
	}
}

static const char *const debugfs_files[] = {
	DEBUGFS "/stats", DEBUGFS "/default/stats", DEBUGFS "/default/config",
	DEBUGFS "/default/shards", DEBUGFS "/default/latency",
};

static atomic_bool stop;
static atomic_int writes, reads;

static void *use_device(void *unused)
{
	random_seed(1);
	while (!stop) {
		int fd = open(DEVICE, O_RDWR | O_NONBLOCK);

		if (fd >= 0) {
			/* A device that can be opened is ready. */
			CHECK(write(fd, "x", 1) == 1 || errno == EAGAIN);
			writes++;
			close(fd);
		} else {
			CHECK(errno == ENOENT || errno == ENODEV || errno == ENXIO);
		}
		sleep_ns(random_below(4 * MS));
	}
	return unused;
}

static void *use_debugfs(void *unused)
{
	char text[4096];

	random_seed(2);
	while (!stop) {
		int fd = open(debugfs_files[random_below(ARRAY_SIZE(debugfs_files))], O_RDONLY);

		if (fd >= 0) {
			reads += read(fd, text, sizeof(text)) > 0;
			close(fd);
		}
		sleep_ns(random_below(4 * MS));
	}
	return unused;
}

TEST(users_race_with_insmod_and_rmmod)
{
	pthread_t device, debugfs;

	module_unload();
	random_seed(0);
	device = start_thread(use_device, NULL);
	debugfs = start_thread(use_debugfs, NULL);
	for (__u64 round = 0; round < 8 + scaled(40) || !writes || !reads; round++) {
		ASSERT_EQ(0, module_insert("rate=2k depth=16 sleep_us=100 max_write=8"));
		sleep_ns(random_below(20 * MS));
		EVENTUALLY(!module_remove());
	}
	stop = true;
	pthread_join(device, NULL);
	pthread_join(debugfs, NULL);
}

TEST(debugfs_files_held_across_a_reload)
{
	char text[4096];

	for (size_t i = 0; i < ARRAY_SIZE(debugfs_files); i++) {
		int fd;

		module_load("rate=1k depth=16");
		fd = open(debugfs_files[i], O_RDONLY);
		ASSERT_EQ(1, read(fd, text, 1));
		ASSERT_EQ(0, module_remove());
		EXPECT_EQ(-EIO, sys(read(fd, text, sizeof(text))));
		EXPECT_EQ(-EIO, sys(lseek(fd, 2, SEEK_SET)));
		/* Half are closed with no module loaded. */
		if (i % 2)
			module_load("");
		EXPECT_EQ(-EIO, sys(pread(fd, text, sizeof(text), 0)));
		close(fd);
	}
}

TEST(debugfs_files_outlive_their_pipeline)
{
	static const char *const names[] = { "config", "stats", "shards", "latency" };
	char path[128], text[4096];
	int fd, files[ARRAY_SIZE(names)];

	module_load("");
	fd = pipeline("depth=8");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		snprintf(path, sizeof(path), DEBUGFS "/%s/%s", stats_of(fd).name, names[i]);
		files[i] = open(path, O_RDONLY);
		ASSERT_EQ(1, read(files[i], text, 1));
	}
	close(fd);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		EXPECT_EQ(-EIO, sys(pread(files[i], text, sizeof(text), 0)));
}
