// SPDX-License-Identifier: GPL-2.0
/* Who goes first: keys, tenants, priorities, deadlines, stages and children. */
#include <sched.h>

#include "support/harness.h"

TEST(keys_keep_order_and_run_in_parallel)
{
	static struct halfsync_record last[64];
	int fd = pipeline("shards=1 keys=64 workers=8 sleep_ns=50us rate=1000000 records");
	struct halfsync_record previous = {};
	__u64 overlaps = 0;

	start(fd);
	for (__u64 i = 0; i < 1000 + scaled(10000); i++) {
		struct halfsync_record record = next_record(fd);

		ASSERT_LT(record.key, ARRAY_SIZE(last));
		ASSERT_GE(record.seq, last[record.key].seq);
		ASSERT_GE(record.start_ns, last[record.key].done_ns);
		overlaps += record.start_ns < previous.done_ns;
		last[record.key] = record;
		previous = record;
	}
	EXPECT_GT(overlaps, 0U);
}

TEST(keys_keep_order_while_the_pool_grows)
{
	struct traffic traffic = {
		.fd = pipeline("shards=2 min_workers=1 max_workers=32 depth=64 %s",
			       "sleep_ns=2ms sleep_every=3 max_write=8 records"),
		.writers = 3,
		.count = 200 + scaled(2000),
		.keys = 8,
	};

	random_seed(0);
	traffic_start(&traffic);
	EXPECT_GT(traffic_finish(&traffic).workers, 2U);
}

TEST(busy_key_does_not_stall_the_others)
{
	int fd = pipeline("shards=1 depth=256 workers=2 sleep_ns=20ms records");
	struct halfsync_event events[101];
	int ahead = 0;

	for (int i = 0; i <= 100; i++)
		events[i] = (struct halfsync_event){ .key = i == 100, .flags = HALFSYNC_KEYED };
	ASSERT_EQ(101, submit_batch(fd, events, 101, NULL));
	while (next_record(fd).key != 1)
		ahead++;
	EXPECT_LT(ahead, 50);
}

static void modest_tenant_is_served(const char *policy)
{
	int fd = pipeline("policy=%s shards=1 depth=16 workers=1 tenants=2 sleep_ns=2ms", policy);
	struct halfsync_event hog[8] = {}, modest = { .tenant = 1 };
	struct halfsync_stats stats;
	const __u64 rounds = 10;

	set_nonblocking(fd, true);
	for (__u64 round = 0; round < rounds; round++) {
		/* A share is 8 places, and the modest tenant never needs more than one. */
		for (int i = 0; i < 100; i++)
			submit_batch(fd, hog, 8, NULL);
		CHECK_EQ(submit(fd, modest), 1);
		for (int i = 0; i < 100; i++)
			submit_batch(fd, hog, 8, NULL);
		EVENTUALLY(stats_of(fd).tenants[1].completed == round + 1);
	}
	shut_down(fd);
	stats = stats_of(fd);
	close(fd);
	check_ledger(stats.counters);
	CHECK_EQ(stats.tenants[1].offered, rounds);
	CHECK_EQ(stats.tenants[0].offered + rounds, stats.counters.offered);
	CHECK(stats.tenants[0].completed > rounds);
}

TEST(hog_leaves_room_for_a_modest_tenant)
{
	for (int policy = 0; policy_names[policy]; policy++)
		modest_tenant_is_served(policy_names[policy]);
	EXPECT_GT(totals().rejected, 0U);
	EXPECT_GT(totals().evicted, 0U);
}

/*
 * Queues events behind one that holds the only worker, and puts their tags in the
 * order served. Tries again if the worker came back before all were queued.
 */
static void serve(const char *settings, struct halfsync_event *events, int count, int *order)
{
	for (__u64 hold_ns = 10 * MS;; hold_ns *= 2) {
		int fd = pipeline("shards=1 depth=64 workers=1 sleep_ns=%llu records %s", hold_ns,
				  settings);
		bool held;

		for (int i = 0; i < count; i++)
			events[i].tag = i;
		hold_workers(fd, 1);
		CHECK_EQ(submit_batch(fd, events, count, NULL), count);
		EVENTUALLY(stats_of(fd).stages[0].admitted > (__u64)count);
		held = !counters_of(fd).completed;
		next_record(fd);
		for (int i = 0; i < count; i++)
			order[i] = next_record(fd).tag;
		close(fd);
		if (held)
			return;
	}
}

TEST(tenants_take_turns)
{
	struct halfsync_event events[12] = { [9 ... 11].tenant = 1 };
	int order[12], modest = 0;

	serve("tenants=2", events, 12, order);
	for (int i = 0; i < 6; i++)
		modest += events[order[i]].tenant;
	EXPECT_EQ(3, modest);
}

TEST(urgent_events_overtake_without_starving_others)
{
	struct halfsync_event events[20] = { [4 ... 19].flags = HALFSYNC_URGENT };
	int order[20], ordinary = 0;

	serve("", events, 20, order);
	EXPECT_EQ(4, order[0]);
	EXPECT_EQ(5, order[1]);
	for (int i = 0; i < 10; i++)
		ordinary += order[i] < 4;
	EXPECT_GE(ordinary, 1);
	EXPECT_LE(ordinary, 3);
}

TEST(urgency_does_not_break_a_key)
{
	struct halfsync_event events[6] = {
		[0 ... 2].flags = HALFSYNC_KEYED,
		[3 ... 5].flags = HALFSYNC_KEYED | HALFSYNC_URGENT,
	};
	int order[6];

	serve("", events, 6, order);
	for (int i = 0; i < 6; i++)
		EXPECT_EQ(i, order[i]);
}

TEST(deadline_sheds_stale_events)
{
	int fd = pipeline("shards=1 workers=1 sleep_ns=50ms deadline_ns=120ms records");
	struct halfsync_event events[20] = {};
	struct halfsync_counters c;
	__u64 expired = 0;

	ASSERT_EQ(20, submit_batch(fd, events, 20, NULL));
	for (int i = 0; i < 20; i++) {
		struct halfsync_record record = next_record(fd);

		if (!record.status)
			continue;
		EXPECT_EQ(ETIMEDOUT, (int)record.status);
		EXPECT_GE(record.done_ns - record.due_ns, 120 * MS);
		expired++;
	}
	shut_down(fd);
	c = check_ledger(counters_of(fd));
	EXPECT_EQ(expired, c.expired);
	EXPECT_GE(expired, 10U);
}

TEST(slow_last_stage_pushes_back_to_the_source)
{
	int fd = pipeline("shards=1 depth=4 workers=1 stages=3 work_stage=3 sleep_ns=5ms %s",
			  "rate=5000");
	struct sched_param above_the_workers = { .sched_priority = 60 };
	struct halfsync_stats stats;

	start(fd);
	EVENTUALLY(counters_of(fd).completed > 30);
	/* So this task runs the moment that the last event ends, before its handler returns. */
	pin_to_cpu(0);
	ASSERT_EQ(0, sched_setscheduler(0, SCHED_FIFO, &above_the_workers));
	shut_down(fd);
	stats = stats_of(fd);
	check_ledger(stats.counters);
	EXPECT_GT(stats.counters.throttles, 0U);
	EXPECT_EQ(stats.counters.offered, stats.counters.completed + stats.counters.overrun);
	EXPECT_EQ(4U, stats.stages[2].queued_max);
	for (int stage = 0; stage < 3; stage++) {
		EXPECT_EQ(stats.counters.completed, stats.stages[stage].handled);
		EXPECT_LE(stats.stages[stage].queued_max, 4U);
	}
}

TEST(blocking_on_children_deadlocks_and_continuing_does_not)
{
	for (int mode = 0; child_mode_names[mode]; mode++) {
		int fd = pipeline("shards=1 depth=1 workers=1 children=8 child_mode=%d records",
				  mode);
		struct halfsync_counters c;

		ASSERT_EQ(1, sys(write(fd, "x", 1)));
		EXPECT_EQ(mode == HALFSYNC_CHILD_BLOCK ? ETIMEDOUT : 0,
			  (int)next_record(fd).status);
		shut_down(fd);
		c = check_ledger(counters_of(fd));
		EXPECT_EQ(c.children_spawned, c.children_completed);
		EXPECT_EQ(8 * c.completed, c.expired ? 0 : c.children_completed);
		close(fd);
	}
}

/* On a preemptible kernel this parent runs as soon as its child wakes it. */
TEST(a_parent_that_blocks_ends_before_the_next_of_its_key)
{
	int fd = pipeline("shards=1 workers=1 children=1 child_mode=%d records",
			  HALFSYNC_CHILD_POOL);
	struct sched_param above_its_child = { .sched_priority = 60 };
	struct halfsync_event events[16];
	__u32 parent, error;

	ASSERT_EQ(1, sys(write(fd, "x", 1)));
	parent = next_record(fd).pid;
	ASSERT_EQ(0, sched_setscheduler(parent, SCHED_FIFO, &above_its_child));
	for (int i = 0; i < 16; i++)
		events[i] = (struct halfsync_event){ .tag = i, .flags = HALFSYNC_KEYED };
	ASSERT_EQ(16, submit_batch(fd, events, 16, &error));
	for (int i = 0; i < 16; i++) {
		struct halfsync_record record = next_record(fd);

		EXPECT_EQ(i, (int)record.tag);
		EXPECT_EQ(parent, record.pid);
	}
}

TEST(pool_grows_for_sleepers_and_shrinks_when_idle)
{
	int fd = pipeline("shards=1 min_workers=2 max_workers=12 sleep_ns=100ms");
	struct halfsync_event events[64] = {};

	EXPECT_EQ(2U, counters_of(fd).workers);
	/* Far from full, the queue is no reason to grow. The blocked workers are. */
	ASSERT_EQ(64, submit_batch(fd, events, 64, NULL));
	ASSERT_EQ(0, fsync(fd));
	EXPECT_GT(counters_of(fd).workers, 2U);
	EXPECT_LE(counters_of(fd).workers, 12U);
	EVENTUALLY(counters_of(fd).workers == 2);
}

TEST(one_event_wakes_at_most_one_worker)
{
	int fd = pipeline("shards=1 workers=8 records");

	for (int i = 0; i < 200; i++) {
		ASSERT_EQ(1, sys(write(fd, "x", 1)));
		next_record(fd);
	}
	EXPECT_LE(counters_of(fd).wakeups, 200U);
}
