// SPDX-License-Identifier: GPL-2.0
/* The validator, the worst that it accepts, and the limits of the whole module. */
/* test-time: slow */
#include <linux/capability.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include "support/harness.h"

static void check_refusal(struct halfsync_create request, int error, const char *word)
{
	CHECK_EQ(try_create(&request), -error);
	if (!strstr(request.error, word))
		fatal(__FILE__, __LINE__, "no '%s' in '%s'", word, request.error);
}

TEST(one_step_outside_each_range_is_named)
{
	for (const struct abi_field *field = config_fields; field->name; field++) {
		struct halfsync_create request = request_of("");
		char limit[32];

		set_context("%s", field->name);
		snprintf(limit, sizeof(limit), "%llu", field->max);
		*abi_at(&request.config, field) = field->max + 1;
		if (field->max + 1 != HALFSYNC_DEFAULT) {
			check_refusal(request, EINVAL, field->name);
			check_refusal(request, EINVAL, field->words ? field->words[0] : limit);
		}
		*abi_at(&request.config, field) = field->min - 1;
		if (field->min)
			check_refusal(request, EINVAL, field->name);
	}
	EXPECT_EQ(0U, private_workers());
}

TEST(impossible_mixtures_are_refused_with_the_reason)
{
	static const char *const cases[][2] = {
		{ "depth=8 high_watermark=9", "high_watermark" },
		{ "high_watermark=4 low_watermark=4", "low_watermark" },
		{ "min_workers=3 max_workers=2", "workers" },
		{ "moderation_ns=9999", "moderation_ns" },
		{ "depth=2 tenants=3", "tenants" },
		{ "stages=2 work_stage=3", "work_stage" },
		{ "ring_entries=3 rings", "ring_entries" },
		{ "latency_budget_ns=1us sleep_ns=1s", "latency_budget" },
		{ "mechanism=inline sleep_ns=1", "sleep" },
		{ "mechanism=softirq sleep_ns=1", "sleep" },
		{ "mechanism=inline work_ns=100001", "work_ns" },
		{ "mechanism=softirq work_ns=100001", "work_ns" },
		{ "mechanism=inline work_ns=100us shards=1 rate=5001", "half a CPU" },
		{ "arrival=periodic burst=2", "burst" },
		{ "hog=2", "tenants" },
		{ "child_mode=pool", "children" },
		{ "children=1 child_mode=block policy=drop-oldest", "drop-oldest" },
		{ "mechanism=threaded workers=2", "workers" },
		{ "mechanism=workqueue rate=1 policy=backpressure", "reject" },
		{ "mechanism=workqueue keys=2 rate=1", "keys" },
		{ "mechanism=threaded policy=drop-oldest", "policy" },
		{ "mechanism=oneshot children=1", "children" },
		{ "mechanism=kthread-worker stages=2", "stages" },
		{ "mechanism=leader-followers tenants=2", "tenants" },
		{ "mechanism=workqueue-fifo deadline_ns=1s", "deadline" },
	};
	struct halfsync_create request = request_of("");

	request.flags = 1 << 31;
	check_refusal(request, EINVAL, "flags");
	request = request_of("");
	request.reserved[26] = 1;
	check_refusal(request, EINVAL, "reserved");
	request = request_of("");
	request.cpus[15] = 1ULL << 63;
	check_refusal(request, EINVAL, "cpus");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		check_refusal(request_of(cases[i][0]), EINVAL, cases[i][1]);
	EXPECT_EQ(0U, private_workers());
}

TEST(defaults_are_filled_in)
{
	struct halfsync_create request = request_of("");
	int fd = try_create(&request);
	struct halfsync_stats stats = stats_of(fd);

	EXPECT_EQ(0, memcmp(&request.config, &stats.config, sizeof(stats.config)));
	EXPECT_EQ((__u64)get_nprocs(), stats.config.shards);
	EXPECT_EQ(HALFSYNC_BACKPRESSURE, stats.config.policy);
	EXPECT_EQ(1024U, stats.config.depth);
	EXPECT_EQ(768U, stats.config.high_watermark);
	EXPECT_EQ(256U, stats.config.low_watermark);
	EXPECT_EQ(2U, stats.config.min_workers);
	EXPECT_EQ(256U, stats.config.max_workers);
}

TEST(creation_that_cannot_reply_leaves_nothing)
{
	struct halfsync_create *request = end_of_memory() - getpagesize();
	int next_fd = dup(0);

	close(next_fd);
	*request = request_of("depth=1");
	ASSERT_EQ(0, mprotect(request, getpagesize(), PROT_READ));
	EXPECT_EQ(-EFAULT, try_create(request));
	EXPECT_EQ(-EBADF, sys(fcntl(next_fd + 1, F_GETFD)));
	EXPECT_EQ(0U, private_workers());
}

/* Creates pipelines until one is refused, and closes them. Returns how many fitted. */
static int exhaust(const char *settings, const char *reason)
{
	int fds[HALFSYNC_MAX_PIPELINES + 1], count;
	struct halfsync_create request;

	for (count = 0; count <= HALFSYNC_MAX_PIPELINES; count++) {
		request = request_of(settings);
		fds[count] = try_create(&request);
		if (fds[count] < 0)
			break;
		CHECK_EQ(submit(fds[count], (struct halfsync_event){}), 1);
	}
	check_refusal(request_of(settings), ENOSPC, reason);
	for (int i = 0; i < count; i++)
		close(fds[i]);
	/* What they used is free again. */
	close(pipeline("%s", settings));
	return count;
}

TEST(pipeline_limit)
{
	EXPECT_EQ(HALFSYNC_MAX_PIPELINES,
		  exhaust("shards=1 depth=1 workers=1 max_write=0", "pipelines"));
}

TEST(memory_limit)
{
	struct sysinfo info;
	__u64 each = 2 * 4096 * 4096, used;

	ASSERT_EQ(0, sysinfo(&info));
	check_refusal(request_of("shards=1024 depth=65536 workers=1"), ENOSPC, "RAM");
	/* The payloads of a full FIFO and queue are most of a pipeline. */
	used = each * exhaust("shards=1 depth=4096 max_write=4096 workers=1", "RAM");
	EXPECT_LE(used, info.totalram * info.mem_unit / 4);
}

TEST(thread_limit)
{
	__u64 cpus = get_nprocs_conf();
	int fitted = exhaust("shards=1 depth=1 max_write=0 workers=200", "threads");

	EXPECT_EQ(512 * cpus / (200 - 2 * cpus), (__u64)fitted);
}

TEST(nobody_takes_all_the_threads)
{
	__u64 cpus = get_nprocs_conf();
	struct halfsync_event events[16] = {};
	struct halfsync_create request;
	int fd;

	/* Use up the threads that pipelines may start with, to the last. */
	for (int shared = 128; shared; shared /= 2) {
		do {
			char settings[64];

			sprintf(settings, "shards=1 depth=1 workers=%llu", 2 * cpus + shared);
			request = request_of(settings);
		} while (try_create(&request) >= 0);
	}
	/* These would each grow to 256 workers a shard. */
	for (int i = 0; i < 2; i++) {
		fd = pipeline("rate=2000 sleep_ns=1s max_write=0");
		start(fd);
		EVENTUALLY(counters_of(fd).workers >= 64 * cpus);
	}
	EVENTUALLY(counters_of(fd).completed);

	fd = pipeline("sleep_ns=1s");
	ASSERT_EQ(16, submit_batch(fd, events, 16, NULL));
	EVENTUALLY(counters_of(fd).workers > 2 * cpus);
}

TEST(choosing_real_time_needs_cap_sys_nice)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct caps[2];

	ASSERT_EQ(0, syscall(SYS_capget, &header, caps));
	caps[0].effective &= ~CAP_TO_MASK(CAP_SYS_NICE);
	ASSERT_EQ(0, syscall(SYS_capset, &header, caps));

	check_refusal(request_of("sched=fifo"), EPERM, "CAP_SYS_NICE");
	check_refusal(request_of("priority=99"), EPERM, "CAP_SYS_NICE");
	check_refusal(request_of("mechanism=oneshot sched=rr"), EPERM, "CAP_SYS_NICE");
	close(pipeline("mechanism=oneshot"));
	close(pipeline("sched=other"));
}

/* Each runs without end, so the case ends only if userspace still gets to run. */
TEST(worst_settings_leave_the_machine_usable)
{
	static const char *const worst[] = {
		"depth=65536 payload=4096 moderation_ns=0",
		"depth=1 arrival=poisson moderation_ns=0 policy=reject",
		"depth=65536 arrival=poisson policy=drop-oldest keys=1000000000 tenants=16",
		"burst=65536 depth=65536 policy=sample urgent_every=2 deadline_ns=1",
		"shards=64 depth=16 workers=1 moderation_ns=10us time_every=1",
		"work_ns=100ms sched=fifo priority=99",
		"poll_ns=1s sched=rr priority=99",
		"shards=1 sleep_ns=1s max_workers=256",
		"sleep_ns=1 depth=16 stages=8 max_workers=8",
		"children=64 depth=64 sleep_ns=1 max_workers=16",
		"mechanism=inline shards=1 rate=5000 burst=2048 work_ns=100us payload=4096",
		"mechanism=inline shards=64 depth=256 payload=4096",
		"mechanism=softirq shards=1 rate=5000 burst=2048 work_ns=100us payload=4096",
		"mechanism=softirq payload=4096",
		"mechanism=workqueue depth=65536 sleep_ns=1s",
		"mechanism=oneshot work_ns=100ms",
		"mechanism=threaded depth=65536 payload=4096",
	};

	for (size_t i = 0; i < ARRAY_SIZE(worst); i++) {
		__u64 overrun = totals().overrun;
		pid_t child;

		TH_LOG("%s", worst[i]);
		child = fork_child();
		if (!child) {
			int fd = pipeline("rate=1000000000 max_write=0 %s", worst[i]);

			start(fd);
			sleep_ns(100 * MS + scaled(400 * MS));
			EVENTUALLY(counters_of(fd).interrupts);
			_exit(0);
		}
		reap(child);
		EXPECT_GT(check_ledger(totals()).overrun, overrun);
	}
}
