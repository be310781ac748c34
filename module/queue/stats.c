// SPDX-License-Identifier: GPL-2.0
/*
 * A queue's settings, counters and waiting time, for its driver and in debugfs.
 *
 * Each queue has one file, halfsync-queues.MODULE/NAME, with a "name value" to a line.
 * It uses debugfs's own operations, since with ours an open file would hold the module.
 * Those pass their data in a device, which is never registered.
 */
#include <linux/debugfs.h>
#include <linux/platform_device.h>
#include <linux/seq_file.h>

#include "stats.h"

/* The directory exists while this copy of the library has queues. */
static DEFINE_MUTEX(directory_mutex);
static unsigned int directory_users;
static struct dentry *directory;

void halfsync_read_stats(struct halfsync_queue *queue, u32 index,
			 struct halfsync_queue_stats *stats)
{
	struct hsq_shard *shard = &queue->shards[index];
	unsigned long flags;

	raw_spin_lock_irqsave(&shard->lock, flags);
	*stats = shard->stats;
	stats->queued = shard->backlog.waiting;
	stats->throttled = shard->source.throttled;
	stats->masked = shard->source.masked;
	raw_spin_unlock_irqrestore(&shard->lock, flags);
}

void hsq_note_wait(struct hsq_waits *waits, s64 ns)
{
	u32 shift, bin;

	/* Clocks of different CPUs can disagree a little. */
	ns = max_t(s64, ns, 0);
	shift = ilog2(ns | 8) - 3;
	bin = min_t(u64, 8 * shift + (ns >> shift), HSQ_WAIT_BINS - 1);
	WRITE_ONCE(waits->bins[bin], waits->bins[bin] + 1);
	waits->count++;
	waits->sum_ns += ns;
	waits->max_ns = max_t(u64, waits->max_ns, ns);
}

/* The end of the bin that holds a percentile, which is at most an eighth too high. */
static u64 wait_percentile_ns(struct halfsync_queue *queue, u64 count, u64 max_ns, u32 percent)
{
	u64 seen = 0;

	for (u32 bin = 1; bin < HSQ_WAIT_BINS; bin++) {
		for_each_shard(shard, queue)
			seen += READ_ONCE(shard->waits.bins[bin - 1]);
		if (100 * seen >= percent * count)
			return min(bin < 8 ? bin : (8ULL + bin % 8) << (bin / 8 - 1), max_ns);
		cond_resched();
	}
	return max_ns;
}

static void show_waits(struct seq_file *file, struct halfsync_queue *queue)
{
	u64 count = 0, sum_ns = 0, max_ns = 0;

	for_each_shard(shard, queue) {
		raw_spin_lock_irq(&shard->lock);
		count += shard->waits.count;
		sum_ns += shard->waits.sum_ns;
		max_ns = max(max_ns, shard->waits.max_ns);
		raw_spin_unlock_irq(&shard->lock);
	}
	seq_printf(file, "wait.timed_one_in %u\nwait.count %llu\nwait.sum_ns %llu\n", HSQ_TIME_EVERY,
		   count, sum_ns);
	seq_printf(file, "wait.p50_ns %llu\nwait.p99_ns %llu\nwait.max_ns %llu\n",
		   wait_percentile_ns(queue, count, max_ns, 50),
		   wait_percentile_ns(queue, count, max_ns, 99), max_ns);
}

#define SHOW_SETTING(name)	seq_printf(file, #name " %u\n", (u32)READ_ONCE(config->name))
#define SHOW_COUNTER(name)	seq_printf(file, "shard%u." #name " %llu\n", index, (u64)stats.name)

static void show_shard(struct seq_file *file, struct halfsync_queue *queue, u32 index)
{
	struct halfsync_queue_stats stats;

	halfsync_read_stats(queue, index, &stats);
	seq_printf(file, "shard%u.cpu %u\n", index, READ_ONCE(queue->shards[index].pool.cpu));
	SHOW_COUNTER(admitted);
	SHOW_COUNTER(handled);
	SHOW_COUNTER(rejected);
	SHOW_COUNTER(evicted);
	SHOW_COUNTER(expired);
	SHOW_COUNTER(cancelled);
	SHOW_COUNTER(interrupts);
	SHOW_COUNTER(polls);
	SHOW_COUNTER(wakeups);
	SHOW_COUNTER(throttles);
	SHOW_COUNTER(set_aside);
	SHOW_COUNTER(contended);
	SHOW_COUNTER(caller_ran);
	SHOW_COUNTER(keyed);
	SHOW_COUNTER(urgent);
	SHOW_COUNTER(children_spawned);
	SHOW_COUNTER(children_completed);
	SHOW_COUNTER(queued);
	SHOW_COUNTER(queued_max);
	SHOW_COUNTER(workers);
	SHOW_COUNTER(masked);
	SHOW_COUNTER(throttled);
}

static int show(struct seq_file *file, void *unused)
{
	static const char *const policies[] = { HALFSYNC_POLICY_NAMES };
	static const char *const scheds[] = { HALFSYNC_SCHED_NAMES };
	struct halfsync_queue *queue = dev_get_drvdata(file->private);
	const struct halfsync_queue_config *config = &queue->config;

	seq_printf(file, "policy %s\nsched %s\ncpus %*pbl\n", policies[config->policy],
		   scheds[config->sched], cpumask_pr_args(&queue->cpus));
	SHOW_SETTING(shards);
	SHOW_SETTING(depth);
	SHOW_SETTING(high_watermark);
	SHOW_SETTING(low_watermark);
	SHOW_SETTING(sample_every);
	SHOW_SETTING(tenants);
	SHOW_SETTING(min_workers);
	SHOW_SETTING(max_workers);
	SHOW_SETTING(spread);
	SHOW_SETTING(priority);
	SHOW_SETTING(moderation_ns);
	SHOW_SETTING(poll_ns);
	seq_printf(file, "disabled %u\n", READ_ONCE(queue->disabled));
	show_waits(file, queue);
	for (u32 index = 0; index < config->shards && !seq_has_overflowed(file); index++)
		show_shard(file, queue, index);
	return 0;
}

/* Like the rest of debugfs, it may fail, and the queue then has no file. */
void hsq_debugfs_add(struct halfsync_queue *queue)
{
	char name[HALFSYNC_NAME_SIZE + 12];
	struct dentry *taken;

	queue->debugfs_device = platform_device_alloc("halfsync", PLATFORM_DEVID_NONE);
	if (!queue->debugfs_device)
		return;
	platform_set_drvdata(queue->debugfs_device, queue);

	mutex_lock(&directory_mutex);
	if (!directory_users++)
		directory = debugfs_create_dir("halfsync-queues." KBUILD_MODNAME, NULL);
	if (!IS_ERR(directory))
		d_inode(directory)->i_mode = S_IFDIR | 0700;
	/* A second device of one driver becomes "NAME-2". */
	for (u32 nth = 1; ; nth++) {
		snprintf(name, sizeof(name), nth > 1 ? "%s-%u" : "%s", queue->name, nth);
		strreplace(name, '/', '!');
		taken = debugfs_lookup(name, directory);
		if (IS_ERR_OR_NULL(taken))
			break;
		dput(taken);
	}
	debugfs_create_devm_seqfile(&queue->debugfs_device->dev, name, directory, show);
	queue->debugfs_file = debugfs_lookup(name, directory);
	mutex_unlock(&directory_mutex);
}

/* Waits for the reads under way. A file that is still open then fails with EIO. */
void hsq_debugfs_remove(struct halfsync_queue *queue)
{
	if (!queue->debugfs_device)
		return;
	mutex_lock(&directory_mutex);
	debugfs_remove(queue->debugfs_file);
	if (!IS_ERR(queue->debugfs_file))
		dput(queue->debugfs_file);
	if (!--directory_users)
		debugfs_remove(directory);
	mutex_unlock(&directory_mutex);
	platform_device_put(queue->debugfs_device);
}
