// SPDX-License-Identifier: GPL-2.0
/* See bench.h. */
#include "bench.h"

void wait_at_gate(struct rig *rig, struct job *job)
{
	wait_for_completion(&bench_of(rig)->gate);
}

/* Holds up the shard: if it slept, another worker would carry on. */
void spin(struct rig *rig, struct job *job)
{
	while (!READ_ONCE(bench_of(rig)->spun) && !completion_done(&bench_of(rig)->gate))
		cond_resched();
}

static void make_call(struct work_struct *work)
{
	struct bench *bench = container_of(work, struct bench, caller);

	WRITE_ONCE(bench->result, bench->call(&bench->rig));
}

/* Makes a call in the second thread, and expects it to block. */
void call_blocks(struct rig *rig, int (*call)(struct rig *rig))
{
	struct bench *bench = bench_of(rig);

	bench->call = call;
	bench->result = STILL_BLOCKED;
	queue_work(system_long_wq, &bench->caller);
	msleep(GRACE_MS);
	KUNIT_EXPECT_EQ(rig->test, READ_ONCE(bench->result), STILL_BLOCKED);
}

void call_returns(struct rig *rig, int result)
{
	AWAIT(rig->test, READ_ONCE(bench_of(rig)->result) != STILL_BLOCKED);
	KUNIT_EXPECT_EQ(rig->test, bench_of(rig)->result, result);
}

void open_gate(struct rig *rig)
{
	complete_all(&bench_of(rig)->gate);
}

/* A worker is held at the gate in job a. */
void start_held(struct rig *rig)
{
	rig_start(rig);
	rig_job(rig, 'a')->action = wait_at_gate;
	rig_submit(rig, "a", 0);
	AWAIT(rig->test, rig_has_logged(rig, "a"));
}

/* One worker, held at the gate in job a, and job b in the only slot. */
void start_full(struct rig *rig, enum halfsync_policy policy)
{
	rig->config.policy = policy;
	rig->config.depth = 1;
	rig->config.min_workers = 1;
	rig->config.max_workers = 1;
	start_held(rig);
	rig_submit(rig, "b", 0);
}

int bench_init(struct kunit *test)
{
	struct bench *bench = kunit_kzalloc(test, sizeof(*bench), GFP_KERNEL);

	if (!bench)
		return -ENOMEM;
	rig_init(&bench->rig, test);
	rig_init(&bench->next_stage, test);
	init_completion(&bench->gate);
	init_completion(&bench->first_gate);
	INIT_WORK(&bench->caller, make_call);
	test->priv = bench;
	return 0;
}

void bench_exit(struct kunit *test)
{
	struct bench *bench = test->priv;

	if (!bench)
		return;
	open_gate(&bench->rig);
	complete_all(&bench->first_gate);
	flush_work(&bench->caller);
	rig_stop(&bench->rig);
	rig_stop(&bench->next_stage);
}
