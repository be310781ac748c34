// SPDX-License-Identifier: GPL-2.0
/*
 * The counters as text, one "name value" to a line.
 *
 * The files use debugfs's own operations. With the module's, an open file would
 * hold the module, and an open() that races with rmmod would make debugfs warn.
 * Those operations pass their data in a device, which is never registered.
 */
#include <linux/debugfs.h>
#include <linux/platform_device.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "common/abi_tables.h"
#include "debugfs.h"
#include "pipeline.h"
#include "stats.h"

/* Set before the first pipeline is made, and removed after the last. */
static struct debugfs_dir root;

/* NULL for the file of totals. */
static struct pipeline *pipeline_of(const struct seq_file *file)
{
	return dev_get_drvdata(file->private);
}

/* With a @group, the names look like "shard3.offered". */
static void show_fields(struct seq_file *file, const char *group, u32 index,
			const struct abi_field *field, const void *structure)
{
	for (; field->name; field++) {
		u64 value = *abi_at(structure, field);

		if (group)
			seq_printf(file, "%s%u.", group, index);
		if (field->words)
			seq_printf(file, "%s %s\n", field->name, field->words[value]);
		else
			seq_printf(file, "%s %llu\n", field->name, value);
	}
}

static int config_show(struct seq_file *file, void *unused)
{
	struct pipeline *p = pipeline_of(file);

	show_fields(file, NULL, 0, config_fields, &p->config);
	if (p->schedule.load.window)
		seq_printf(file, "window %llu\nresponse_ns %llu\n", p->schedule.load.window,
			   p->schedule.load.response_ns);
	if (p->schedule.varies)
		seq_printf(file, "mean_work_ns %llu\nmean_sleep_ns %llu\n",
			   p->schedule.mean_work_ns, p->schedule.mean_sleep_ns);
	seq_printf(file, "cpus %*pbl\n", cpumask_pr_args(&p->cpus));
	return 0;
}

static int stats_show(struct seq_file *file, void *unused)
{
	struct halfsync_stats *stats = kmalloc(sizeof(*stats), GFP_KERNEL);

	if (!stats)
		return -ENOMEM;
	if (pipeline_of(file))
		stats_read(pipeline_of(file), HALFSYNC_ALL_SHARDS, stats);
	else
		stats_read_totals(stats);

	show_fields(file, NULL, 0, counter_fields, &stats->counters);
	for (u32 i = 0; stats->config.stages > 1 && i < stats->config.stages; i++)
		show_fields(file, "stage", i + 1, stage_fields, &stats->stages[i]);
	for (u32 i = 0; stats->config.tenants > 1 && i < stats->config.tenants; i++)
		seq_printf(file, "tenant%u.offered %llu\ntenant%u.completed %llu\n",
			   i, stats->tenants[i].offered, i, stats->tenants[i].completed);
	kfree(stats);
	return 0;
}

static int shards_show(struct seq_file *file, void *unused)
{
	struct halfsync_stats *stats = kmalloc(sizeof(*stats), GFP_KERNEL);
	struct pipeline *p = pipeline_of(file);

	if (!stats)
		return -ENOMEM;
	for (u32 i = 0; i < p->config.shards && !seq_has_overflowed(file); i++) {
		stats_read(p, i, stats);
		seq_printf(file, "shard%u.cpu %u\n", i, stats->cpu);
		seq_printf(file, "shard%u.irq %u\n", i, stats->irq);
		seq_printf(file, "shard%u.masked %u\n", i,
			   !!(stats->state & HALFSYNC_STATE_MASKED));
		seq_printf(file, "shard%u.fifo %u\n", i, stats->fifo);
		show_fields(file, "shard", i, counter_fields, &stats->counters);
	}
	kfree(stats);
	return 0;
}

static int latency_show(struct seq_file *file, void *unused)
{
	struct halfsync_histogram *histogram = kvmalloc(sizeof(*histogram), GFP_KERNEL);

	if (!histogram)
		return -ENOMEM;
	for (u32 span = 0; span < HALFSYNC_SPANS; span++) {
		stats_read_latency(pipeline_of(file), span, histogram);
		seq_printf(file, "%s.count %llu\n", span_names[span], histogram->count);
		for (const struct abi_quantile *q = abi_quantiles; q->name; q++)
			seq_printf(file, "%s.%s_ns %llu\n", span_names[span], q->name,
				   histogram_quantile(histogram, q->ppm));
	}
	kvfree(histogram);
	return 0;
}

/* Like the rest of debugfs, it may fail, and leave @dir empty. */
static bool add_dir(struct debugfs_dir *dir, const char *name, struct dentry *parent,
		    struct pipeline *p)
{
	dir->dentry = debugfs_create_dir(name, parent);
	if (IS_ERR(dir->dentry))
		return false;
	/* Its files will be readable by whoever can reach them. */
	d_inode(dir->dentry)->i_mode = S_IFDIR | 0700;

	dir->device = platform_device_alloc(name, PLATFORM_DEVID_NONE);
	if (dir->device)
		platform_set_drvdata(dir->device, p);
	return dir->device;
}

static void add_file(struct debugfs_dir *dir, const char *name,
		     int (*show)(struct seq_file *file, void *unused))
{
	debugfs_create_devm_seqfile(&dir->device->dev, name, dir->dentry, show);
}

/* Waits for the reads under way. Files that are still open then fail with EIO. */
static void remove_dir(struct debugfs_dir *dir)
{
	debugfs_remove(dir->dentry);
	platform_device_put(dir->device);
}

void debugfs_add_pipeline(struct pipeline *p)
{
	if (!add_dir(&p->debugfs, p->name, root.dentry, p))
		return;
	add_file(&p->debugfs, "config", config_show);
	add_file(&p->debugfs, "stats", stats_show);
	add_file(&p->debugfs, "shards", shards_show);
	add_file(&p->debugfs, "latency", latency_show);
}

void debugfs_remove_pipeline(struct pipeline *p)
{
	remove_dir(&p->debugfs);
}

void debugfs_add_root(void)
{
	if (add_dir(&root, "halfsync", NULL, NULL))
		add_file(&root, "stats", stats_show);
}

void debugfs_remove_root(void)
{
	remove_dir(&root);
}
