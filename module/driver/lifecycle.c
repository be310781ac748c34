// SPDX-License-Identifier: GPL-2.0
/* Creating and destroying a pipeline. */
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "common/budget.h"
#include "common/meter.h"
#include "config.h"
#include "debugfs.h"
#include "handler.h"
#include "lifecycle.h"
#include "load.h"
#include "mechanisms/attach.h"
#include "pipeline.h"
#include "stats.h"

/* How far a reader of "default" may fall behind before it misses records. */
#define DEFAULT_RECORDS	4096

static atomic_t private_pipelines;
static atomic_t last_id;

static void line_changed(struct sim_line *line)
{
	struct pipeline_shard *shard = line->owner;

	waker_wake(&shard->writers);
	waker_wake(&shard->pipeline->changed);
}

static void top_half_ran(struct sim_line *line, u64 from_ns, u64 to_ns)
{
	struct pipeline_shard *shard = line->owner;

	history_note_top_half(&shard->pipeline->history, line->index, from_ns, to_ns);
}

/* Decides everything about @p, and takes its memory from the budget. */
static int plan(struct pipeline *p, struct halfsync_create *request, bool is_default)
{
	const struct halfsync_config *config = &p->config;
	u64 shard_bytes, bytes = sizeof(*p);
	int err;

	err = load_import(&p->schedule, request) ?:
	      config_resolve(request, &p->schedule, is_default, &p->cpus);
	if (err)
		return err;
	p->config = request->config;

	p->timed_below = U32_MAX / config->time_every;

	p->sim.name = p->name;
	p->sim.config = config;
	p->sim.schedule = &p->schedule;
	p->sim.cpus = &p->cpus;
	/* "default" has a shard for each CPU, and may never be written to. */
	p->sim.prepaid = !is_default;
	p->sim.notify = line_changed;

	p->worst.count = request->worst;
	p->worst.spans = request->worst_spans;
	if (p->worst.count) {
		p->sim.top_half_ran = top_half_ran;
		bytes += history_bytes();
	}

	p->mech.sim = &p->sim;
	p->mech.config = config;
	p->mech.spread = request->flags & HALFSYNC_CREATE_SPREAD;
	p->mech.handler = event_handler;
	shard_bytes = mech_plan(&p->mech);

	if (is_default || request->flags & (HALFSYNC_CREATE_RECORDS | HALFSYNC_CREATE_RINGS))
		bytes += rings_plan(&p->records.rings, &p->schedule, is_default ? DEFAULT_RECORDS :
				    config->ring_entries, request->flags & HALFSYNC_CREATE_RINGS);
	shard_bytes += sizeof(struct pipeline_shard) + sim_line_bytes(&p->sim);
	bytes += config->shards * shard_bytes;
	if (!budget_take(BUDGET_BYTES, bytes)) {
		scnprintf(request->error, WHY_SIZE,
			  "needs %llu MiB of memory, and the module may use a quarter of RAM (%llu MiB) in all: lower depth, shards or max_write",
			  DIV_ROUND_UP(bytes, SZ_1M), budget_limit(BUDGET_BYTES) / SZ_1M);
		return -ENOSPC;
	}
	p->bytes = bytes;
	return 0;
}

static int init_shards(struct pipeline *p)
{
	const struct halfsync_config *config = &p->config;

	for_each_shard(shard, p) {
		shard->pipeline = p;
		shard->line = &p->sim.lines[shard - p->shards];
		shard->line->owner = shard;
		shard->has_work = p->schedule.longest_work_ns || p->schedule.sleeps ||
				  config->tenants > 1;
		waker_init(&shard->writers);
		init_waitqueue_head(&shard->sleepers);
		raw_spin_lock_init(&shard->latency_lock);
		for (u32 span = 0; span < HALFSYNC_SPANS; span++)
			shard->latency[span].min_ns = U64_MAX;
		shard->tally = alloc_percpu(struct tally);
		if (!shard->tally)
			return -ENOMEM;
	}
	return 0;
}

static void free_shards(struct pipeline *p)
{
	for_each_shard(shard, p) {
		waker_destroy(&shard->writers);
		free_percpu(shard->tally);
		cond_resched();
	}
	waker_destroy(&p->changed);
	vfree(p->shards);
}

static int build(struct pipeline *p, bool lossless)
{
	int err;

	mutex_init(&p->flush_mutex);
	waker_init(&p->changed);
	p->burn_speed = p->schedule.longest_work_ns ? handler_burn_speed() : 0;
	p->shards = vzalloc(array_size(p->config.shards, sizeof(*p->shards)));
	if (!p->shards)
		return -ENOMEM;

	err = sim_create(&p->sim);
	if (err)
		goto err_free_shards;
	records_init(&p->records, lossless, &p->changed);
	err = init_shards(p) ?: mech_start(&p->mech);
	if (err)
		goto err_destroy_sim;
	return 0;

err_destroy_sim:
	sim_destroy(&p->sim);
err_free_shards:
	free_shards(p);
	return err;
}

static void publish(struct pipeline *p)
{
	struct pipeline *before;

	mutex_lock(&pipelines_mutex);
	list_for_each_entry_reverse(before, &pipelines, link) {
		if (before->id < p->id)
			break;
	}
	list_add(&p->link, &before->link);
	mutex_unlock(&pipelines_mutex);
	debugfs_add_pipeline(p);
}

static void free_pipeline(struct pipeline *p)
{
	if (p->id != HALFSYNC_ID_DEFAULT)
		atomic_dec(&private_pipelines);
	history_destroy(&p->history);
	worst_destroy(&p->worst);
	meter_put(p->meter);
	budget_return(BUDGET_BYTES, p->bytes);
	load_release(&p->schedule);
	kfree(p);
}

/* On failure, returns an ERR_PTR() and puts the reason in the request. */
struct pipeline *pipeline_create(struct halfsync_create *request, bool is_default)
{
	struct pipeline *p;
	int err;

	p = kzalloc(sizeof(*p), GFP_KERNEL);
	if (!p) {
		strscpy_pad(request->error, "out of memory", WHY_SIZE);
		return ERR_PTR(-ENOMEM);
	}

	err = plan(p, request, is_default);
	if (err) {
		load_release(&p->schedule);
		kfree(p);
		return ERR_PTR(err);
	}

	if (is_default) {
		strscpy(p->name, "default", sizeof(p->name));
	} else {
		p->id = atomic_inc_return(&last_id);
		snprintf(p->name, sizeof(p->name), "p%u", p->id);
		if (atomic_inc_return(&private_pipelines) > HALFSYNC_MAX_PIPELINES) {
			p->mech.reason = "the module is at its limit of 256 private pipelines";
			err = -ENOSPC;
		}
	}
	if (!err && request->flags & HALFSYNC_CREATE_METER)
		err = meter_get(&p->meter);
	if (!err && p->worst.count)
		err = worst_init(&p->worst) ?: history_start(&p->history, &p->worst);
	err = err ?: build(p, !is_default);
	if (err) {
		strscpy(request->error, p->mech.reason ?: err == -ENOMEM ? "out of memory" :
					"cannot set up its interrupts and threads", WHY_SIZE);
		free_pipeline(p);
		return ERR_PTR(err);
	}
	publish(p);
	return p;
}

/* Nothing else may be using @p, except through debugfs and the list. */
void pipeline_destroy(struct pipeline *p)
{
	u64 cancelled;

	pipeline_drain_or_cancel(p);

	/* This waits for readers of its files, which take none of our locks for long. */
	debugfs_remove_pipeline(p);
	mutex_lock(&pipelines_mutex);
	list_del(&p->link);
	cancelled = stats_fold(p);
	mutex_unlock(&pipelines_mutex);
	if (cancelled)
		pr_warn("%s: cancelled %llu events, since its owner was exiting\n", p->name,
			cancelled);

	/* The lines are closed and empty. These wait for the last handlers to return. */
	mech_stop(&p->mech);
	sim_destroy(&p->sim);
	free_shards(p);
	free_pipeline(p);
}
