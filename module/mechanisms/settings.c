// SPDX-License-Identifier: GPL-2.0
/*
 * What each mechanism can honour, and its defaults. halfsync_create() checks how the
 * queue's own settings relate to each other.
 */
#include "attach.h"
#include "common/resolver.h"
#include "common/schedule.h"

#define MAX_ATOMIC_WORK_NS	(100 * NSEC_PER_USEC)

static const struct mech_ops *ops_of(const struct resolver *r)
{
	return mech_ops_of(r->config->mechanism);
}

static void cannot_honour(struct resolver *r, const char *setting, const char *more)
{
	config_refuse(r, "mechanism %s cannot honour %s%s", mechanism_names[r->config->mechanism],
		      setting, more);
}

/* For a setting that only our own queue can change. */
static void queue_default(struct resolver *r, __u64 *setting, const char *name, u64 value)
{
	set_default(setting, value);
	if (*setting != value && !ops_of(r)->is_ours)
		cannot_honour(r, name, "; only halfsync can");
}

#define QUEUE_DEFAULT(r, field, value)	queue_default(r, &(r)->config->field, #field, value)

static void resolve_stages(struct resolver *r)
{
	struct halfsync_config *c = r->config;

	QUEUE_DEFAULT(r, stages, 1);
	QUEUE_DEFAULT(r, work_stage, 0);
	QUEUE_DEFAULT(r, children, 0);
	QUEUE_DEFAULT(r, child_mode, HALFSYNC_CHILD_CONTINUE);

	if (c->work_stage > c->stages)
		config_refuse(r, "work_stage must be 0 to stages, which is %llu", c->stages);
	if (c->child_mode != HALFSYNC_CHILD_CONTINUE && !c->children)
		config_refuse(r, "child_mode %s needs children", child_mode_names[c->child_mode]);
}

static void resolve_workers(struct resolver *r)
{
	struct halfsync_config *c = r->config;
	u64 most = ops_of(r)->workers ?: 1;

	set_default(&c->max_workers, c->min_workers == HALFSYNC_DEFAULT ?
				     most : max(most, c->min_workers));
	set_default(&c->min_workers, ops_of(r)->is_ours ?
		    min_t(u64, HALFSYNC_QUEUE_DEFAULTS.min_workers, c->max_workers) :
		    c->max_workers);
	QUEUE_DEFAULT(r, poll_ns, 0);

	if (c->min_workers > c->max_workers)
		config_refuse(r, "min_workers must be 1 to max_workers, which is %llu", c->max_workers);
	if (c->max_workers > 1 && !ops_of(r)->workers)
		config_refuse(r, "mechanism %s runs one event at a time: workers must be 1",
			      mechanism_names[c->mechanism]);
}

static void resolve_sched(struct resolver *r)
{
	struct halfsync_config *c = r->config;
	bool ours = ops_of(r)->is_ours;
	u64 priority = ours ? HALFSYNC_QUEUE_DEFAULTS.priority : MECH_PRIORITY;

	set_default(&c->sched, HALFSYNC_SCHED_ADAPTIVE);
	set_default(&c->priority, priority);
	if (!mechanism_facts[c->mechanism].own_thread) {
		if (c->sched != HALFSYNC_SCHED_ADAPTIVE || c->priority != priority)
			config_refuse(r, "mechanism %s has no thread of its own for sched and priority",
				      mechanism_names[c->mechanism]);
	} else if (!ours && c->sched == HALFSYNC_SCHED_ADAPTIVE) {
		c->sched = HALFSYNC_SCHED_FIFO;
	}
}

static void apply_latency_budget(struct resolver *r)
{
	struct halfsync_config *c = r->config;
	u64 runs = (c->work_stage ? 1 : c->stages) + c->children;
	u64 workers = min_not_zero(c->max_workers, c->keys ? max(c->keys / c->shards, 1ULL) : 0);
	u64 interval_ns = abi_service_interval_ns(runs * r->schedule->mean_work_ns,
						  runs * r->schedule->mean_sleep_ns, workers);
	u64 depth = abi_depth_for_budget(c->latency_budget_ns, interval_ns, c->stages);

	if (!depth)
		config_refuse(r, "latency_budget_ns is too small: this load needs %llu, even at depth 1",
			      DIV_ROUND_UP(interval_ns * (c->stages + 1), 4) * 5);
	c->depth = clamp_val(min(c->depth, depth), 1, HALFSYNC_MAX_DEPTH);
}

static void resolve_policy(struct resolver *r)
{
	struct halfsync_config *c = r->config;
	const char *name = mechanism_names[c->mechanism];
	bool drops = ops_of(r)->drops;

	/* A stock queue has no watermark to hold a generator back with. */
	set_default(&c->policy, drops && c->rate ? HALFSYNC_REJECT : HALFSYNC_BACKPRESSURE);
	if (ops_of(r)->is_ours) {
		if (c->policy == HALFSYNC_DROP_OLDEST && c->child_mode == HALFSYNC_CHILD_BLOCK)
			config_refuse(r, "policy drop-oldest would evict the children of child_mode block");
	} else if (drops && c->rate && c->policy == HALFSYNC_BACKPRESSURE) {
		config_refuse(r, "mechanism %s cannot push back on the generator: use policy reject", name);
	} else if (c->policy != HALFSYNC_BACKPRESSURE && (!drops || c->policy != HALFSYNC_REJECT)) {
		cannot_honour(r, "policy ", policy_names[c->policy]);
	}
}

static void resolve_queue(struct resolver *r)
{
	const struct halfsync_queue_config defaults = HALFSYNC_QUEUE_DEFAULTS;
	struct halfsync_config *c = r->config;

	QUEUE_DEFAULT(r, deadline_ns, 0);
	QUEUE_DEFAULT(r, latency_budget_ns, 0);
	if (c->latency_budget_ns)
		apply_latency_budget(r);
	set_default(&c->depth, defaults.depth);
	QUEUE_DEFAULT(r, high_watermark, HALFSYNC_HIGH_WATERMARK(c->depth));
	QUEUE_DEFAULT(r, low_watermark, HALFSYNC_LOW_WATERMARK(c->high_watermark));
	QUEUE_DEFAULT(r, sample_every, defaults.sample_every);
	set_default(&c->moderation_ns, defaults.moderation_ns);
	if (c->moderation_ns && !mechanism_facts[c->mechanism].moderates)
		cannot_honour(r, "moderation_ns", "");
}

static void check_atomic_handler(struct resolver *r)
{
	const struct halfsync_config *c = r->config;
	const char *name = mechanism_names[c->mechanism];
	const struct schedule *s = r->schedule;

	if (s->sleeps)
		config_refuse(r, "mechanism %s cannot sleep: its handler runs in interrupt context",
			      name);
	if (s->longest_work_ns > MAX_ATOMIC_WORK_NS)
		config_refuse(r, "work_ns must be 0 to %lu with mechanism %s%s", MAX_ATOMIC_WORK_NS,
			      name, s->varies ? ", and an exponential mean a tenth of that" : "");
	if (s->mean_work_ns * c->rate / min_t(u64, s->shards, r->line_cpus) > NSEC_PER_SEC / 2)
		config_refuse(r, "mechanism %s may take half a CPU at most: lower rate or work_ns",
			      name);
}

/* Fills in the mechanism's settings, or refuses. The load's are resolved by now. */
void mech_resolve(struct resolver *r)
{
	const struct halfsync_config *c = r->config;

	if (!ops_of(r))
		return config_refuse(r, "mechanism napi needs a kernel with CONFIG_NET");

	QUEUE_DEFAULT(r, tenants, 1);
	QUEUE_DEFAULT(r, urgent_every, 0);
	if (c->keys && !mechanism_facts[c->mechanism].in_order)
		config_refuse(r, "mechanism %s cannot keep keys in order",
			      mechanism_names[c->mechanism]);
	if (!mechanism_facts[c->mechanism].may_sleep)
		check_atomic_handler(r);
	if (r->spread && !ops_of(r)->is_ours)
		cannot_honour(r, "spread", "; only halfsync can");
	if (r->cpus_named && c->mechanism == HALFSYNC_MECH_WORKQUEUE_UNBOUND)
		cannot_honour(r, "cpus", ": the kernel chooses its CPUs");
	resolve_stages(r);
	resolve_workers(r);
	resolve_sched(r);
	resolve_policy(r);
	resolve_queue(r);
}
