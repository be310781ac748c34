/* SPDX-License-Identifier: GPL-2.0 */
/* The fixture of the suites whose queues have real workers. */
#ifndef HALFSYNC_BENCH_H
#define HALFSYNC_BENCH_H

#include <linux/delay.h>
#include <linux/workqueue.h>

#include "queue/shard.h"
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
 * @first_gate: another, for a job that is to end earlier
 * @spun: ends spin(), as the gate also does
 * @caller: makes a blocking call
 * @call: that call
 * @result: what it returned, or %STILL_BLOCKED
 */
struct bench {
	struct rig rig;
	struct rig next_stage;
	struct completion gate;
	struct completion first_gate;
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

int bench_init(struct kunit *test);
void bench_exit(struct kunit *test);
void start_held(struct rig *rig);
void start_full(struct rig *rig, enum halfsync_policy policy);
void open_gate(struct rig *rig);
void call_blocks(struct rig *rig, int (*call)(struct rig *rig));
void call_returns(struct rig *rig, int result);

/* Actions of jobs. */
void wait_at_gate(struct rig *rig, struct job *job);
void spin(struct rig *rig, struct job *job);

static inline struct bench *bench_of(struct rig *rig)
{
	return rig->test->priv;
}

static inline struct rig *rig_of(struct kunit *test)
{
	return &((struct bench *)test->priv)->rig;
}

#endif /* HALFSYNC_BENCH_H */
