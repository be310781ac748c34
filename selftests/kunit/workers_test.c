// SPDX-License-Identifier: GPL-2.0
/* Real workers: polling, replacement, priority, placement and names. Needs three CPUs. */
#include "bench.h"

/* A busy host can make the watchdog step in, which hides what some cases are to show. */
#define ATTEMPTS	100

static void blocked_workers_are_replaced(struct kunit *test)
{
	struct rig *rig = rig_of(test);

	rig_attach_device(rig);
	rig->config.ops.mask = NULL;
	rig->config.min_workers = 1;
	rig_start(rig);
	rig_job(rig, 'b')->action = wait_at_gate;
	rig_job(rig, 'e')->action = wait_at_gate;
	rig_interrupt(rig, "abcdefg");
	AWAIT(test, rig_has_logged(rig, "g"));
	open_gate(rig);
	KUNIT_EXPECT_EQ(test, halfsync_flush(rig->queue), 0);
	EXPECT_STAT(rig, handled, 7);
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

/* Keeps the workers to the first CPU, and this thread out of their way. */
static struct rig *rig_on_another_cpu(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(current, cpumask_of(2)), 0);
	rig_of(test)->config.cpus = cpumask_of(0);
	return rig_of(test);
}

/* Job b interrupts this worker, and c then arrives with no interrupt. */
static void be_interrupted(struct rig *rig, struct job *job)
{
	local_irq_disable();
	rig_interrupt(rig, "b");
	rig->device = "c";
	local_irq_enable();
}

static void be_interrupted_and_block(struct rig *rig, struct job *job)
{
	be_interrupted(rig, job);
	wait_at_gate(rig, job);
}

/* Runs job a in new queues, until the log is @wanted once the line is unmasked. */
static void expect_sometime(struct rig *rig, const char *wanted)
{
	const char *log = "";

	rig_attach_device(rig);
	for (int i = 0; i < ATTEMPTS && strcmp(log, wanted); i++) {
		reinit_completion(&bench_of(rig)->gate);
		rig_start(rig);
		rig_interrupt(rig, "a");
		AWAIT(rig->test, rig_stats(rig).interrupts == 2 && !rig_stats(rig).masked);
		log = rig_take_log(rig);
		open_gate(rig);
		rig_stop(rig);
		rig_take_log(rig);
	}
	KUNIT_EXPECT_STREQ(rig->test, log, wanted);
}

static void a_running_worker_polls_under_the_mask(struct kunit *test)
{
	struct rig *rig = rig_on_another_cpu(test);

	rig_job(rig, 'a')->action = be_interrupted;
	expect_sometime(rig, "a[bc]");
}

static void its_replacement_polls_and_unmasks(struct kunit *test)
{
	struct rig *rig = rig_on_another_cpu(test);

	rig_job(rig, 'a')->action = be_interrupted_and_block;
	expect_sometime(rig, "a[bc]");
}

/* Job b waits for a's key. Only a notifier looks in the device as the worker blocks. */
static void a_worker_that_blocks_leaves_no_mask(struct kunit *test)
{
	struct rig *rig = rig_on_another_cpu(test);

	rig_set_key(rig, "ab", 7);
	rig_job(rig, 'a')->action = be_interrupted_and_block;
	expect_sometime(rig, IS_ENABLED(CONFIG_PREEMPT_NOTIFIERS) ? "a[c]" : "a[]");
}

/* One interrupt announces more than a fetch takes, and the only worker is asleep. */
static void a_policy_sees_what_one_fetch_left(struct kunit *test)
{
	struct rig *rig = rig_of(test);
	static char events[HALFSYNC_MAX_FETCH + 3];

	rig_attach_device(rig);
	start_full(rig, HALFSYNC_REJECT);
	for (int i = 0; i < sizeof(events) - 1; i++)
		events[i] = 1 + i;
	rig_interrupt(rig, events);
	AWAIT(test, rig_stats(rig).rejected == sizeof(events) - 1);
}

static bool is_scheduled(struct task_struct *task, int policy, int priority)
{
	return READ_ONCE(task->policy) == policy && READ_ONCE(task->rt_priority) == priority;
}

static void expect_real_time(struct rig *rig, struct job *job)
{
	KUNIT_EXPECT_TRUE(rig->test, is_scheduled(current, SCHED_FIFO, 50));
}

static void a_long_item_is_set_aside_at_ordinary_priority(struct kunit *test)
{
	struct rig *rig = rig_on_another_cpu(test);
	struct job *a = rig_job(rig, 'a');

	a->action = spin;
	rig_job(rig, 'b')->action = expect_real_time;
	rig_start(rig);
	rig_submit(rig, "ab", 0);
	AWAIT(test, rig_stats(rig).handled == 1);
	EXPECT_LOG(rig, "ab");
	EXPECT_STAT(rig, set_aside, 1);
	KUNIT_EXPECT_TRUE(test, is_scheduled(a->ran_in, SCHED_NORMAL, 0));
	open_gate(rig);
	AWAIT(test, is_scheduled(a->ran_in, SCHED_FIFO, 50));
}

static void spin_then_sleep(struct rig *rig, struct job *job)
{
	spin(rig, job);
	wait_at_gate(rig, job);
}

/* Job b's worker has come and gone meanwhile, and must not be the only one watched. */
static void spreading_replaces_any_worker_that_blocks(struct kunit *test)
{
	struct rig *rig = rig_of(test);

	rig->config.spread = true;
	rig->config.sched = HALFSYNC_SCHED_OTHER;
	rig->config.min_workers = 4;
	rig_job(rig, 'a')->action = spin_then_sleep;
	rig_start(rig);
	rig_submit(rig, "abcdefgh", 0);
	AWAIT(test, rig_stats(rig).handled == 7);
	WRITE_ONCE(bench_of(rig)->spun, true);
	msleep(GRACE_MS);
	rig_submit(rig, "z", 0);
	AWAIT(test, rig_has_logged(rig, "z"));
}

static void leave_b_in_the_device(struct rig *rig, struct job *job)
{
	rig->device = "b";
}

/* Trials go by the clock, so this starts one with holds, if there is a bound at all. */
static void interrupt_with_moderation(struct rig *rig, u32 ns)
{
	struct hsq_shard *shard = rig->queue->shards;

	KUNIT_EXPECT_EQ(rig->test, halfsync_set_moderation(rig->queue, ns), 0);
	raw_spin_lock_irq(&shard->lock);
	shard->source.moderation.holds = true;
	shard->source.moderation.began_ns = local_clock();
	shard->source.moderation.score = 2;
	shard->source.crowded = false;
	raw_spin_unlock_irq(&shard->lock);
	rig_interrupt(rig, "a");
}

static noinline bool has_handled_and_unmasked(struct rig *rig, u64 count)
{
	struct halfsync_queue_stats stats = rig_stats(rig);

	return stats.handled == count && !stats.masked;
}

/* Job b raises no interrupt, so only the end of a hold can find it. */
static void moderation_is_switched_at_run_time(struct kunit *test)
{
	struct rig *rig = rig_on_another_cpu(test);

	rig_attach_device(rig);
	rig_job(rig, 'a')->action = leave_b_in_the_device;
	rig_start(rig);
	interrupt_with_moderation(rig, 10 * NSEC_PER_MSEC);
	AWAIT(test, has_handled_and_unmasked(rig, 2));
	rig_take_log(rig);

	interrupt_with_moderation(rig, 0);
	AWAIT(test, rig_stats(rig).handled == 3);
	msleep(GRACE_MS);
	EXPECT_LOG(rig, "a");
}

static void expect_own_cpu(struct rig *rig, struct job *job)
{
	KUNIT_EXPECT_EQ(rig->test, raw_smp_processor_id(), job - rig_job(rig, '0'));
}

static void a_submitter_gets_the_shard_of_its_cpu(struct kunit *test)
{
	struct rig *rig = rig_of(test);
	static struct cpumask cpus;

	cpumask_set_cpu(1, &cpus);
	cpumask_set_cpu(2, &cpus);
	rig->config.cpus = &cpus;
	rig->config.shards = 2;
	rig_start(rig);
	for (int cpu = 1; cpu <= 2; cpu++) {
		KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(current, cpumask_of(cpu)), 0);
		rig_job(rig, '0' + cpu)->action = expect_own_cpu;
		rig_submit(rig, cpu == 1 ? "1" : "2", 0);
		KUNIT_EXPECT_EQ(test, halfsync_flush(rig->queue), 0);
	}
	EXPECT_LOG(rig, "12");
}

/* The queue's name gives way to the numbers. Threads are dear under KASAN. */
static void thread_names_end_in_their_numbers(struct kunit *test)
{
	struct rig *rig = rig_of(test);

	rig->config.name = "a_rather_long_name";
	rig->config.shards = IS_ENABLED(CONFIG_KASAN) ? 11 : 1001;
	rig->config.depth = 1;
	rig->config.min_workers = 1;
	rig->config.sched = HALFSYNC_SCHED_OTHER;
	rig_start(rig);
	for_each_shard(shard, rig->queue) {
		struct hsq_worker *worker =
			list_first_entry(&shard->pool.workers, typeof(*worker), link);
		char end[TASK_COMM_LEN];

		snprintf(end, sizeof(end), "/%u:0", shard->index);
		KUNIT_ASSERT_TRUE(test, strstarts(worker->task->comm, "hs/a_rat"));
		KUNIT_ASSERT_STREQ(test, strrchr(worker->task->comm, '/'), end);
	}
}

/* Makes every timer late, as a host does that gives the CPU to another guest. */
static void stall_and_repeat(struct rig *rig, struct job *job)
{
	local_irq_disable();
	mdelay(8);
	local_irq_enable();
	rig_take_log(rig);
	if (current->policy == SCHED_NORMAL)
		complete_all(&bench_of(rig)->first_gate);
	else if (!completion_done(&bench_of(rig)->gate))
		rig_submit(rig, "a", 0);
}

static void late_timers_do_not_hide_a_shard_that_never_rests(struct kunit *test)
{
	struct rig *rig = rig_on_another_cpu(test);

	rig->config.sched = HALFSYNC_SCHED_FIFO;
	rig->config.min_workers = 1;
	rig->config.max_workers = 1;
	rig_job(rig, 'a')->action = stall_and_repeat;
	rig_start(rig);
	rig_submit(rig, "a", 0);
	AWAIT(test, completion_done(&bench_of(rig)->first_gate));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(blocked_workers_are_replaced),
	KUNIT_CASE(the_pool_grows_to_its_limit_and_shrinks),
	KUNIT_CASE(a_running_worker_polls_under_the_mask),
	KUNIT_CASE(its_replacement_polls_and_unmasks),
	KUNIT_CASE(a_worker_that_blocks_leaves_no_mask),
	KUNIT_CASE(a_policy_sees_what_one_fetch_left),
	KUNIT_CASE(a_long_item_is_set_aside_at_ordinary_priority),
	KUNIT_CASE(late_timers_do_not_hide_a_shard_that_never_rests),
	KUNIT_CASE(spreading_replaces_any_worker_that_blocks),
	KUNIT_CASE(moderation_is_switched_at_run_time),
	KUNIT_CASE(a_submitter_gets_the_shard_of_its_cpu),
	KUNIT_CASE(thread_names_end_in_their_numbers),
	{}
};

static struct kunit_suite workers_suite = {
	.name = "halfsync_workers",
	.init = bench_init,
	.exit = bench_exit,
	.test_cases = cases,
};
kunit_test_suite(workers_suite);
