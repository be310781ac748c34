// SPDX-License-Identifier: GPL-2.0
/* What each overflow policy does with too much work, at depths 1, 2 and 1,024. */
#include "support/harness.h"

#define WORKERS	2
#define EXCESS	50

static const int depths[] = { 1, 2, 1024 };

FIXTURE(policy) {};

FIXTURE_VARIANT(policy) {
	enum halfsync_policy policy;
};

FIXTURE_VARIANT_ADD(policy, backpressure) { HALFSYNC_BACKPRESSURE };
FIXTURE_VARIANT_ADD(policy, reject) { HALFSYNC_REJECT };
FIXTURE_VARIANT_ADD(policy, drop_oldest) { HALFSYNC_DROP_OLDEST };
FIXTURE_VARIANT_ADD(policy, sample) { HALFSYNC_SAMPLE };
FIXTURE_VARIANT_ADD(policy, caller_runs) { HALFSYNC_CALLER_RUNS };

FIXTURE_SETUP(policy)
{
	ASSERT_EQ(0U, totals().in_flight);
	random_seed(variant->policy);
}

FIXTURE_TEARDOWN(policy)
{
	EXPECT_EQ(0U, counters_of(open_default(O_WRONLY)).offered);
}

static bool refuses(enum halfsync_policy policy)
{
	return policy == HALFSYNC_REJECT || policy == HALFSYNC_SAMPLE;
}

TEST_F(policy, flood_of_writers)
{
	for (size_t i = 0; i < 2 * ARRAY_SIZE(depths); i++) {
		int depth = depths[i / 2];
		struct traffic traffic = {
			.fd = pipeline("policy=%d depth=%d %s", variant->policy, depth,
				       "shards=1 workers=4 sleep_ns=100us max_write=8 records"),
			.writers = 3,
			.count = depth + 100 + scaled(1000),
			.keys = i % 2 * 4,
		};
		struct halfsync_counters c;

		traffic_start(&traffic);
		c = traffic_finish(&traffic);
		EXPECT_EQ(traffic.writers * traffic.count, c.offered);
		EXPECT_TRUE(!c.rejected || refuses(variant->policy));
		EXPECT_TRUE(!c.evicted || variant->policy == HALFSYNC_DROP_OLDEST);
		EXPECT_TRUE(!c.caller_ran || variant->policy == HALFSYNC_CALLER_RUNS);
	}
}

TEST_F(policy, flood_from_the_generator)
{
	for (size_t i = 0; i < ARRAY_SIZE(depths); i++) {
		int fd = pipeline("policy=%d depth=%d %s", variant->policy, depths[i],
				  "shards=2 workers=8 sleep_ns=1ms rate=10000000 max_write=0");
		struct halfsync_counters c;

		start(fd);
		EVENTUALLY(counters_of(fd).completed > 200);
		shut_down(fd);
		c = check_ledger(counters_of(fd));
		close(fd);
		EXPECT_LE(c.queued_max, (__u64)depths[i]);
		EXPECT_GT(c.overrun, 0U);
		EXPECT_EQ(refuses(variant->policy), c.rejected > 0);
		EXPECT_EQ(variant->policy == HALFSYNC_DROP_OLDEST, c.evicted > 0);
		EXPECT_EQ(0U, c.caller_ran);
	}
}

/* Offers @count events without waiting, and returns how many were accepted. */
static int offer(int fd, int count, __u32 refusal)
{
	static struct halfsync_event events[2 * 1024 + 2 * EXCESS];
	int accepted = 0;

	for (int left = count; left > 0; left -= !!refusal) {
		__u32 error;
		int taken = submit_batch(fd, events, left, &error);

		CHECK(!error || error == refusal);
		accepted += taken > 0 ? taken : 0;
		left -= taken > 0 ? taken : 0;
	}
	return accepted;
}

/* Returns false if the host was so slow that the workers came back too soon. */
static bool overfill(enum halfsync_policy policy, int depth)
{
	int fd = pipeline("policy=%d depth=%d high_watermark=%d workers=%d %s", policy, depth,
			  depth, WORKERS, "shards=1 sleep_ns=1s max_write=0");
	bool pushes_back = !refuses(policy) && policy != HALFSYNC_DROP_OLDEST;
	bool throttled, writable;
	struct halfsync_counters c;
	int accepted;

	hold_workers(fd, WORKERS);
	set_nonblocking(fd, true);
	if (pushes_back) {
		/* The device may fill before the queue has taken its share. */
		accepted = 0;
		EVENTUALLY((accepted += offer(fd, depth, EAGAIN)) >= 2 * depth);
		accepted += offer(fd, EXCESS, EAGAIN);
	} else {
		accepted = offer(fd, depth + EXCESS, ENOBUFS);
	}
	throttled = stats_of(fd).state & HALFSYNC_STATE_THROTTLED;
	writable = ready(fd, POLLOUT, 0) & POLLOUT;
	/* Last, so that it vouches for everything seen before. */
	c = counters_of(fd);
	if (c.completed)
		return false;

	CHECK_EQ(accepted, pushes_back ? 2 * depth : refuses(policy) ? depth : depth + EXCESS);
	CHECK_EQ(c.rejected, refuses(policy) ? EXCESS : 0);
	CHECK_EQ(c.evicted, policy == HALFSYNC_DROP_OLDEST ? EXCESS : 0);
	CHECK_EQ(c.in_flight, WORKERS + (pushes_back ? 2 : 1) * depth);
	CHECK_EQ(c.offered, c.in_flight + c.rejected + c.evicted);
	CHECK_EQ(c.queued, depth);
	CHECK_EQ(c.queued_max, depth);
	CHECK_EQ(throttled, pushes_back);
	CHECK_EQ(writable, !pushes_back);
	return true;
}

/* Each depth in a process of its own, whose exit cancels the sleepers. */
TEST_F(policy, excess_is_exact_while_workers_are_held)
{
	__u64 cancelled = totals().cancelled;
	pid_t children[ARRAY_SIZE(depths)];

	for (size_t i = 0; i < ARRAY_SIZE(depths); i++) {
		children[i] = fork_child();
		if (children[i])
			continue;
		for (int tries = 0; !overfill(variant->policy, depths[i]); tries++)
			CHECK(tries < 10);
		_exit(0);
	}
	for (size_t i = 0; i < ARRAY_SIZE(depths); i++)
		reap(children[i]);
	EXPECT_GT(check_ledger(totals()).cancelled, cancelled);
}

TEST_F(policy, shutdown_finishes_old_work_and_refuses_new)
{
	int fd = pipeline("policy=%d shards=1 depth=2 workers=1 children=2 sleep_ns=5ms",
			  variant->policy);
	struct halfsync_counters c;
	__u64 accepted = 0;

	for (int i = 0; i < 6; i++)
		accepted += write(fd, "x", 1) == 1;
	shut_down(fd);
	EXPECT_EQ(-ESHUTDOWN, sys(write(fd, "x", 1)));
	EXPECT_EQ(-ESHUTDOWN, submit(fd, (struct halfsync_event){ .flags = HALFSYNC_KEYED }));
	set_nonblocking(fd, true);
	EXPECT_EQ(-ESHUTDOWN, sys(write(fd, "x", 1)));

	c = check_ledger(counters_of(fd));
	EXPECT_EQ(6U, c.offered);
	EXPECT_EQ(accepted, c.completed + c.evicted);
	EXPECT_EQ(2 * c.completed, c.children_completed);
}

TEST(drop_oldest_delivers_the_last_event)
{
	__u64 evicted = 0;

	random_seed(0);
	for (__u64 round = 0; round < 6 + scaled(60); round++) {
		int depth = depths[round % ARRAY_SIZE(depths)];
		int fd = pipeline("policy=drop-oldest shards=1 workers=8 depth=%d %s", depth,
				  "sleep_ns=1ms max_write=0 records");
		__u64 count = depth + 10 + random_below(100), ended = 0;
		struct halfsync_record record;

		for (__u64 tag = 0; tag < count; tag++) {
			/* Unread records would make us wait. */
			for (; !(ready(fd, POLLOUT, 0) & POLLOUT); ended++)
				next_record(fd);
			ASSERT_EQ(1, submit(fd, (struct halfsync_event){ .tag = tag }));
		}
		for (; ended < count; ended++) {
			record = next_record(fd);
			/* Only a full queue of newer events pushes one out. */
			if (record.tag >= count - depth)
				ASSERT_EQ(0U, record.status);
		}
		evicted += counters_of(fd).evicted;
		close(fd);
	}
	EXPECT_GT(evicted, 0U);
}

TEST(sample_admits_one_in_n_above_the_watermark)
{
	int fd, accepted, tries = 0;

	do {
		ASSERT_LT(tries++, 10);
		fd = pipeline("policy=sample shards=1 workers=1 depth=64 high_watermark=8 %s",
			      "sample_every=5 sleep_ns=1s");
		hold_workers(fd, 1);
		accepted = offer(fd, 8 + 50, ENOBUFS);
	} while (counters_of(fd).completed);
	EXPECT_EQ(8 + 10, accepted);
	EXPECT_EQ(40U, counters_of(fd).rejected);
}

TEST(caller_runs_its_event_after_its_key)
{
	int fd = pipeline("policy=caller-runs shards=1 depth=1 workers=1 sleep_ns=20ms records");
	struct halfsync_event event = { .key = 7, .flags = HALFSYNC_KEYED };
	__u64 ran = 0, done_ns = 0, next = 0;

	while (ran < 3) {
		ASSERT_LT(event.tag, 500U);
		ASSERT_EQ(1, submit(fd, event));
		event.tag++;
		while (ready(fd, POLLIN, 0)) {
			struct halfsync_record record = next_record(fd);

			ASSERT_EQ(next++, record.tag);
			EXPECT_GE(record.start_ns, done_ns);
			done_ns = record.done_ns;
			EXPECT_EQ((pid_t)record.pid == getpid(),
				  !!(record.flags & HALFSYNC_CALLER_RAN));
			ran += !!(record.flags & HALFSYNC_CALLER_RAN);
		}
	}
	EXPECT_EQ(ran, counters_of(fd).caller_ran);
}
