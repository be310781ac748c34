// SPDX-License-Identifier: GPL-2.0
/* What needs real workers: blocking calls, blocked handlers and the pool. */
#include <linux/delay.h>
#include <linux/sched/signal.h>
#include <linux/workqueue.h>

#include "rig.h"

/* Only a failing test waits this long. */
#define PATIENCE	(30 * HZ)
/* Time for a call that should block to return, if it wrongly does not. */
#define GRACE_MS	50
#define STILL_BLOCKED	1

/**
 * struct bench - a rig, a gate that holds jobs, and a second thread
 * @rig: the queue under test
 * @next_stage: another queue, for chains
 * @gate: opened once
 * @spun: ends spin(), as the gate also does
 * @caller: makes a blocking call
 * @call: that call
 * @result: what it returned, or %STILL_BLOCKED
 */
struct bench {
	struct rig rig;
	struct rig next_stage;
	struct completion gate;
	bool spun;
	struct work_struct caller;
	int (*call)(struct rig *rig);
	int result;
};

#define AWAIT(test, condition) do {						\
	unsigned long deadline = jiffies + PATIENCE;				\
										\
	while (!(condition) && time_before(jiffies, deadline))			\
		usleep_range(500, 1000);					\
	KUNIT_ASSERT_TRUE(test, condition);					\
} while (0)

static struct bench *bench_of(struct rig *rig)
{
	return rig->test->priv;
}

static void wait_at_gate(struct rig *rig, struct job *job)
{
	wait_for_completion(&bench_of(rig)->gate);
}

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

static void make_call(struct work_struct *work)
{
	struct bench *bench = container_of(work, struct bench, caller);

	WRITE_ONCE(bench->result, bench->call(&bench->rig));
}

/* Makes a call in the second thread, and expects it to block. */
static void call_blocks(struct rig *rig, int (*call)(struct rig *rig))
{
	struct bench *bench = bench_of(rig);

	bench->call = call;
	bench->result = STILL_BLOCKED;
	queue_work(system_long_wq, &bench->caller);
	msleep(GRACE_MS);
	KUNIT_EXPECT_EQ(rig->test, READ_ONCE(bench->result), STILL_BLOCKED);
}

static void call_returns(struct rig *rig, int result)
{
	AWAIT(rig->test, READ_ONCE(bench_of(rig)->result) != STILL_BLOCKED);
	KUNIT_EXPECT_EQ(rig->test, bench_of(rig)->result, result);
}

static void call_is_interrupted(struct rig *rig, int (*call)(struct rig *rig))
{
	allow_signal(SIGUSR1);
	send_sig(SIGUSR1, current, 1);
	KUNIT_EXPECT_EQ(rig->test, call(rig), -ERESTARTSYS);
	disallow_signal(SIGUSR1);
}

static struct rig *rig_of(struct kunit *test)
{
	return &((struct bench *)test->priv)->rig;
}

static void open_gate(struct rig *rig)
{
	complete_all(&bench_of(rig)->gate);
}

/* One worker, held at the gate in job a, and job b in the only slot. */
static void start_full(struct rig *rig, enum halfsync_policy policy)
{
	rig->config.policy = policy;
	rig->config.depth = 1;
	rig->config.min_workers = 1;
	rig->config.max_workers = 1;
	rig_start(rig);
	rig_job(rig, 'a')->action = wait_at_gate;
	rig_submit(rig, "a", 0);
	AWAIT(rig->test, rig_has_logged(rig, "a"));
	rig_submit(rig, "b", 0);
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

static void a_blocked_worker_gives_its_batch_back(struct kunit *test)
{
	struct rig *rig = rig_of(test);

	rig_attach_device(rig);
	rig->config.min_workers = 1;
	rig_start(rig);
	rig_job(rig, 'b')->action = wait_at_gate;
	rig_job(rig, 'e')->action = wait_at_gate;
	rig_interrupt(rig, "abcdefg");
	AWAIT(test, rig_has_logged(rig, "g"));
	open_gate(rig);
	KUNIT_EXPECT_EQ(test, flush(rig), 0);
	EXPECT_LOG(rig, "abcdefg");
}

/* Holds up the shard: if it slept, another worker would carry on. */
static void spin(struct rig *rig, struct job *job)
{
	while (!READ_ONCE(bench_of(rig)->spun) && !completion_done(&bench_of(rig)->gate))
		cond_resched();
}

/* Once a is suspended the shard is one over its depth, so only the start of c makes room. */
static void a_batch_that_blocks_wakes_those_it_made_room_for(struct kunit *test)
{
	struct rig *rig = rig_of(test);

	rig->config.depth = 3;
	rig->config.max_workers = 2;
	rig->config.sched = HALFSYNC_SCHED_OTHER;
	rig_start(rig);
	rig_job(rig, 'a')->action = spin;
	rig_job(rig, 'a')->children = "1";
	rig_job(rig, '1')->action = wait_at_gate;
	rig_job(rig, 'c')->action = wait_at_gate;
	rig_submit(rig, "a", 0);
	AWAIT(test, rig_has_logged(rig, "a"));
	rig_submit(rig, "bcd", 0);
	call_blocks(rig, submit_z);
	WRITE_ONCE(bench_of(rig)->spun, true);
	call_returns(rig, 0);
}

static void the_pool_grows_to_its_limit_and_shrinks(struct kunit *test)
{
	struct rig *rig = rig_of(test);

	rig->config.min_workers = 1;
	rig->config.max_workers = 3;
	rig_start(rig);
	for (char name = 'a'; name <= 'd'; name++)
		rig_job(rig, name)->action = wait_at_gate;
	rig_submit(rig, "abcd", 0);
	AWAIT(test, rig_has_logged(rig, "abc"));
	msleep(GRACE_MS);
	EXPECT_STAT(rig, workers, 3);
	EXPECT_STAT(rig, queued, 1);
	open_gate(rig);
	AWAIT(test, rig_stats(rig).workers == 1);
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

static int bench_init(struct kunit *test)
{
	struct bench *bench = kunit_kzalloc(test, sizeof(*bench), GFP_KERNEL);

	if (!bench)
		return -ENOMEM;
	rig_init(&bench->rig, test);
	rig_init(&bench->next_stage, test);
	init_completion(&bench->gate);
	INIT_WORK(&bench->caller, make_call);
	test->priv = bench;
	return 0;
}

static void bench_exit(struct kunit *test)
{
	struct bench *bench = test->priv;

	if (!bench)
		return;
	open_gate(&bench->rig);
	flush_work(&bench->caller);
	rig_stop(&bench->rig);
	rig_stop(&bench->next_stage);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(no_callback_may_wait_for_its_own_queue),
	KUNIT_CASE(submit_wait_waits_for_room),
	KUNIT_CASE(a_drain_turns_waiting_submitters_away),
	KUNIT_CASE(a_drain_waits_for_sleepers_and_children),
	KUNIT_CASE(a_flush_ends_though_load_goes_on),
	KUNIT_CASE(a_caller_runs_after_the_earlier_items_of_its_key),
	KUNIT_CASE(a_caller_leaves_its_children_to_the_workers),
	KUNIT_CASE(a_blocked_worker_gives_its_batch_back),
	KUNIT_CASE(a_batch_that_blocks_wakes_those_it_made_room_for),
	KUNIT_CASE(the_pool_grows_to_its_limit_and_shrinks),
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
