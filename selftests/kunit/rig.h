/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A queue of one shard with a pretend device, whose callbacks write a log.
 * Jobs are named by a letter or digit. In the log,
 *
 *   a   job a ran, as an item or a child     +a  it was resumed
 *   -a  it was evicted      ~a  it expired   !a  it was refused    ?a  it was invalid
 *   [   the device was masked                ]   it was unmasked
 */
#ifndef HALFSYNC_RIG_H
#define HALFSYNC_RIG_H

#include <kunit/test.h>
#include <linux/completion.h>

#include <halfsync.h>

#define RIG_LOG_SIZE	256

struct rig;

/**
 * struct job - an item and what it does
 * @item: what the queue sees
 * @action: called after the job is logged, when it runs
 * @children: names of the jobs that it spawns when it runs
 * @more_children: names of those that it spawns when it is first resumed
 * @ran_in: the thread that ran it
 */
struct job {
	struct halfsync_item item;
	void (*action)(struct rig *rig, struct job *job);
	const char *children;
	const char *more_children;
	struct task_struct *ran_in;
};

/**
 * struct rig - the state of one test
 * @test: that test
 * @config: edit it before rig_start()
 * @queue: NULL until then
 * @now_ns: the injected clock
 * @drop_ms: how long the drop callback takes before it logs
 * @device: names of the jobs in the device, oldest first
 * @lock: guards @log
 * @log: what has happened since it was last checked
 * @jobs: indexed by name
 */
struct rig {
	struct kunit *test;
	struct halfsync_queue_config config;
	struct halfsync_queue *queue;
	u64 now_ns;
	u32 drop_ms;
	const char *device;
	raw_spinlock_t lock;
	char log[RIG_LOG_SIZE];
	struct job jobs[128];
};

void rig_init(struct rig *rig, struct kunit *test);
void rig_attach_device(struct rig *rig);
void rig_start(struct rig *rig);
void rig_stop(struct rig *rig);
void rig_submit(struct rig *rig, const char *names, int result);
irqreturn_t rig_interrupt(struct rig *rig, const char *names);
void rig_step_all(struct rig *rig);
bool rig_has_logged(struct rig *rig, const char *log);
const char *rig_take_log(struct rig *rig);
struct halfsync_queue_stats rig_stats(struct rig *rig);

/* For a suite whose queues have no threads. The rig is test->priv. */
int rig_stepped_init(struct kunit *test);
void rig_stepped_exit(struct kunit *test);

static inline struct job *rig_job(struct rig *rig, char name)
{
	return &rig->jobs[name & 127];
}

static inline void rig_set_key(struct rig *rig, const char *names, u64 key)
{
	for (; *names; names++) {
		rig_job(rig, *names)->item.flags |= HALFSYNC_KEYED;
		rig_job(rig, *names)->item.key = key;
	}
}

#define EXPECT_LOG(rig, log) KUNIT_EXPECT_STREQ((rig)->test, rig_take_log(rig), log)
#define EXPECT_STAT(rig, name, value) KUNIT_EXPECT_EQ((rig)->test, rig_stats(rig).name, value)

#endif /* HALFSYNC_RIG_H */
