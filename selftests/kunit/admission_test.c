// SPDX-License-Identifier: GPL-2.0
/* What gets into a queue: settings, policies, watermarks and shutdown. */
#include "rig.h"

static struct rig *start(struct kunit *test, enum halfsync_policy policy, u32 depth)
{
	struct rig *rig = test->priv;

	rig->config.policy = policy;
	rig->config.depth = depth;
	rig_start(rig);
	return rig;
}

static struct rig *start_with_device(struct kunit *test, enum halfsync_policy policy, u32 depth)
{
	rig_attach_device(test->priv);
	return start(test, policy, depth);
}

static void expect_refusal(struct kunit *test, struct halfsync_queue_config *config,
			   const char *word)
{
	const char *reason = "";
	struct halfsync_queue *queue = halfsync_create(config, &reason);

	KUNIT_EXPECT_EQ_MSG(test, PTR_ERR_OR_ZERO(queue), -EINVAL, "%s", word);
	KUNIT_EXPECT_NOT_NULL_MSG(test, strstr(reason, word), "'%s' lacks '%s'", reason, word);
	if (!IS_ERR(queue))
		halfsync_destroy(queue);
}

#define EXPECT_REFUSAL(rig, field, value, word) do {			\
	struct halfsync_queue_config config = (rig)->config;		\
									\
	config.field = (value);						\
	expect_refusal((rig)->test, &config, word);			\
} while (0)

static void bad_settings_are_refused_by_name(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig->config.depth = 8;
	rig->config.high_watermark = 4;
	EXPECT_REFUSAL(rig, policy, HALFSYNC_CALLER_RUNS + 1, "policy");
	EXPECT_REFUSAL(rig, sched, HALFSYNC_SCHED_RR + 1, "sched");
	EXPECT_REFUSAL(rig, shards, HALFSYNC_MAX_SHARDS + 1, "shards");
	EXPECT_REFUSAL(rig, depth, 0, "depth");
	EXPECT_REFUSAL(rig, depth, HALFSYNC_MAX_DEPTH + 1, "depth");
	EXPECT_REFUSAL(rig, high_watermark, 9, "high_watermark");
	EXPECT_REFUSAL(rig, low_watermark, 4, "low_watermark");
	EXPECT_REFUSAL(rig, sample_every, 0, "sample_every");
	EXPECT_REFUSAL(rig, tenants, 0, "tenants");
	EXPECT_REFUSAL(rig, tenants, 9, "tenants");
	EXPECT_REFUSAL(rig, min_workers, 0, "min_workers");
	EXPECT_REFUSAL(rig, max_workers, 1, "max_workers");
	EXPECT_REFUSAL(rig, max_workers, HALFSYNC_MAX_WORKERS + 1, "max_workers");
	EXPECT_REFUSAL(rig, priority, 0, "priority");
	EXPECT_REFUSAL(rig, priority, 100, "priority");
	EXPECT_REFUSAL(rig, moderation_ns, 1, "moderation_ns");
	EXPECT_REFUSAL(rig, moderation_ns, 10 * NSEC_PER_MSEC + 1, "moderation_ns");
	EXPECT_REFUSAL(rig, poll_ns, NSEC_PER_SEC + 1, "poll_ns");
	EXPECT_REFUSAL(rig, cpus, cpu_none_mask, "cpus");
}

static void missing_callbacks_are_refused_by_name(struct kunit *test)
{
	struct rig *rig = test->priv;

	EXPECT_REFUSAL(rig, name, NULL, "name");
	EXPECT_REFUSAL(rig, ops.run, NULL, "run");
	EXPECT_REFUSAL(rig, ops.child, NULL, "child");
	EXPECT_REFUSAL(rig, ops.resume, NULL, "resume");
	rig->config.policy = HALFSYNC_DROP_OLDEST;
	EXPECT_REFUSAL(rig, ops.drop, NULL, "drop");
	rig->config.policy = HALFSYNC_REJECT;
	rig_attach_device(rig);
	EXPECT_REFUSAL(rig, ops.drop, NULL, "drop");
}

static void bad_items_count_nothing(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig->config.ops.drop = NULL;
	rig_start(rig);
	rig_job(rig, 'a')->item.flags = 0x80;
	rig_job(rig, 'b')->item.tenant = 1;
	rig_job(rig, 'c')->item.deadline_ns = 1;
	rig_submit(rig, "abc", -EINVAL);
	KUNIT_EXPECT_EQ(test, halfsync_submit_wait(rig->queue, &rig_job(rig, 'a')->item), -EINVAL);
	EXPECT_STAT(rig, admitted, 0);
	EXPECT_STAT(rig, rejected, 0);
}

static void backpressure_says_try_again(struct kunit *test)
{
	struct rig *rig = start(test, HALFSYNC_BACKPRESSURE, 2);

	rig_submit(rig, "ab", 0);
	rig_submit(rig, "c", -EAGAIN);
	halfsync_step(rig->queue, 0);
	rig_submit(rig, "c", 0);
	rig_step_all(rig);
	EXPECT_LOG(rig, "abc");
	EXPECT_STAT(rig, rejected, 0);
}

static void reject_refuses_the_newest(struct kunit *test)
{
	struct rig *rig = start_with_device(test, HALFSYNC_REJECT, 3);

	rig_interrupt(rig, "abcde");
	rig_submit(rig, "f", -ENOBUFS);
	rig_step_all(rig);
	EXPECT_LOG(rig, "!d!eabc");
	EXPECT_STAT(rig, rejected, 3);
}

static void drop_oldest_keeps_the_newest(struct kunit *test)
{
	struct rig *rig = start_with_device(test, HALFSYNC_DROP_OLDEST, 2);

	rig_interrupt(rig, "abcd");
	rig_submit(rig, "e", 0);
	rig_step_all(rig);
	EXPECT_LOG(rig, "-a-b-cde");
	EXPECT_STAT(rig, evicted, 3);
}

static void sample_thins_above_the_watermark(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig->config.high_watermark = 2;
	rig->config.sample_every = 3;
	start_with_device(test, HALFSYNC_SAMPLE, 4);
	rig_interrupt(rig, "abcdefghijk");
	rig_step_all(rig);
	EXPECT_LOG(rig, "!c!d!f!g!i!j!kabeh");
}

static void caller_runs_only_when_full_and_blocking(struct kunit *test)
{
	struct rig *rig = start(test, HALFSYNC_CALLER_RUNS, 1);

	KUNIT_EXPECT_EQ(test, halfsync_submit_wait(rig->queue, &rig_job(rig, 'a')->item), 0);
	rig_submit(rig, "b", -EAGAIN);
	KUNIT_EXPECT_EQ(test, halfsync_submit_wait(rig->queue, &rig_job(rig, 'b')->item), 0);
	rig_step_all(rig);
	EXPECT_LOG(rig, "ba");
	EXPECT_STAT(rig, caller_ran, 1);
}

static void masks_at_high_and_unmasks_at_low(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig->config.high_watermark = 4;
	rig->config.low_watermark = 1;
	start_with_device(test, HALFSYNC_BACKPRESSURE, 6);
	rig_interrupt(rig, "abc");
	EXPECT_LOG(rig, "");
	rig_interrupt(rig, "d");
	EXPECT_STAT(rig, throttled, true);
	rig_step_all(rig);
	EXPECT_LOG(rig, "[ab]cd");
	EXPECT_STAT(rig, throttles, 1);
}

static void a_backlog_is_polled_under_one_mask(struct kunit *test)
{
	struct rig *rig = start_with_device(test, HALFSYNC_CALLER_RUNS, 2);

	rig_interrupt(rig, "abcdefg");
	KUNIT_EXPECT_STREQ(test, rig->device, "cdefg");
	KUNIT_EXPECT_FALSE(test, halfsync_poll(rig->queue, 0));
	rig_step_all(rig);
	EXPECT_LOG(rig, "[abcde]fg");
}

static void submissions_mask_the_device_too(struct kunit *test)
{
	struct rig *rig = start_with_device(test, HALFSYNC_BACKPRESSURE, 1);

	rig_submit(rig, "a", 0);
	rig->device = "b";
	rig_step_all(rig);
	EXPECT_LOG(rig, "[a]b");
}

static void without_a_mask_the_rest_is_fetched_later(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig_attach_device(rig);
	rig->config.ops.mask = NULL;
	rig->config.ops.drop = NULL;
	start(test, HALFSYNC_BACKPRESSURE, 2);
	rig_interrupt(rig, "abcdefg");
	rig_step_all(rig);
	EXPECT_LOG(rig, "abcdefg");
}

static void an_interrupt_is_ours_if_a_poll_may_have_answered_it(struct kunit *test)
{
	struct rig *rig = start_with_device(test, HALFSYNC_BACKPRESSURE, 8);

	KUNIT_EXPECT_EQ(test, rig_interrupt(rig, ""), IRQ_NONE);
	KUNIT_EXPECT_EQ(test, rig_interrupt(rig, "a"), IRQ_HANDLED);
	KUNIT_EXPECT_EQ(test, rig_interrupt(rig, ""), IRQ_NONE);
	rig->device = "b";
	halfsync_poll(rig->queue, 0);
	KUNIT_EXPECT_EQ(test, rig_interrupt(rig, ""), IRQ_HANDLED);
	KUNIT_EXPECT_EQ(test, rig_interrupt(rig, ""), IRQ_NONE);
}

static void a_bad_moderation_is_refused_at_run_time(struct kunit *test)
{
	struct halfsync_queue *queue = start_with_device(test, HALFSYNC_BACKPRESSURE, 8)->queue;

	KUNIT_EXPECT_EQ(test, halfsync_set_moderation(queue, 10 * NSEC_PER_USEC - 1), -EINVAL);
	KUNIT_EXPECT_EQ(test, halfsync_set_moderation(queue, 10 * NSEC_PER_USEC), 0);
	KUNIT_EXPECT_EQ(test, halfsync_set_moderation(queue, 10 * NSEC_PER_MSEC + 1), -EINVAL);
}

static void disabling_nests_and_a_drain_is_for_good(struct kunit *test)
{
	struct rig *rig = start_with_device(test, HALFSYNC_BACKPRESSURE, 8);

	rig_submit(rig, "a", 0);
	halfsync_disable(rig->queue);
	halfsync_disable(rig->queue);
	rig->device = "b";
	halfsync_enable(rig->queue);
	rig_submit(rig, "c", -ESHUTDOWN);
	EXPECT_LOG(rig, "[a");
	halfsync_enable(rig->queue);
	halfsync_disable(rig->queue);
	KUNIT_EXPECT_EQ(test, halfsync_drain(rig->queue), 0);
	halfsync_enable(rig->queue);
	rig_submit(rig, "c", -ESHUTDOWN);
	EXPECT_LOG(rig, "][b");
}

static void a_waiting_item_belongs_to_one_queue(struct kunit *test)
{
	struct rig *rig = start(test, HALFSYNC_DROP_OLDEST, 1);
	struct halfsync_queue *other = halfsync_create(&rig->config, NULL);
	struct halfsync_item *a = &rig_job(rig, 'a')->item;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, other);
	rig_submit(rig, "a", 0);
	rig_submit(rig, "a", -EALREADY);
	KUNIT_EXPECT_EQ(test, halfsync_submit(other, a), -EALREADY);
	KUNIT_EXPECT_FALSE(test, halfsync_cancel(other, a));
	KUNIT_EXPECT_TRUE(test, halfsync_cancel(rig->queue, a));
	KUNIT_EXPECT_FALSE(test, halfsync_cancel(rig->queue, a));
	KUNIT_EXPECT_EQ(test, halfsync_submit(other, a), 0);
	halfsync_destroy(other);
	EXPECT_LOG(rig, "a");
}

static void a_fetched_stranger_is_handed_back(struct kunit *test)
{
	struct rig *rig = start_with_device(test, HALFSYNC_BACKPRESSURE, 8);

	rig_job(rig, 'b')->item.tenant = HALFSYNC_MAX_TENANTS;
	rig_interrupt(rig, "abc");
	rig_step_all(rig);
	EXPECT_LOG(rig, "?bac");
}

static void shutdown_refuses_under_every_policy(struct kunit *test)
{
	for (u32 policy = 0; policy <= HALFSYNC_CALLER_RUNS; policy++) {
		struct rig *rig = start_with_device(test, policy, 8);

		rig_submit(rig, "ab", 0);
		rig->device = "x";
		KUNIT_EXPECT_EQ(test, halfsync_drain(rig->queue), 0);
		rig_submit(rig, "c", -ESHUTDOWN);
		KUNIT_EXPECT_EQ(test, halfsync_submit_wait(rig->queue, &rig_job(rig, 'c')->item),
				-ESHUTDOWN);
		rig_interrupt(rig, "x");
		EXPECT_STAT(rig, rejected, 0);
		rig_stop(rig);
		EXPECT_LOG(rig, "[ab");
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(bad_settings_are_refused_by_name),
	KUNIT_CASE(missing_callbacks_are_refused_by_name),
	KUNIT_CASE(bad_items_count_nothing),
	KUNIT_CASE(backpressure_says_try_again),
	KUNIT_CASE(reject_refuses_the_newest),
	KUNIT_CASE(drop_oldest_keeps_the_newest),
	KUNIT_CASE(sample_thins_above_the_watermark),
	KUNIT_CASE(caller_runs_only_when_full_and_blocking),
	KUNIT_CASE(masks_at_high_and_unmasks_at_low),
	KUNIT_CASE(a_backlog_is_polled_under_one_mask),
	KUNIT_CASE(submissions_mask_the_device_too),
	KUNIT_CASE(without_a_mask_the_rest_is_fetched_later),
	KUNIT_CASE(an_interrupt_is_ours_if_a_poll_may_have_answered_it),
	KUNIT_CASE(a_bad_moderation_is_refused_at_run_time),
	KUNIT_CASE(disabling_nests_and_a_drain_is_for_good),
	KUNIT_CASE(a_waiting_item_belongs_to_one_queue),
	KUNIT_CASE(a_fetched_stranger_is_handed_back),
	KUNIT_CASE(shutdown_refuses_under_every_policy),
	{}
};

static struct kunit_suite admission_suite = {
	.name = "halfsync_admission",
	.init = rig_stepped_init,
	.exit = rig_stepped_exit,
	.test_cases = cases,
};
kunit_test_suite(admission_suite);
