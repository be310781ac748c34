// SPDX-License-Identifier: GPL-2.0
/* The counters as text, one "name value" to a line. */
#include <linux/debugfs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "common/abi_tables.h"
#include "pipeline.h"

static struct dentry *root;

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
	struct pipeline *p = file->private;

	show_fields(file, NULL, 0, config_fields, &p->config);
	seq_printf(file, "cpus %*pbl\n", cpumask_pr_args(&p->cpus));
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(config);

/* The totals, if the file has no pipeline. */
static int stats_show(struct seq_file *file, void *unused)
{
	struct halfsync_stats *stats = kmalloc(sizeof(*stats), GFP_KERNEL);

	if (!stats)
		return -ENOMEM;
	if (file->private)
		stats_read(file->private, HALFSYNC_ALL_SHARDS, stats);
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
DEFINE_SHOW_ATTRIBUTE(stats);

static int shards_show(struct seq_file *file, void *unused)
{
	struct halfsync_stats *stats = kmalloc(sizeof(*stats), GFP_KERNEL);
	struct pipeline *p = file->private;

	if (!stats)
		return -ENOMEM;
	for (u32 i = 0; i < p->config.shards && !seq_has_overflowed(file); i++) {
		stats_read(p, i, stats);
		seq_printf(file, "shard%u.cpu %u\n", i, stats->cpu);
		seq_printf(file, "shard%u.irq %u\n", i, stats->irq);
		seq_printf(file, "shard%u.masked %u\n", i, !!(stats->state & HALFSYNC_STATE_MASKED));
		seq_printf(file, "shard%u.fifo %u\n", i, stats->fifo);
		show_fields(file, "shard", i, counter_fields, &stats->counters);
	}
	kfree(stats);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(shards);

static int latency_show(struct seq_file *file, void *unused)
{
	struct halfsync_histogram *histogram = kvmalloc(sizeof(*histogram), GFP_KERNEL);

	if (!histogram)
		return -ENOMEM;
	for (u32 span = 0; span < HALFSYNC_SPANS; span++) {
		stats_read_latency(file->private, span, histogram);
		seq_printf(file, "%s.count %llu\n", span_names[span], histogram->count);
		for (const struct abi_quantile *q = abi_quantiles; q->name; q++)
			seq_printf(file, "%s.%s_ns %llu\n", span_names[span], q->name,
				   histogram_quantile(histogram, q->ppm));
	}
	kvfree(histogram);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(latency);

/* Removing p->debugfs undoes this. */
void debugfs_add_pipeline(struct pipeline *p)
{
	p->debugfs = debugfs_create_dir(p->name, root);
	debugfs_create_file("config", 0400, p->debugfs, p, &config_fops);
	debugfs_create_file("stats", 0400, p->debugfs, p, &stats_fops);
	debugfs_create_file("shards", 0400, p->debugfs, p, &shards_fops);
	debugfs_create_file("latency", 0400, p->debugfs, p, &latency_fops);
}

void debugfs_add_root(void)
{
	root = debugfs_create_dir("halfsync", NULL);
	debugfs_create_file("stats", 0400, root, NULL, &stats_fops);
}

void debugfs_remove_root(void)
{
	debugfs_remove(root);
}
