// SPDX-License-Identifier: GPL-2.0
/* Checks the schedule that the module and the tool share against arithmetic. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <common/arrivals.h>

#define DRAWS	2000000

static struct schedule schedule;
static __u64 seed;
static int failures;

static void expect_near(const char *what, double got, double wanted, double tolerance)
{
	bool near = fabs(got - wanted) <= tolerance * wanted;

	printf("%s: %g, %s %g\n", what, got, near ? "as" : "NOT", wanted);
	failures += !near;
}

static struct halfsync_config usual(__u64 arrival, __u64 rate, __u64 burst, __u64 shards)
{
	return (struct halfsync_config){
		.arrival = arrival, .rate = rate, .burst = burst, .shards = shards, .seed = seed,
		.tenants = 1, .hog = 1, .sleep_every = 1,
	};
}

static struct arrivals begin(struct halfsync_config config, struct halfsync_load load, __u32 shard)
{
	struct arrivals arrivals;

	schedule = (struct schedule){ .load = load };
	schedule_init(&schedule, &config);
	arrivals_init(&arrivals, &schedule, shard);
	return arrivals;
}

static void exponential_times(void)
{
	struct halfsync_config config = usual(HALFSYNC_PERIODIC, 1, 1, 1);
	double sum = 0, over[6] = { };

	config.work_ns = 10000;
	begin(config, (struct halfsync_load){ .work.flags = HALFSYNC_EXPONENTIAL }, 0);
	for (int n = 0; n < DRAWS; n++) {
		__u64 ns = schedule_work_ns(&schedule, schedule_id(0, n));

		sum += ns;
		for (int means = 1; means < 6; means++)
			over[means] += ns > means * config.work_ns;
	}
	expect_near("mean", sum / DRAWS, 10000, 0.004);
	for (int means = 1; means < 6; means++)
		expect_near("tail", over[means] / DRAWS, exp(-means), 0.04);
}

static void shares(void)
{
	const struct halfsync_mix mix = { 0, 2, { { 500000, 5000, 0 }, { 100, 200000, 0 } } };
	const struct halfsync_mix sleep_mix = { 0, 1, { { 9, 100000, 0 } } };
	struct halfsync_config config = usual(HALFSYNC_PERIODIC, 1, 1, 1);
	double sum = 0, longer = 0, shorter = 0, both = 0, slow = 0;

	config.work_ns = 2000;
	begin(config, (struct halfsync_load){ .work = mix, .sleep = sleep_mix }, 0);
	for (int n = 0; n < DRAWS; n++) {
		__u64 id = schedule_id(n % 3, n / 3), ns = schedule_work_ns(&schedule, id);

		sum += ns;
		longer += ns == 500000;
		shorter += ns == 100;
		both += ns == 100 && schedule_sleep_ns(&schedule, id);
		slow += schedule_is_slow(&schedule, id);
	}
	expect_near("first share", longer / DRAWS, 0.005, 0.05);
	expect_near("second share", shorter / DRAWS, 0.2, 0.01);
	expect_near("work and sleep are unrelated", both / DRAWS, 0.2 * 0.1, 0.03);
	expect_near("slow", slow / DRAWS, 1 - 0.995 * 0.9, 0.01);
	expect_near("mean", sum / DRAWS, 4110, 0.03);
	expect_near("stated mean", schedule.mean_work_ns, 4110, 0);
	expect_near("longest", schedule.longest_work_ns, 500000, 0);
}

/* Sums of k exponential gaps have a variance of k, at every level of the halving. */
static void poisson_gaps(void)
{
	for (int k = 1; k <= 1024; k *= 4) {
		struct arrivals a = begin(usual(HALFSYNC_POISSON, 1000, 1, 1),
					  (struct halfsync_load){ }, 0);
		double squares = 0, over = 0, sums = DRAWS / k;

		for (int i = 0; i < sums; i++) {
			__u64 from_ns = a.next_ns;

			/* One more, so that the sums do not line up with the halves. */
			for (int gap = 0; gap <= k; gap++)
				arrivals_take(&a);
			squares += pow((a.next_ns - from_ns) / 1e6 - (k + 1), 2);
			over += a.next_ns - from_ns > 6e6;
		}
		expect_near("variance", squares / sums, k + 1, 10 / sqrt(sums));
		if (k == 1)
			expect_near("two gaps over six means", over / sums, 7 * exp(-6), 0.03);
	}
}

/* In an M/M/1 queue at a load of r, the mean wait is r / (1 - r) services. */
static void queueing(void)
{
	struct halfsync_config config = usual(HALFSYNC_POISSON, 80000, 1, 1);
	struct arrivals a;
	double free_ns = 0, waited_ns = 0;

	config.work_ns = 10000;
	a = begin(config, (struct halfsync_load){ .work.flags = HALFSYNC_EXPONENTIAL }, 0);
	for (int n = 0; n < 5 * DRAWS; n++, arrivals_take(&a)) {
		waited_ns += fmax(free_ns - a.next_ns, 0);
		free_ns = fmax(free_ns, a.next_ns) + schedule_work_ns(&schedule, schedule_id(0, n));
	}
	expect_near("mean wait", waited_ns / (5 * DRAWS), 40000, 0.03);
}

static void skip_beside_take(struct halfsync_config config, __u32 shard)
{
	struct arrivals taker = begin(config, (struct halfsync_load){ }, shard), skipper = taker;
	double gap_ns = 1e9 * config.shards / config.rate, differences = 0;
	__u64 now_ns = 0;

	for (int round = 0; round < 200 && now_ns < ABI_YEAR; round++) {
		__u64 random = scramble(seed + round), before = taker.taken;

		now_ns += gap_ns * (random % (2 << (random >> 32) % 18));
		while (taker.next_ns <= now_ns)
			arrivals_take(&taker);
		differences += arrivals_skip(&skipper, now_ns) != taker.taken - before ||
			       skipper.next_ns != taker.next_ns || skipper.ended != taker.ended;
	}
	expect_near("skips that differ", differences, 0, 0);
	failures += !taker.taken;
}

static void skipping(void)
{
	static const __u64 rates[] = { 1, 77777, ABI_MAX_RATE };
	struct halfsync_config config = usual(HALFSYNC_POISSON, ABI_MAX_RATE, 1, 1);
	struct arrivals taker, skipper;

	/* Across the ends of blocks. */
	taker = begin(config, (struct halfsync_load){ }, 0);
	skipper = taker;
	while (taker.next_ns <= 40 * ABI_MS)
		arrivals_take(&taker);
	expect_near("40 million", arrivals_skip(&skipper, 40 * ABI_MS), taker.taken, 0);
	expect_near("a year", arrivals_skip(&skipper, ABI_YEAR), ABI_YEAR, 1e-6);

	for (int i = 0; i < 36; i++) {
		config = usual(i % 2 ? HALFSYNC_POISSON : HALFSYNC_BURST, rates[i / 2 % 3],
			       i / 6 % 2 ? 7 : 1, 3);
		config.count = i / 12 == 1 ? 100001 : 0;
		config.duration_ns = i / 12 == 2 ? 100001 * ABI_SECOND / config.rate : 0;
		skip_beside_take(config, i % 3);
	}
}

/* However the shards divide them, the events add up to the count. */
static void counts(void)
{
	for (int i = 0; i < 2000; i++) {
		struct halfsync_load load = { .window = i % 2 ? 1 + scramble(seed + i) % 9 : 0 };
		struct halfsync_config config =
			usual(i % 2 ? HALFSYNC_CLOSED : HALFSYNC_BURST, 1,
			      i % 2 ? 1 : 1 + i % 7, 1 + i % 5);
		__u64 sum = 0;

		config.count = 1 + i / 11;
		config.keys = i % 3;
		for (__u32 shard = 0; shard < config.shards; shard++)
			sum += begin(config, load, shard).quota;
		if (sum != config.count)
			expect_near("events", sum, config.count, 0);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "exponential", exponential_times }, { "shares", shares },
		{ "poisson", poisson_gaps }, { "queueing", queueing },
		{ "skipping", skipping }, { "counts", counts },
	};

	for (size_t i = 0; argc == 3 && i < sizeof(cases) / sizeof(*cases); i++) {
		if (strcmp(argv[1], cases[i].name))
			continue;
		seed = strtoull(argv[2], NULL, 0);
		cases[i].run();
		return !!failures;
	}
	fputs("usage: schedule CASE SEED\n", stderr);
	return 2;
}
