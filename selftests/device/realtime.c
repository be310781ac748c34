// SPDX-License-Identifier: GPL-2.0
/*
 * Beside any load, a FIFO-99 task waits 100 us at most, plus one handler that cannot be
 * preempted. The figure is in instructions, which a sanitizer multiplies.
 *
 * The guest keeps short lists of free pages for each CPU. Otherwise, as a pool grows, the
 * allocator moves thousands of pages with interrupts off.
 *
 * test-kernels: 6.12 7.3
 * test-guest: --icount --append sysctl.vm.percpu_pagelist_high_fraction=100000
 * test-time: slow
 * test-config: !KASAN !KCSAN
 */
#include <sched.h>
#include <time.h>

#include "support/harness.h"

#define BOUND_NS	(100 * US)
#define RUN_NS		(15 * MS)
/* No multiple of anything that the loads do. */
#define INTERVAL_NS	197003

static void set_policy(int policy, int priority)
{
	CHECK_EQ(sched_setscheduler(0, policy, &(struct sched_param) { priority }), 0);
}

/* As cyclictest does, sleeps until a time and sees how late it wakes. */
static __u64 longest_wait_ns(void)
{
	__u64 end_ns = now_ns() + RUN_NS, longest = 0;

	for (__u64 due_ns; (due_ns = now_ns() + INTERVAL_NS) < end_ns;) {
		struct timespec due = { due_ns / SECOND, due_ns % SECOND };
		__u64 waited;

		CHECK_EQ(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL), 0);
		waited = now_ns() - due_ns;
		longest = waited > longest ? waited : longest;
	}
	return longest;
}

static __u64 wait_beside(unsigned int mechanism, const char *settings)
{
	int fd = pipeline("mechanism=%u max_write=0 %s", mechanism, settings);
	__u64 waited;

	/* Let the kernel finish freeing the last pipeline. */
	sleep_ns(200 * MS);
	set_policy(SCHED_FIFO, 99);
	start(fd);
	waited = longest_wait_ns();
	shut_down(fd);
	set_policy(SCHED_OTHER, 0);
	CHECK(check_ledger(counters_of(fd)).completed > 50);
	close(fd);
	printf(" %llu", waited / US);
	return waited;
}

/* Returns false if it waited too long beside any mechanism whose handler can do this. */
static bool waits_little(const char *settings, __u64 handler_ns)
{
	bool ok = true;

	printf("# %s:", settings);
	for (unsigned int mechanism = 0; mechanism < HALFSYNC_MECHANISMS; mechanism++) {
		const struct mechanism_facts *facts = &mechanism_facts[mechanism];

		if (!mechanism_is_built(mechanism) ||
		    (strstr(settings, "sleep") && !facts->may_sleep))
			continue;
		printf(" %s", mechanism_names[mechanism]);
		/* The kernel has chores of its own, so the median of three runs decides. */
		if (wait_beside(mechanism, settings) > BOUND_NS + handler_ns)
			for (int run = 0; run < 2; run++)
				ok &= wait_beside(mechanism, settings) <= BOUND_NS + handler_ns;
	}
	printf(" us\n");
	fflush(stdout);
	return ok;
}

TEST(bursts_of_work)
{
	EXPECT_TRUE(waits_little("rate=25000 burst=256 work_ns=20us", 20 * US));
}

TEST(flood)
{
	EXPECT_TRUE(waits_little("rate=100000000 arrival=poisson", 0));
}

TEST(flood_on_many_lines)
{
	EXPECT_TRUE(waits_little("rate=100000000 shards=64 depth=64 workers=1", 0));
}

TEST(longest_atomic_handlers_on_many_lines)
{
	EXPECT_TRUE(waits_little("rate=5000 arrival=poisson work_ns=100us shards=64 workers=1",
				 100 * US));
}

/* The CRC of such a payload takes 16 us on Linux 6.12, and 37 us on 7.3. */
TEST(largest_payloads)
{
	EXPECT_TRUE(waits_little("rate=1000000 depth=256 payload=4096", 37 * US));
}

TEST(largest_bursts)
{
	EXPECT_TRUE(waits_little("rate=2000000 depth=65536 burst=32768 count=32768", 0));
}

TEST(sleepers_that_wake_together)
{
	EXPECT_TRUE(waits_little("rate=25000 burst=64 sleep_ns=100us depth=64", 0));
}

TEST(handlers_that_would_keep_interrupts_off_are_refused)
{
	struct halfsync_create request =
		request_of("mechanism=inline rate=256000 work_ns=100us shards=64");

	EXPECT_EQ(-EINVAL, try_create(&request));
	EXPECT_TRUE(strstr(request.error, "half a CPU"));
}
