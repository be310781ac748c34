// SPDX-License-Identifier: GPL-2.0
/* The trials that decide on holds, against devices that exist only as arithmetic. */
#include <kunit/test.h>

/* halfsync.ko does not export these functions. */
#include "queue/moderation.c"

#define BOUND_NS	(100 * NSEC_PER_USEC)
#define RESTS		20000

/**
 * struct device_model - a load on one shard
 * @gap_ns: the time between events; in a closed loop, from an answer to the next event
 * @item_ns: how long each runs
 * @closed: the device has one request in flight, and waits for its answer
 */
struct device_model {
	u64 gap_ns;
	u64 item_ns;
	bool closed;
};

/* Returns the percentage of the time that is spent in holds. */
static u64 play(struct hsq_moderation *m, u64 *now_ns, struct device_model device)
{
	u64 began_ns = *now_ns, held_ns = 0;

	for (int i = 0; i < RESTS; i++) {
		if (hsq_moderation_pays(m, *now_ns, device.item_ns)) {
			*now_ns += BOUND_NS;
			held_ns += BOUND_NS;
			m->events += device.closed ? 1 : BOUND_NS / device.gap_ns;
		} else {
			*now_ns += device.gap_ns;
			m->events++;
		}
	}
	return 100 * held_ns / (*now_ns - began_ns);
}

static u64 held_percent(u32 depth, struct device_model device)
{
	struct hsq_moderation m;
	u64 now_ns = NSEC_PER_SEC;

	hsq_moderation_init(&m, BOUND_NS, depth);
	return play(&m, &now_ns, device);
}

static const struct device_model stream = { .gap_ns = 10000, .item_ns = 1000 };
static const struct device_model loop = { .gap_ns = 10000, .item_ns = 1000, .closed = true };

static void a_stream_keeps_its_holds(struct kunit *test)
{
	KUNIT_EXPECT_GE(test, held_percent(1024, stream), 95);
}

static void a_closed_loop_gives_them_up(struct kunit *test)
{
	KUNIT_EXPECT_LE(test, held_percent(1024, loop), 10);
}

static void rare_events_get_none(struct kunit *test)
{
	struct device_model rare = { .gap_ns = BOUND_NS * 2 / 3, .item_ns = 1000 };

	KUNIT_EXPECT_EQ(test, held_percent(1024, rare), 0);
}

static void long_items_get_none(struct kunit *test)
{
	struct device_model slow = { .gap_ns = 40000, .item_ns = 30000 };

	KUNIT_EXPECT_EQ(test, held_percent(1024, slow), 0);
}

static void a_device_that_a_hold_would_fill_gets_none(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, held_percent(16, stream), 0);
}

static void the_choice_follows_the_load(struct kunit *test)
{
	struct hsq_moderation m;
	u64 now_ns = NSEC_PER_SEC;

	hsq_moderation_init(&m, BOUND_NS, 1024);
	play(&m, &now_ns, stream);
	play(&m, &now_ns, loop);
	KUNIT_EXPECT_LE(test, play(&m, &now_ns, loop), 10);
	KUNIT_EXPECT_GE(test, play(&m, &now_ns, stream), 90);
}

static void an_empty_hold_is_the_last(struct kunit *test)
{
	struct hsq_moderation m;
	u64 now_ns = NSEC_PER_SEC;

	hsq_moderation_init(&m, BOUND_NS, 1024);
	play(&m, &now_ns, stream);
	KUNIT_ASSERT_TRUE(test, hsq_moderation_pays(&m, now_ns, stream.item_ns));
	KUNIT_EXPECT_FALSE(test, hsq_moderation_pays(&m, now_ns + BOUND_NS, stream.item_ns));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_stream_keeps_its_holds),
	KUNIT_CASE(a_closed_loop_gives_them_up),
	KUNIT_CASE(rare_events_get_none),
	KUNIT_CASE(long_items_get_none),
	KUNIT_CASE(a_device_that_a_hold_would_fill_gets_none),
	KUNIT_CASE(the_choice_follows_the_load),
	KUNIT_CASE(an_empty_hold_is_the_last),
	{}
};

static struct kunit_suite moderation_suite = {
	.name = "halfsync_moderation",
	.test_cases = cases,
};
kunit_test_suite(moderation_suite);
