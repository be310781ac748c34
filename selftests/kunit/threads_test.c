// SPDX-License-Identifier: GPL-2.0
/* The calls that block, and so need real workers. */
#include <linux/sched/signal.h>

#include "bench.h"

static int submit_wait(struct rig *rig, char name)
{
	return halfsync_submit_wait(rig->queue, &rig_job(rig, name)->item);
}

static int submit_z(struct rig *rig)
{
	return submit_wait(rig, 'z');
}

static int flush(struct rig *rig)
{
	return halfsync_flush(rig->queue);
}

static int drain(struct rig *rig)
{
	return halfsync_drain(rig->queue);
}

static void call_is_interrupted(struct rig *rig, int (*call)(struct rig *rig))
{
	allow_signal(SIGUSR1);
	send_sig(SIGUSR1, current, 1);
	KUNIT_EXPECT_EQ(rig->test, call(rig), -ERESTARTSYS);
	disallow_signal(SIGUSR1);
}

static void cannot_wait(struct rig *rig, struct job *job)
{
	KUNIT_EXPECT_EQ(rig->test, submit_wait(rig, 'x'), -EDEADLK);
	KUNIT_EXPECT_EQ(rig->test, flush(rig), -EDEADLK);
	KUNIT_EXPECT_EQ(rig->test, drain(rig), -EDEADLK);
}

static void no_callback_may_wait_for_its_own_queue(struct kunit *test)
{
	struct rig *rig = rig_of(test);

	rig_job(rig, 'b')->action = cannot_wait;
	rig_job(rig, 'b')->children = "1";
	rig_job(rig, '1')->action = cannot_wait;
	rig_job(rig, 'z')->action = cannot_wait;
	start_full(rig, HALFSYNC_CALLER_RUNS);
	KUNIT_EXPECT_EQ(test, submit_z(rig), 0);
	open_gate(rig);
	KUNIT_EXPECT_EQ(test, flush(rig), 0);
	EXPECT_LOG(rig, "azb1+b");
}

static void submit_wait_waits_for_room(struct kunit *test)
{
	struct rig *rig = rig_of(test);

	start_full(rig, HALFSYNC_BACKPRESSURE);
	call_is_interrupted(rig, submit_z);
	call_blocks(rig, submit_z);
	open_gate(rig);
	call_returns(rig, 0);
	KUNIT_EXPECT_EQ(test, flush(rig), 0);
	EXPECT_LOG(rig, "abz");
}

static void open_gate_after_the_call(struct rig *rig, struct job *job)
{
	flush_work(&bench_of(rig)->caller);
	open_gate(rig);
}

static void a_drain_turns_waiting_submitters_away(struct kunit *test)
{
	struct rig *rig = rig_of(test), *other = &bench_of(rig)->next_stage;

	start_full(rig, HALFSYNC_BACKPRESSURE);
	call_blocks(rig, submit_z);
	rig_start(other);
	rig_job(other, 'o')->action = open_gate_after_the_call;
	rig_submit(other, "o", 0);
	KUNIT_EXPECT_EQ(test, drain(rig), 0);
	call_returns(rig, -ESHUTDOWN);
	EXPECT_LOG(rig, "ab");
}

static void a_drain_waits_for_sleepers_and_children(struct kunit *test)
{
	struct rig *rig = rig_of(test);

	rig_job(rig, 'b')->children = "12";
	start_full(rig, HALFSYNC_CALLER_RUNS);
	call_blocks(rig, drain);
	AWAIT(test, halfsync_submit(rig->queue, &rig_job(rig, 'z')->item) == -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, submit_z(rig), -ESHUTDOWN);
	open_gate(rig);
	call_returns(rig, 0);
	EXPECT_LOG(rig, "ab12+b");
}

static void come_again(struct rig *rig, struct job *job)
{
	usleep_range(100, 200);
	halfsync_submit(rig->queue, &job->item);
}

static void a_flush_ends_though_load_goes_on(struct kunit *test)
{
	struct rig *rig = rig_of(test);
	u64 handled;

	rig_start(rig);
	rig_job(rig, 'a')->children = "1";
	rig_job(rig, '1')->action = wait_at_gate;
	rig_job(rig, 'x')->action = come_again;
	rig_job(rig, 'y')->action = come_again;
	rig_submit(rig, "axy", 0);
	call_is_interrupted(rig, flush);
	call_blocks(rig, flush);
	handled = rig_stats(rig).handled;
	AWAIT(test, rig_stats(rig).handled > handled + 10);
	KUNIT_EXPECT_EQ(test, READ_ONCE(bench_of(rig)->result), STILL_BLOCKED);
	open_gate(rig);
	call_returns(rig, 0);
}

static void wait_at_first_gate(struct rig *rig, struct job *job)
{
	wait_for_completion(&bench_of(rig)->first_gate);
}

static int flush_and_find_b_dropped(struct rig *rig)
{
	return flush(rig) ?: rig_has_logged(rig, "-b") ? 0 : -EBUSY;
}

/* C comes after the flush and overtakes b, which is then all that the flush waits for. */
static void a_flush_ends_with_the_eviction_of_its_last_item(struct kunit *test)
{
	struct rig *rig = rig_of(test);

	rig->config.policy = HALFSYNC_DROP_OLDEST;
	rig->config.depth = 2;
	rig->config.min_workers = 1;
	rig->config.max_workers = 1;
	rig->drop_ms = 20;
	rig_start(rig);
	rig_job(rig, 'a')->action = wait_at_first_gate;
	rig_job(rig, 'C')->action = wait_at_gate;
	rig_job(rig, 'C')->item.flags = HALFSYNC_URGENT;
	rig_submit(rig, "ab", 0);
	AWAIT(test, rig_has_logged(rig, "a"));
	call_blocks(rig, flush_and_find_b_dropped);
	AWAIT(test, !list_empty(&rig->queue->shards->waiters));
	rig_submit(rig, "C", 0);
	complete_all(&bench_of(rig)->first_gate);
	AWAIT(test, rig_has_logged(rig, "C"));
	rig_submit(rig, "de", 0);
	call_returns(rig, 0);
	EXPECT_LOG(rig, "aC-b");
}

static void a_deadline_does_not_wait_for_its_key(struct kunit *test)
{
	struct rig *rig = rig_of(test);
	struct halfsync_item *b = &rig_job(rig, 'b')->item;

	rig_set_key(rig, "abc", 7);
	start_held(rig);
	rig_job(rig, 'c')->item.deadline_ns = ktime_get_ns() + 3600 * NSEC_PER_SEC;
	b->deadline_ns = ktime_get_ns() + 10 * NSEC_PER_MSEC;
	rig_submit(rig, "cb", 0);
	AWAIT(test, rig_has_logged(rig, "~b"));
	KUNIT_EXPECT_GT(test, ktime_get_ns(), b->deadline_ns);
	open_gate(rig);
	KUNIT_EXPECT_EQ(test, flush(rig), 0);
	EXPECT_LOG(rig, "a~bc");
}

static int open_gate_once_disabled(struct rig *rig)
{
	while (!READ_ONCE(rig->queue->disabled))
		msleep(GRACE_MS);
	msleep(GRACE_MS);
	open_gate(rig);
	return 0;
}

static void disable_outlasts_signals_and_silences_the_queue(struct kunit *test)
{
	struct rig *rig = rig_of(test);

	rig_attach_device(rig);
	rig_job(rig, 'b')->children = "1";
	start_full(rig, HALFSYNC_REJECT);
	call_blocks(rig, open_gate_once_disabled);
	allow_signal(SIGKILL);
	send_sig(SIGKILL, current, 1);
	halfsync_disable(rig->queue);
	disallow_signal(SIGKILL);
	EXPECT_LOG(rig, "a[b1+b");

	rig_interrupt(rig, "x");
	halfsync_poll(rig->queue, 0);
	rig_submit(rig, "y", -ESHUTDOWN);
	msleep(GRACE_MS);
	EXPECT_LOG(rig, "");
	halfsync_enable(rig->queue);
	AWAIT(test, rig_has_logged(rig, "x") && !rig_stats(rig).masked);
}

static void a_caller_runs_after_the_earlier_items_of_its_key(struct kunit *test)
{
	struct rig *rig = rig_of(test);

	rig_set_key(rig, "abz", 7);
	rig_set_key(rig, "y", 8);
	start_full(rig, HALFSYNC_CALLER_RUNS);
	KUNIT_EXPECT_EQ(test, submit_wait(rig, 'y'), 0);
	KUNIT_EXPECT_PTR_EQ(test, rig_job(rig, 'y')->ran_in, current);
	call_is_interrupted(rig, submit_z);
	call_blocks(rig, submit_z);
	open_gate(rig);
	call_returns(rig, 0);
	KUNIT_EXPECT_EQ(test, flush(rig), 0);
	EXPECT_LOG(rig, "aybz");
}

static void a_caller_leaves_its_children_to_the_workers(struct kunit *test)
{
	struct rig *rig = rig_of(test);

	rig_job(rig, 'z')->children = "12";
	start_full(rig, HALFSYNC_CALLER_RUNS);
	KUNIT_EXPECT_EQ(test, submit_z(rig), 0);
	open_gate(rig);
	KUNIT_EXPECT_EQ(test, flush(rig), 0);
	EXPECT_LOG(rig, "az12+zb");
	EXPECT_STAT(rig, caller_ran, 1);
	KUNIT_EXPECT_PTR_NE(test, rig_job(rig, '1')->ran_in, current);
}

/* The start of b makes room, and b then blocks. */
static void a_worker_that_blocks_wakes_those_it_made_room_for(struct kunit *test)
{
	struct rig *rig = rig_of(test);

	rig->config.depth = 1;
	rig->config.min_workers = 1;
	rig->config.max_workers = 1;
	rig_start(rig);
	rig_job(rig, 'a')->action = wait_at_first_gate;
	rig_job(rig, 'b')->action = wait_at_gate;
	rig_submit(rig, "a", 0);
	AWAIT(test, rig_has_logged(rig, "a"));
	rig_submit(rig, "b", 0);
	call_blocks(rig, submit_z);
	complete_all(&bench_of(rig)->first_gate);
	call_returns(rig, 0);
}

static void pass_on(struct rig *rig, struct job *job)
{
	KUNIT_EXPECT_EQ(rig->test, submit_wait(&bench_of(rig)->next_stage, job - rig->jobs), 0);
}

static void a_full_stage_holds_up_the_one_before(struct kunit *test)
{
	struct rig *rig = rig_of(test), *next = &bench_of(rig)->next_stage;

	start_full(next, HALFSYNC_CALLER_RUNS);
	rig_start(rig);
	rig_job(rig, 'x')->action = pass_on;
	rig_job(rig, 'y')->action = pass_on;
	rig_submit(rig, "xy", 0);
	AWAIT(test, rig_has_logged(rig, "x"));
	call_blocks(rig, flush);
	EXPECT_LOG(rig, "x");
	open_gate(rig);
	call_returns(rig, 0);
	KUNIT_EXPECT_EQ(test, flush(next), 0);
	EXPECT_LOG(next, "abxy");
	EXPECT_STAT(next, caller_ran, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(no_callback_may_wait_for_its_own_queue),
	KUNIT_CASE(submit_wait_waits_for_room),
	KUNIT_CASE(a_drain_turns_waiting_submitters_away),
	KUNIT_CASE(a_drain_waits_for_sleepers_and_children),
	KUNIT_CASE(a_flush_ends_though_load_goes_on),
	KUNIT_CASE(a_flush_ends_with_the_eviction_of_its_last_item),
	KUNIT_CASE(a_deadline_does_not_wait_for_its_key),
	KUNIT_CASE(disable_outlasts_signals_and_silences_the_queue),
	KUNIT_CASE(a_caller_runs_after_the_earlier_items_of_its_key),
	KUNIT_CASE(a_caller_leaves_its_children_to_the_workers),
	KUNIT_CASE(a_worker_that_blocks_wakes_those_it_made_room_for),
	KUNIT_CASE(a_full_stage_holds_up_the_one_before),
	{}
};

static struct kunit_suite threads_suite = {
	.name = "halfsync_threads",
	.init = bench_init,
	.exit = bench_exit,
	.test_cases = cases,
};
kunit_test_suite(threads_suite);
