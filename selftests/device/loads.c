// SPDX-License-Identifier: GPL-2.0
/* struct halfsync_load: what it accepts, and that the device keeps to its schedule. */
#include <sys/sysinfo.h>

#include "support/harness.h"

#include <common/arrivals.h>

static int try_load(struct halfsync_create *request, const struct halfsync_load *load)
{
	request->load = (unsigned long)load;
	return try_create(request);
}

static int loaded(const char *settings, struct halfsync_load load)
{
	struct halfsync_create request = request_of(settings);
	int fd = try_load(&request, &load);

	if (fd < 0)
		fatal(__FILE__, __LINE__, "%s: %s", strerror(-fd), request.error);
	return fd;
}

static void check_refused(const char *settings, int error, const char *reason,
			  struct halfsync_load load)
{
	struct halfsync_create request = request_of(settings);
	int fd = try_load(&request, &load);

	set_context("%s: wanted '%s', got '%s'", settings, reason, request.error);
	CHECK_EQ(fd, -error);
	CHECK(strstr(request.error, reason));
}

#define REFUSED(settings, reason, ...) \
	check_refused(settings, EINVAL, reason, (struct halfsync_load){ __VA_ARGS__ })
#define EVENTS(...) \
	.replay = (unsigned long)&(struct two_events){ { __VA_ARGS__ } }, .replay_count = 2

struct two_events {
	struct halfsync_replay_event at[2];
};

TEST(bad_loads_are_refused_with_the_reason)
{
	REFUSED("", "flags", .flags = 16);
	REFUSED("", "reserved", .reserved[49] = 1);
	REFUSED("", "delay_ns", .delay_ns = 1000000001);
	REFUSED("", "work has unknown flags", .work.flags = 2);
	REFUSED("", "0 to 8 shares", .sleep.count = 9);
	REFUSED("", "unused shares", .work.shares[7].ppm = 1);
	REFUSED("", "unknown flags", .work = { 0, 1, { { 1, 1, 2 } } });
	REFUSED("", "0 to 100000000 ns", .work = { 0, 1, { { 100 * MS + 1, 1, 0 } } });
	REFUSED("", "0 to 1000000000 ns", .sleep = { 0, 1, { { SECOND + 1, 1, 0 } } });
	REFUSED("", "add up", .work = { 0, 2, { { 1, ~0U, 0 }, { 1, 2, 0 } } });
	REFUSED("mechanism=inline", "sleep", .sleep = { 0, 1, { { 1, 1, 0 } } });
	REFUSED("mechanism=inline", "work_ns", .work = { 0, 1, { { 101 * US, 1, 0 } } });
	REFUSED("mechanism=softirq work_ns=11us", "exponential",
		.work.flags = HALFSYNC_EXPONENTIAL);

	REFUSED("", "need arrival closed", .window = 1);
	REFUSED("arrival=closed", "window", .window = 0);
	REFUSED("arrival=closed", "1 to 4096", .window = HALFSYNC_MAX_WINDOW + 1);
	REFUSED("arrival=closed", "response_ns", .window = 1, .response_ns = ~0ULL);
	REFUSED("arrival=closed burst=2", "burst", .window = 1);
}

TEST(bad_replays_are_refused_with_the_reason)
{
	const char *replay = "arrival=replay shards=2";
	struct halfsync_create request = request_of("");

	REFUSED(replay, "events to replay", .replay_count = 0);
	REFUSED(replay, "10000000", .replay_count = HALFSYNC_MAX_REPLAY + 1);
	REFUSED("", "needs arrival replay", EVENTS({ }));
	REFUSED("", "needs arrival replay", .flags = HALFSYNC_LOAD_REPLAY_WORK);
	REFUSED("arrival=replay count=1", "count", EVENTS({ }));
	REFUSED(replay, "event 1: it is out of order", EVENTS({ .time_ns = 1 }));
	REFUSED(replay, "event 1: it is out of order", EVENTS({ .shard = 1 }));
	REFUSED(replay, "event 1: its shard", EVENTS({ }, { .shard = 2 }));
	REFUSED("arrival=replay shards=2 keys=1", "its shard", EVENTS({ }, { .shard = 1 }));
	REFUSED(replay, "a year", EVENTS({ }, { .time_ns = ABI_YEAR + 1 }));
	REFUSED(replay, "event 0: its work_ns", EVENTS({ .work_ns = 100 * MS + 1 }));
	REFUSED("arrival=replay shards=2 keys=4", "its key", EVENTS({ .key = 1 }),
		.flags = HALFSYNC_LOAD_REPLAY_KEYS);
	check_refused(replay, EFAULT, "replay", (struct halfsync_load){
		.replay = (unsigned long)end_of_memory() - 24, .replay_count = 2 });
	EXPECT_EQ(-EFAULT, try_load(&request, end_of_memory() - 8));
}

TEST(replays_count_in_the_budget)
{
	struct halfsync_load load = { .replay_count = 1000000 };
	size_t bytes = load.replay_count * sizeof(struct halfsync_replay_event);
	const char *settings = "arrival=replay shards=1 depth=1 workers=1 max_write=0";
	void *zeros = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fds[HALFSYNC_MAX_PIPELINES], count = 0;
	struct sysinfo info;

	ASSERT_EQ(0, sysinfo(&info));
	load.replay = (unsigned long)zeros;
	/* Other pipelines fill the budget far more quickly than replays would. */
	for (;; count++) {
		struct halfsync_create request = request_of("shards=1 depth=2048 workers=1");

		fds[count] = try_create(&request);
		if (fds[count] < 0)
			break;
	}
	check_refused(settings, ENOSPC, "replay needs 23 MiB", load);
	close(fds[--count]);
	close(fds[--count]);
	/* There is room for one, and then for one again. */
	close(loaded(settings, load));
	REFUSED("", "needs arrival replay", .replay = load.replay,
		.replay_count = load.replay_count);
	close(loaded(settings, load));
	while (count)
		close(fds[--count]);
}

/* Returns how many records it read, all of which were the schedule's events. */
static __u64 check_records(int fd, struct halfsync_load load)
{
	static struct schedule schedule;
	struct halfsync_record record;
	struct halfsync_stats stats;
	__u64 count;

	start(fd);
	EVENTUALLY(!(stats_of(fd).state & HALFSYNC_STATE_GENERATING));
	shut_down(fd);
	stats = stats_of(fd);
	check_ledger(stats.counters);
	schedule = (struct schedule){ .load = load, .replay = (void *)(unsigned long)load.replay };
	schedule_init(&schedule, &stats.config);
	for (count = 0; read(fd, &record, sizeof(record)) > 0; count++) {
		struct halfsync_event wanted = schedule_event(&schedule, record.shard, record.seq);
		__u64 id = schedule_id(record.shard, record.seq);
		struct arrivals arrivals;

		/* Among the events that are due at its time, there is one with its number. */
		arrivals_init(&arrivals, &schedule, record.shard);
		if (record.due_ns > stats.started_ns)
			arrivals_skip(&arrivals, record.due_ns - stats.started_ns - 1);
		CHECK(arrivals.taken <= record.seq);
		CHECK_EQ(arrivals.next_ns, record.due_ns - stats.started_ns);
		arrivals_skip(&arrivals, arrivals.next_ns);
		CHECK(arrivals.taken > record.seq);
		CHECK_EQ(record.key, wanted.key);
		CHECK_EQ(record.tenant, wanted.tenant);
		CHECK_EQ(record.flags & (HALFSYNC_KEYED | HALFSYNC_URGENT), wanted.flags);
		CHECK(record.done_ns - record.start_ns >= schedule_sleep_ns(&schedule, id));
	}
	CHECK_EQ(count, stats.counters.completed);
	close(fd);
	return count;
}

TEST(every_mechanism_gets_the_same_events_whichever_it_loses)
{
	__u64 offered = 0;
	char settings[200];

	for (int mechanism = 0; mechanism < HALFSYNC_MECHANISMS; mechanism++) {
		struct halfsync_load load = { };
		struct halfsync_counters before = totals(), after;

		if (mechanism == HALFSYNC_MECH_NAPI && access("/proc/net", F_OK))
			continue;
		if (mechanism_facts[mechanism].may_sleep)
			load.sleep = (struct halfsync_mix){ 0, 1, { { 2 * MS, 100000, 0 } } };
		snprintf(settings, sizeof(settings),
			 "mechanism=%d arrival=poisson burst=3 rate=50000000 duration_ns=30ms shards=2 depth=8 seed=%llu records",
			 mechanism, setting("HALFSYNC_SEED", 1));
		EXPECT_GE(check_records(loaded(settings, load), load), 16U);
		after = totals();
		EXPECT_GT(after.overrun, before.overrun);
		offered = offered ?: after.offered - before.offered;
		EXPECT_EQ(offered, after.offered - before.offered);
	}
}

/* Far more than the generator fills in at one go. */
TEST(a_deep_fifo_keeps_what_fits_of_a_burst)
{
	const char *fitting = "shards=1 depth=3000 rate=1 burst=3000 count=3000 records";
	const char *too_long = "shards=1 depth=3000 rate=1 burst=9000 count=9000 records";
	struct halfsync_load none = { };

	EXPECT_EQ(3000U, check_records(loaded(fitting, none), none));
	EXPECT_EQ(3000U, check_records(loaded(too_long, none), none));
}

TEST(a_replay_gives_its_events)
{
	static const struct halfsync_replay_event events[] = {
		{ 0, 0, 3 * MS, 2, 0 }, { 5 * MS, US, 0, 0, 0 }, { 5 * MS, 0, MS, 2, 0 },
		{ 7, 0, 2 * MS, 1, 1 }, { 9 * MS, 0, 0, 1, 1 },
	};
	struct halfsync_load load = {
		.replay = (unsigned long)events, .replay_count = ARRAY_SIZE(events),
		.flags = HALFSYNC_LOAD_REPLAY_WORK | HALFSYNC_LOAD_REPLAY_SLEEP |
			 HALFSYNC_LOAD_REPLAY_KEYS,
	};

	EXPECT_EQ(5U, check_records(loaded("arrival=replay shards=2 keys=3 urgent_every=2 records",
					   load), load));
}

TEST(a_closed_loop_goes_on_whatever_becomes_of_its_events)
{
	static const char *const endings[] = {
		"", "depth=1", "depth=2 policy=reject", "depth=2 policy=drop-oldest",
		"deadline_ns=1", "depth=2 tenants=2", "depth=1 mechanism=threaded",
		"stages=2 children=2",
	};
	char settings[200];

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		int fd;

		snprintf(settings, sizeof(settings),
			 "arrival=closed count=100 shards=2 workers=1 sleep_ns=100us %s",
			 endings[i]);
		fd = loaded(settings,
			    (struct halfsync_load){ .window = 9, .response_ns = i % 2 * US });
		start(fd);
		EVENTUALLY(!(stats_of(fd).state & HALFSYNC_STATE_GENERATING));
		shut_down(fd);
		EXPECT_EQ(100U, check_ledger(counters_of(fd)).offered);
		EXPECT_LE(counters_of(fd).queued_max, strstr(settings, "children") ? 15U : 5U);
		close(fd);
	}
}

TEST(a_stamp_gives_a_written_event_its_time_and_its_draws)
{
	int fd = loaded("shards=1 sleep_ns=20ms sleep_every=7 first_seq=1 max_write=5 rings",
			(struct halfsync_load){ .flags = HALFSYNC_LOAD_STAMPED });
	struct {
		struct halfsync_stamp stamp;
		char payload[8];
	} bytes = { { 12345, schedule_id(0, 6) }, "hello" };
	struct halfsync_record record;
	__u64 before_ns;

	ASSERT_EQ(21, write(fd, &bytes, 21));
	record = next_record(fd);
	EXPECT_EQ(12345U, record.due_ns);
	EXPECT_EQ(5, record.length);
	EXPECT_EQ(0x3610a686U, record.crc);
	EXPECT_GE(record.done_ns - record.start_ns, 20 * MS);

	/* No event is due after it has arrived, and any id will do. */
	bytes.stamp = (struct halfsync_stamp){ ~0ULL, ~0ULL };
	before_ns = now_ns();
	ASSERT_EQ(1, submit(fd, (struct halfsync_event){ .payload = (unsigned long)&bytes }));
	record = next_record(fd);
	EXPECT_GE(record.due_ns, before_ns);
	EXPECT_LE(record.due_ns, record.irq_ns);

	EXPECT_EQ(-EINVAL, sys(write(fd, &bytes, 15)));
	EXPECT_EQ(-EMSGSIZE, sys(write(fd, &bytes, 22)));
	EXPECT_EQ(-EFAULT, submit(fd, (struct halfsync_event){ }));
	EXPECT_EQ(2U, check_ledger(counters_of(fd)).offered);
}

TEST(random_loads_run_or_are_refused)
{
	int accepted = 0, refused = 0;

	random_seed(0);
	for (__u64 round = 0; round < 60 + scaled(200); round++) {
		struct halfsync_create request =
			request_of("shards=2 depth=2 workers=1 max_write=8 work_ns=1us");
		struct halfsync_replay_event events[3] = { { }, { .time_ns = 1 }, { .shard = 1 } };
		struct halfsync_load load = { .work = { 1, 1, { { 1, 1, 1 } } } };
		struct halfsync_stamp stamp = { random_u64(), random_u64() };
		__u32 *words = random_below(4) ? (__u32 *)&load : (__u32 *)events;
		size_t size = words == (__u32 *)events ?
			      sizeof(events) : offsetof(typeof(load), reserved);
		int fd;

		set_context("round %llu", round);
		request.config.arrival = random_below(HALFSYNC_REPLAY + 1);
		request.config.rate = 1ULL << random_below(30);
		load.window = request.config.arrival == HALFSYNC_CLOSED ? 1 + random_below(8) : 0;
		load.flags = HALFSYNC_LOAD_STAMPED;
		if (request.config.arrival == HALFSYNC_REPLAY) {
			load.replay = (unsigned long)events;
			load.replay_count = ARRAY_SIZE(events);
			load.flags |= random_below(4);
		}
		if (random_below(3))
			words[random_below(size / 4)] = (1U << random_below(24)) - random_below(3);

		fd = try_load(&request, &load);
		if (fd < 0) {
			ASSERT_TRUE(fd == -EINVAL || fd == -EFAULT || fd == -ENOSPC);
			ASSERT_NE(0, request.error[0]);
			refused++;
			continue;
		}
		start(fd);
		ASSERT_EQ(16, write(fd, &stamp, sizeof(stamp)));
		shut_down(fd);
		check_ledger(counters_of(fd));
		close(fd);
		accepted++;
	}
	EXPECT_GT(accepted, 0);
	EXPECT_GT(refused, 0);
}
