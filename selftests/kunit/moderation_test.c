// SPDX-License-Identifier: GPL-2.0
/* Interrupt moderation, against periodic sources in simulated time. */
#include <kunit/test.h>

#include "queue/moderation.h"

#define BOUND_NS	85000
#define MAX_EVENTS	256
#define SETTLING	200
#define MEASURED	200

/* The holds that a source met once the estimate had settled, and its events. */
struct holds {
	u64 min, max, events;
};

/* @burst events arrive together every @period_ns. */
static struct holds offer(struct moderation *m, u64 period_ns, u64 burst)
{
	u64 now_ns = m->last_ns, next_ns = now_ns + period_ns, hold = 0;
	struct holds holds = { .min = U64_MAX };

	for (int i = 0; i < SETTLING + MEASURED; i++) {
		u64 events = 0;

		now_ns = hold ? now_ns + hold : next_ns;
		for (; next_ns <= now_ns; next_ns += period_ns)
			events += burst;
		hold = moderation_observe(m, now_ns, events, hold);
		if (i >= SETTLING) {
			holds.min = min(holds.min, hold);
			holds.max = max(holds.max, hold);
			holds.events += events;
		}
	}
	return holds;
}

static struct moderation quiet(u64 bound_ns, u64 max_events)
{
	struct moderation m = { .bound_ns = bound_ns, .max_events = max_events };

	moderation_reset(&m);
	return m;
}

static struct holds holds_for(u64 period_ns, u64 burst)
{
	struct moderation m = quiet(BOUND_NS, MAX_EVENTS);

	return offer(&m, period_ns, burst);
}

static void low_rates_are_never_held(struct kunit *test)
{
	for (u64 period = BOUND_NS * 5 / 8; period < NSEC_PER_SEC; period += period / 4)
		KUNIT_EXPECT_EQ_MSG(test, holds_for(period, 1).max, 0, "period %llu", period);
}

static void bursts_are_never_held(struct kunit *test)
{
	for (u64 burst = 2; burst <= 1024; burst *= 2) {
		KUNIT_EXPECT_EQ(test, holds_for(BOUND_NS, burst).max, 0);
		KUNIT_EXPECT_EQ(test, holds_for(NSEC_PER_MSEC, burst).max, 0);
	}
}

static void high_rates_are_held_for_the_bound(struct kunit *test)
{
	struct holds holds = holds_for(10000, 1);

	KUNIT_EXPECT_EQ(test, holds.min, BOUND_NS);
	KUNIT_EXPECT_EQ(test, holds.max, BOUND_NS);
}

static void the_hold_grows_with_the_rate(struct kunit *test)
{
	u64 previous = 0;

	for (u64 gap = 2 * BOUND_NS; gap >= 1000; gap -= 500) {
		struct moderation m = quiet(BOUND_NS, MAX_EVENTS);
		u64 hold = 0;

		for (int i = 0; i < SETTLING; i++)
			hold = moderation_observe(&m, m.last_ns + gap, 1, false);
		KUNIT_EXPECT_GE_MSG(test, hold, previous, "gap %llu", gap);
		KUNIT_EXPECT_LE(test, hold, BOUND_NS);
		previous = hold;
	}
	KUNIT_EXPECT_GT(test, previous, 0);
}

/*
 * A steady source is either always held or never, whatever came before it. The
 * exception is the narrow band where a hold is as long as the gap, so that a tick
 * and an interrupt are worth the same.
 */
static void steady_rates_do_not_oscillate(struct kunit *test)
{
	const u64 step = 250;
	u64 undecided_ns = 0;

	for (u64 period = 1000; period < BOUND_NS; period += step) {
		struct moderation m = quiet(BOUND_NS, MAX_EVENTS);
		struct holds rising = offer(&m, period, 1), falling;

		offer(&m, 1000, 1);
		falling = offer(&m, period, 1);
		if (!(rising.min && falling.min) && (rising.max || falling.max))
			undecided_ns += step;
		/* Holding must not add interrupts. */
		KUNIT_ASSERT_GE_MSG(test, min(rising.events, falling.events), MEASURED * 9 / 10,
				    "period %llu", period);
	}
	KUNIT_EXPECT_LE(test, undecided_ns, BOUND_NS / 20);
}

static void an_empty_tick_ends_the_hold(struct kunit *test)
{
	struct moderation m = quiet(BOUND_NS, MAX_EVENTS);

	offer(&m, 1000, 1);
	KUNIT_EXPECT_EQ(test, moderation_observe(&m, m.last_ns + BOUND_NS, 0, true), 0);
}

static void a_hold_fits_the_queue(struct kunit *test)
{
	struct moderation m = quiet(BOUND_NS, 16);

	KUNIT_EXPECT_LE(test, offer(&m, 2000, 1).max, 17 * 2000);
	m = quiet(BOUND_NS, 0);
	KUNIT_EXPECT_EQ(test, offer(&m, 2000, 1).max, 0);
}

static void a_bound_of_zero_is_off(struct kunit *test)
{
	struct moderation m = quiet(0, MAX_EVENTS);

	KUNIT_EXPECT_EQ(test, offer(&m, 100, 1).max, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(low_rates_are_never_held),
	KUNIT_CASE(bursts_are_never_held),
	KUNIT_CASE(high_rates_are_held_for_the_bound),
	KUNIT_CASE(the_hold_grows_with_the_rate),
	KUNIT_CASE(steady_rates_do_not_oscillate),
	KUNIT_CASE(an_empty_tick_ends_the_hold),
	KUNIT_CASE(a_hold_fits_the_queue),
	KUNIT_CASE(a_bound_of_zero_is_off),
	{}
};

static struct kunit_suite moderation_suite = {
	.name = "halfsync_moderation",
	.test_cases = cases,
};
kunit_test_suite(moderation_suite);
