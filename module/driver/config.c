// SPDX-License-Identifier: GPL-2.0
/*
 * The one validator of pipeline settings, which also fills in the defaults.
 * halfsync_create() checks how the queue's own settings relate to each other.
 */
#include <halfsync.h>
#include <linux/string.h>

#include "common/schedule.h"
#include "config.h"
#include "mechanisms/mechanism.h"

/* Writes what @field accepts, under the name and in the unit that its user knows. */
void config_explain(const struct abi_field *field, const char *name, u64 unit, char *why)
{
	int length = scnprintf(why, WHY_SIZE, "%s must be", name);

	if (!field->words) {
		scnprintf(why + length, WHY_SIZE - length, " %llu to %llu", field->min / unit,
			  field->max / unit);
		return;
	}
	for (u32 i = 0; field->words[i]; i++)
		length += scnprintf(why + length, WHY_SIZE - length, "%s %s",
				    !i ? "" : field->words[i + 1] ? "," : " or", field->words[i]);
}

/* Only the first reason is kept, so a check need not know whether an earlier one failed. */
void config_refuse(struct resolver *r, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!*r->why)
		vscnprintf(r->why, WHY_SIZE, format, args);
	va_end(args);
}

/* For a setting that only our own queue can change. */
void config_queue_default(struct resolver *r, __u64 *setting, const char *name, u64 value)
{
	set_default(setting, value);
	if (*setting != value && !(r->ops->flags & MECH_FULL))
		config_refuse(r, "mechanism %s cannot honour %s; only halfsync can",
			      mechanism_names[r->config->mechanism], name);
}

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
	u64 most = r->ops->workers ?: 1;

	set_default(&c->max_workers, c->min_workers == HALFSYNC_DEFAULT ?
				     most : max(most, c->min_workers));
	set_default(&c->min_workers, r->ops->flags & MECH_FULL ?
		    min_t(u64, HALFSYNC_QUEUE_DEFAULTS.min_workers, c->max_workers) : c->max_workers);
	QUEUE_DEFAULT(r, poll_ns, 0);

	if (c->min_workers > c->max_workers)
		config_refuse(r, "min_workers must be 1 to max_workers, which is %llu", c->max_workers);
	if (c->max_workers > 1 && r->ops->flags & MECH_SERIAL)
		config_refuse(r, "mechanism %s runs one event at a time: workers must be 1",
			      mechanism_names[c->mechanism]);
}

static void resolve_sched(struct resolver *r)
{
	struct halfsync_config *c = r->config;
	bool ours = r->ops->flags & MECH_FULL;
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
	u64 jobs = (c->work_stage ? 1 : c->stages) + c->children;
	u64 workers = min_not_zero(c->max_workers, c->keys ? max(c->keys / c->shards, 1ULL) : 0);
	u64 interval_ns = abi_service_interval_ns(jobs * r->schedule->mean_work_ns,
						  jobs * r->schedule->mean_sleep_ns, workers);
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
	bool drops = r->ops->flags & MECH_DROPS;

	/* A stock queue has no watermark to hold a generator back with. */
	set_default(&c->policy, drops && c->rate ? HALFSYNC_REJECT : HALFSYNC_BACKPRESSURE);
	if (r->ops->flags & MECH_FULL) {
		if (c->policy == HALFSYNC_DROP_OLDEST && c->child_mode == HALFSYNC_CHILD_BLOCK)
			config_refuse(r, "policy drop-oldest would evict the children of child_mode block");
	} else if (drops && c->rate && c->policy == HALFSYNC_BACKPRESSURE) {
		config_refuse(r, "mechanism %s cannot push back on the generator: use policy reject", name);
	} else if (c->policy != HALFSYNC_BACKPRESSURE && (!drops || c->policy != HALFSYNC_REJECT)) {
		config_refuse(r, "mechanism %s cannot honour policy %s", name, policy_names[c->policy]);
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
	/* Whoever pays for polling does not want interrupts held back. */
	set_default(&c->moderation_ns,
		    r->ops->flags & MECH_FULL && !c->poll_ns ? defaults.moderation_ns : 0);
	if (c->moderation_ns && !mechanism_facts[c->mechanism].moderates)
		config_refuse(r, "mechanism %s cannot honour moderation_ns",
			      mechanism_names[c->mechanism]);
}

static void resolve_cpus(struct resolver *r, const __u64 *wanted, struct cpumask *cpus)
{
	struct halfsync_config *c = r->config;
	u32 cpu, skip = 0;

	cpumask_clear(cpus);
	for (cpu = 0; cpu < HALFSYNC_MAX_CPUS; cpu++) {
		if (!(wanted[cpu / 64] & BIT_ULL(cpu % 64)))
			continue;
		if (!(r->ops->flags & MECH_FULL))
			config_refuse(r, "mechanism %s cannot honour cpus; only halfsync can",
				      mechanism_names[c->mechanism]);
		else if (cpu >= nr_cpu_ids || !cpu_online(cpu))
			config_refuse(r, "cpus names CPU %u, but only %*pbl are online", cpu,
				      cpumask_pr_args(cpu_online_mask));
		else
			cpumask_set_cpu(cpu, cpus);
	}
	if (!cpumask_empty(cpus))
		return;

	/* A worker that spins belongs on a CPU that has no line. */
	if (c->poll_ns && 2 * c->shards <= num_online_cpus())
		skip = c->shards;
	for_each_online_cpu(cpu) {
		if (skip)
			skip--;
		else
			cpumask_set_cpu(cpu, cpus);
	}
}

/**
 * config_resolve() - check a request and fill in its defaults
 * @request: gets the reason in its error field if it is refused
 * @schedule: as load_import() left it; gets completed
 * @cpus: gets the CPUs for the workers
 *
 * Return: 0 or -EINVAL.
 */
int config_resolve(struct halfsync_create *request, struct schedule *schedule,
		   struct cpumask *cpus)
{
	struct resolver r = { .config = &request->config, .schedule = schedule, .why = request->error };

	BUILD_BUG_ON((ARRAY_SIZE(config_fields) - 1) * sizeof(u64) != sizeof(*r.config));
	memset(r.why, 0, WHY_SIZE);
	if (request->flags & ~(HALFSYNC_CREATE_RECORDS | HALFSYNC_CREATE_RINGS |
			       HALFSYNC_CREATE_SPREAD))
		config_refuse(&r, "flags has unknown bits");
	if (memchr_inv(request->reserved, 0, sizeof(request->reserved)))
		config_refuse(&r, "reserved must be zero");
	for (const struct abi_field *field = config_fields; field->name && !*r.why; field++) {
		u64 value = *abi_at(r.config, field);

		if (value != HALFSYNC_DEFAULT && (value < field->min || value > field->max))
			config_explain(field, field->name, 1, r.why);
	}
	if (*r.why)
		return -EINVAL;

	set_default(&r.config->mechanism, HALFSYNC_MECH_HALFSYNC);
	r.ops = mech_ops_of(r.config->mechanism);
	if (!r.ops) {
		config_refuse(&r, "mechanism napi needs a kernel with CONFIG_NET");
		return -EINVAL;
	}
	set_default(&r.config->shards, min_t(u32, num_online_cpus(), HALFSYNC_MAX_SHARDS));
	config_resolve_load(&r);
	if (*r.why)
		return -EINVAL;
	resolve_stages(&r);
	resolve_workers(&r);
	resolve_sched(&r);
	resolve_policy(&r);
	resolve_queue(&r);
	resolve_cpus(&r, request->cpus, cpus);
	return *r.why ? -EINVAL : 0;
}
