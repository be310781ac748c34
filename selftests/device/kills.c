// SPDX-License-Identifier: GPL-2.0
/*
 * SIGKILL at random moments, with a full queue, a stalled reader and 1 s sleepers.
 *
 * test-guest: default
 * test-guest: --icount
 */
#include "support/harness.h"

/* Draining this would take minutes. */
#define STUCK	"shards=1 depth=128 sleep_ns=1s max_write=8 records"
#define VICTIMS	5

/* Only the instruction clock is safe from a busy host. */
static __u64 time_to_die(void)
{
	return (strcmp(getenv("HALFSYNC_CLOCK") ?: "", "instructions") ? PATIENCE_S : 2) * SECOND;
}

static void kill_all(const pid_t *victims, int count)
{
	__u64 killed_ns[VICTIMS];
	int status;

	for (int i = 0; i < count; i++) {
		sleep_ns(random_below(1 << random_below(26)));
		killed_ns[i] = now_ns();
		CHECK(!kill(victims[i], SIGKILL));
	}
	for (int i = 0; i < count; i++) {
		CHECK_EQ(waitpid(victims[i], &status, 0), victims[i]);
		CHECK_EQ(status, SIGKILL);
		CHECK(now_ns() - killed_ns[i] < time_to_die());
	}
}

static _Noreturn void keep_calling(int fd, int role)
{
	struct halfsync_event event = { .flags = HALFSYNC_KEYED };
	struct halfsync_record record;

	for (;;) {
		if (role == 0)
			CHECK(read(fd, &record, sizeof(record)) > 0);
		else if (role == 1)
			CHECK(!fsync(fd));
		else if (role == 2)
			CHECK(submit(fd, event) == 1 || errno == ENOBUFS);
		else
			CHECK(write(fd, "x", 1) == 1 || errno == ENOBUFS);
		sleep_ns(200 * US);
	}
}

static void kill_users(int policy)
{
	int fd = pipeline(STUCK " workers=1 policy=%d", policy);
	pid_t victims[VICTIMS];

	set_nonblocking(fd, true);
	for (int i = 0; i < 300; i++)
		submit(fd, (struct halfsync_event){ .flags = HALFSYNC_KEYED });
	set_nonblocking(fd, false);

	for (__u64 round = 0; round < 1 + scaled(5); round++) {
		for (int role = 0; role < VICTIMS; role++) {
			victims[role] = fork_child();
			if (!victims[role])
				keep_calling(fd, role);
		}
		kill_all(victims, VICTIMS);
	}
}

TEST(writers_and_readers)
{
	pid_t owners[HALFSYNC_CALLER_RUNS + 1];

	for (size_t policy = 0; policy < ARRAY_SIZE(owners); policy++) {
		owners[policy] = fork_child();
		if (!owners[policy]) {
			random_seed(policy);
			kill_users(policy);
			_exit(0);
		}
	}
	for (size_t policy = 0; policy < ARRAY_SIZE(owners); policy++)
		reap(owners[policy]);
	EXPECT_GT(check_ledger(totals()).cancelled, 0U);
}

/* Tells the parent once it has a backlog, then waits in one way or another. */
static _Noreturn void own(const char *settings, int announce)
{
	int fd = pipeline(STUCK " rate=5000 %s", settings);

	start(fd);
	EVENTUALLY(counters_of(fd).in_flight >= 100);
	CHECK_EQ(write(announce, "", 1), 1);
	switch (random_below(4)) {
	case 0:
		close(fd);
		break;
	case 1:
		shut_down(fd);
		break;
	case 2:
		fsync(fd);
	}
	for (;;)
		pause();
}

TEST(owners)
{
	static const char *const kinds[3 * VICTIMS] = {
		"workers=2", "max_workers=8 keys=3", "workers=1 stages=3",
		"workers=2 children=8", "workers=2 children=4 child_mode=pool",
		"workers=1 children=2 child_mode=block", "workers=1 policy=drop-oldest rings",
		"workers=1 policy=caller-runs tenants=2", "mechanism=leader-followers workers=2",
		"mechanism=workqueue", "mechanism=workqueue-unbound", "mechanism=workqueue-fifo",
		"mechanism=kthread-worker", "mechanism=threaded", "mechanism=oneshot",
	};
	__u64 cancelled = totals().cancelled;
	pid_t victims[VICTIMS];
	int announce[2];
	char byte;

	for (__u64 round = 0; round < 3 * scaled(2); round++) {
		for (int i = 0; i < VICTIMS; i++) {
			ASSERT_EQ(0, pipe(announce));
			random_seed(round * VICTIMS + i);
			victims[i] = fork_child();
			if (!victims[i])
				own(kinds[round % 3 * VICTIMS + i], announce[1]);
			close(announce[1]);
			ASSERT_EQ(1, read(announce[0], &byte, 1));
			close(announce[0]);
		}
		set_context("round %llu", round);
		kill_all(victims, VICTIMS);
		EXPECT_GT(check_ledger(totals()).cancelled, cancelled);
		cancelled = totals().cancelled;
	}
}

TEST(creators)
{
	random_seed(0);
	for (__u64 round = 0; round < 10 + scaled(50); round++) {
		pid_t victim = fork_child();

		while (!victim) {
			int fd = random_pipeline("records");

			start(fd);
			submit(fd, (struct halfsync_event){});
			close(fd);
		}
		sleep_ns(random_below(30 * MS));
		kill_all(&victim, 1);
		check_ledger(totals());
	}
	EXPECT_EQ(0U, private_workers());
}

TEST(rmmod)
{
	pid_t victim;

	module_load("shards=1 depth=128 workers=1 sleep_us=1000000 rate=5k");
	EVENTUALLY(totals().in_flight >= 100);
	victim = fork_child();
	if (!victim)
		_exit(module_remove());
	EVENTUALLY(access(DEVICE, F_OK));
	kill_all(&victim, 1);
	EXPECT_EQ(-ENOENT, sys(access("/sys/module/halfsync", F_OK)));
}
