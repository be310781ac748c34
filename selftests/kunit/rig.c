// SPDX-License-Identifier: GPL-2.0
/* The fixture of the KUnit suites; see rig.h. */
#include <linux/delay.h>
#include <linux/module.h>

#include "rig.h"

static void log_char(struct rig *rig, char c)
{
	char text[] = { c, 0 };
	unsigned long flags;

	raw_spin_lock_irqsave(&rig->lock, flags);
	strlcat(rig->log, text, sizeof(rig->log));
	raw_spin_unlock_irqrestore(&rig->lock, flags);
}

static struct job *log_job(struct rig *rig, char mark, struct halfsync_item *item)
{
	struct job *job = container_of(item, struct job, item);

	log_char(rig, mark);
	log_char(rig, job - rig->jobs);
	return job;
}

static void spawn(struct rig *rig, struct job *job, const char *names)
{
	struct halfsync_batch children = {};

	if (!names)
		return;
	for (; *names; names++)
		halfsync_batch_add(&children, &rig_job(rig, *names)->item);
	KUNIT_EXPECT_EQ(rig->test, halfsync_spawn(rig->queue, &job->item, &children), 0);
}

static void rig_run(void *data, struct halfsync_item *item)
{
	struct job *job = container_of(item, struct job, item);

	WRITE_ONCE(job->ran_in, current);
	log_job(data, 0, item);
	spawn(data, job, job->children);
	if (job->action)
		job->action(data, job);
}

static void rig_resume(void *data, struct halfsync_item *item)
{
	struct job *job = log_job(data, '+', item);

	spawn(data, job, job->more_children);
	job->more_children = NULL;
}

static void rig_drop(void *data, struct halfsync_item *item, int why)
{
	mdelay(((struct rig *)data)->drop_ms);
	log_job(data, why == -ENOBUFS ? '-' : why == -ETIMEDOUT ? '~' :
		why == -EBUSY ? '!' : why == -EINVAL ? '?' : '#', item);
}

static void rig_fetch(void *data, u32 shard, struct halfsync_batch *batch, u32 budget)
{
	struct rig *rig = data;

	while (*rig->device && budget--)
		halfsync_batch_add(batch, &rig_job(rig, *rig->device++)->item);
}

static void rig_mask(void *data, u32 shard, bool masked)
{
	log_char(data, masked ? '[' : ']');
}

static u64 rig_clock(void *data)
{
	return ((struct rig *)data)->now_ns;
}

void rig_init(struct rig *rig, struct kunit *test)
{
	rig->test = test;
	rig->device = "";
	raw_spin_lock_init(&rig->lock);
	rig->config = HALFSYNC_QUEUE_DEFAULTS;
	rig->config.name = "kunit";
	rig->config.data = rig;
	rig->config.shards = 1;
	rig->config.ops = (struct halfsync_ops) {
		.run = rig_run, .drop = rig_drop, .child = rig_run, .resume = rig_resume,
	};
}

void rig_attach_device(struct rig *rig)
{
	rig->config.ops.fetch = rig_fetch;
	rig->config.ops.mask = rig_mask;
}

void rig_start(struct rig *rig)
{
	struct halfsync_queue *queue = halfsync_create(&rig->config, NULL);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(rig->test, queue);
	rig->queue = queue;
}

/* Drains the queue, checks its ledger and destroys it. */
void rig_stop(struct rig *rig)
{
	struct halfsync_queue_stats stats;

	if (!rig->queue)
		return;
	KUNIT_EXPECT_EQ(rig->test, halfsync_drain(rig->queue), 0);
	stats = rig_stats(rig);
	KUNIT_EXPECT_EQ(rig->test, stats.admitted,
			stats.handled + stats.evicted + stats.expired + stats.cancelled);
	KUNIT_EXPECT_EQ(rig->test, stats.children_spawned, stats.children_completed);
	KUNIT_EXPECT_EQ(rig->test, stats.queued, 0);
	KUNIT_EXPECT_LE(rig->test, stats.queued_max, rig->config.depth);
	if (rig->config.clock)
		KUNIT_EXPECT_EQ(rig->test, stats.workers, 0);
	halfsync_destroy(rig->queue);
	rig->queue = NULL;
}

/* Submits each of the jobs, and expects @result. */
void rig_submit(struct rig *rig, const char *names, int result)
{
	for (; *names; names++) {
		int err = halfsync_submit(rig->queue, &rig_job(rig, *names)->item);

		KUNIT_EXPECT_EQ_MSG(rig->test, err, result, "job %c", *names);
	}
}

/* Fills an empty device. */
irqreturn_t rig_interrupt(struct rig *rig, const char *names)
{
	rig->device = names;
	return halfsync_interrupt(rig->queue, 0);
}

void rig_step_all(struct rig *rig)
{
	while (halfsync_step(rig->queue, 0))
		;
}

bool rig_has_logged(struct rig *rig, const char *log)
{
	bool found;

	raw_spin_lock_irq(&rig->lock);
	found = strstr(rig->log, log);
	raw_spin_unlock_irq(&rig->lock);
	return found;
}

/* Returns the log, and starts a new one. */
const char *rig_take_log(struct rig *rig)
{
	char *copy = kunit_kzalloc(rig->test, sizeof(rig->log), GFP_KERNEL | __GFP_NOFAIL);

	raw_spin_lock_irq(&rig->lock);
	memcpy(copy, rig->log, sizeof(rig->log));
	rig->log[0] = 0;
	raw_spin_unlock_irq(&rig->lock);
	return copy;
}

struct halfsync_queue_stats rig_stats(struct rig *rig)
{
	struct halfsync_queue_stats stats;

	halfsync_read_stats(rig->queue, 0, &stats);
	return stats;
}

int rig_stepped_init(struct kunit *test)
{
	struct rig *rig = kunit_kzalloc(test, sizeof(*rig), GFP_KERNEL);

	if (!rig)
		return -ENOMEM;
	rig_init(rig, test);
	rig->config.clock = rig_clock;
	test->priv = rig;
	return 0;
}

void rig_stepped_exit(struct kunit *test)
{
	if (test->priv)
		rig_stop(test->priv);
}

MODULE_DESCRIPTION("KUnit suites for the halfsync queue");
MODULE_LICENSE("GPL");
