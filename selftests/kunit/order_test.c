// SPDX-License-Identifier: GPL-2.0
/* What runs next: keys, priorities, tenants, deadlines and continuations. */
#include "rig.h"

static void set_urgent(struct rig *rig, const char *names)
{
	for (; *names; names++)
		rig_job(rig, *names)->item.flags |= HALFSYNC_URGENT;
}

static void set_tenant(struct rig *rig, const char *names, u8 tenant)
{
	for (; *names; names++)
		rig_job(rig, *names)->item.tenant = tenant;
}

static void expect_order(struct rig *rig, const char *submitted, const char *log)
{
	rig_start(rig);
	rig_submit(rig, submitted, 0);
	rig_step_all(rig);
	EXPECT_LOG(rig, log);
}

/* The job is slow: other workers run whatever they can meanwhile. */
static void let_others_run(struct rig *rig, struct job *job)
{
	rig_step_all(rig);
}

static void plain_and_keyed_items_keep_their_order(struct kunit *test)
{
	rig_set_key(test->priv, "c", 1);
	expect_order(test->priv, "abcde", "abcde");
}

static void a_slow_key_stalls_only_itself(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig_set_key(rig, "abc", 0);
	rig_set_key(rig, "xy", 1ULL << 32);
	rig_job(rig, 'a')->action = let_others_run;
	expect_order(rig, "abxcy1", "ax1ybc");
}

static void a_key_outranks_urgency(struct kunit *test)
{
	rig_set_key(test->priv, "aB", 7);
	set_urgent(test->priv, "BC");
	expect_order(test->priv, "aBC", "CaB");
}

static void eviction_passes_the_key_on(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig->config.policy = HALFSYNC_DROP_OLDEST;
	rig->config.depth = 2;
	rig_set_key(rig, "abcd", 7);
	expect_order(rig, "abcd", "-a-bcd");
}

static void urgent_items_overtake_without_starving(struct kunit *test)
{
	set_urgent(test->priv, "ABCDEFGHI");
	expect_order(test->priv, "abcABCDEFGHI", "ABCDaEFGHbIc");
}

static void tenants_take_turns(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig->config.tenants = HALFSYNC_MAX_TENANTS;
	set_tenant(rig, "12", 3);
	set_tenant(rig, "XYZ", HALFSYNC_MAX_TENANTS - 1);
	expect_order(rig, "abcdXYZ12", "a1Xb2YcZd");
}

static void a_tenant_fills_only_its_share(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig->config.policy = HALFSYNC_REJECT;
	rig->config.depth = 4;
	rig->config.tenants = 2;
	set_tenant(rig, "XY", 1);
	rig_start(rig);
	rig_submit(rig, "ab", 0);
	rig_submit(rig, "cd", -ENOBUFS);
	rig_submit(rig, "XY", 0);
}

static void a_tenant_evicts_only_its_own(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig->config.policy = HALFSYNC_DROP_OLDEST;
	rig->config.depth = 4;
	rig->config.tenants = 2;
	set_tenant(rig, "X", 1);
	expect_order(rig, "Xabcd", "-a-bcXd");
}

static void stale_items_are_shed(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig->now_ns = 100;
	rig_job(rig, 'a')->item.deadline_ns = 99;
	rig_job(rig, 'b')->item.deadline_ns = 100;
	rig_set_key(rig, "ac", 7);
	expect_order(rig, "abc", "~abc");
	EXPECT_STAT(rig, expired, 1);
}

static void children_go_first_and_the_parent_resumes(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig_job(rig, 'a')->children = "123";
	rig_job(rig, 'a')->more_children = "4";
	expect_order(rig, "ab", "a123+a4+ab");
	EXPECT_STAT(rig, handled, 2);
	EXPECT_STAT(rig, children_completed, 4);
}

static void a_parent_keeps_its_key_until_its_last_child_ends(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig_set_key(rig, "ab", 7);
	rig_job(rig, 'a')->children = "12";
	rig_job(rig, '1')->action = let_others_run;
	expect_order(rig, "abx", "a12x+ab");
}

static void a_parent_keeps_its_slot_and_finishes_in_a_drain(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig->config.depth = 1;
	rig_job(rig, 'a')->children = "12345678";
	rig_start(rig);
	rig_submit(rig, "a", 0);
	halfsync_step(rig->queue, 0);
	rig_submit(rig, "b", -EAGAIN);
	KUNIT_EXPECT_EQ(test, halfsync_drain(rig->queue), 0);
	EXPECT_LOG(rig, "a12345678+a");
}

static void cannot_spawn(struct rig *rig, struct job *job)
{
	struct halfsync_batch children = {};

	halfsync_batch_add(&children, &rig_job(rig, '9')->item);
	KUNIT_EXPECT_EQ(rig->test, halfsync_spawn(rig->queue, &job->item, &children), -EINVAL);
}

static void cannot_spawn_nothing(struct rig *rig, struct job *job)
{
	struct halfsync_batch none = {};

	KUNIT_EXPECT_EQ(rig->test, halfsync_spawn(rig->queue, &job->item, &none), -EINVAL);
}

static void spawning_is_once_and_one_level_deep(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig_job(rig, 'a')->children = "1";
	rig_job(rig, 'a')->action = cannot_spawn;
	rig_job(rig, '1')->action = cannot_spawn;
	rig_job(rig, 'b')->action = cannot_spawn_nothing;
	expect_order(rig, "ab", "a1+ab");
	cannot_spawn(rig, rig_job(rig, 'a'));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(plain_and_keyed_items_keep_their_order),
	KUNIT_CASE(a_slow_key_stalls_only_itself),
	KUNIT_CASE(a_key_outranks_urgency),
	KUNIT_CASE(eviction_passes_the_key_on),
	KUNIT_CASE(urgent_items_overtake_without_starving),
	KUNIT_CASE(tenants_take_turns),
	KUNIT_CASE(a_tenant_fills_only_its_share),
	KUNIT_CASE(a_tenant_evicts_only_its_own),
	KUNIT_CASE(stale_items_are_shed),
	KUNIT_CASE(children_go_first_and_the_parent_resumes),
	KUNIT_CASE(a_parent_keeps_its_key_until_its_last_child_ends),
	KUNIT_CASE(a_parent_keeps_its_slot_and_finishes_in_a_drain),
	KUNIT_CASE(spawning_is_once_and_one_level_deep),
	{}
};

static struct kunit_suite order_suite = {
	.name = "halfsync_order",
	.init = rig_stepped_init,
	.exit = rig_stepped_exit,
	.test_cases = cases,
};
kunit_test_suite(order_suite);
