// SPDX-License-Identifier: GPL-2.0
/* The one validator of pipeline settings, which also fills in the defaults. */
#include <linux/capability.h>
#include <linux/string.h>

#include "common/cpus.h"
#include "common/schedule.h"
#include "config.h"
#include "mechanisms/attach.h"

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

static void resolve_cpus(struct resolver *r, const __u64 *wanted, bool is_default,
			 struct cpumask *cpus)
{
	cpumask_clear(cpus);
	for (u32 cpu = 0; cpu < HALFSYNC_MAX_CPUS; cpu++) {
		if (!(wanted[cpu / 64] & BIT_ULL(cpu % 64)))
			continue;
		if (cpu >= nr_cpu_ids || !cpu_online(cpu))
			config_refuse(r, "cpus names CPU %u, but only %*pbl are online", cpu,
				      cpumask_pr_args(cpu_online_mask));
		else
			cpumask_set_cpu(cpu, cpus);
	}
	r->cpus_named = !cpumask_empty(cpus);
	if (!r->cpus_named) {
		get_housekeeping_cpus(cpus);
		/* A caller that may run only on isolated CPUs was put there on purpose. */
		if (!is_default && !cpumask_and(cpus, cpus, &current->cpus_mask))
			cpumask_and(cpus, &current->cpus_mask, cpu_online_mask);
	}
	/* It is empty only if hotplug has just taken the caller's last CPU. */
	if (cpumask_empty(cpus))
		get_housekeeping_cpus(cpus);
	r->line_cpus = cpumask_weight(cpus);
}

/* Threads start at an interrupt thread's priority for anybody. Choosing one is a privilege. */
static bool asks_for_real_time(const struct halfsync_config *c)
{
	return c->sched == HALFSYNC_SCHED_FIFO || c->sched == HALFSYNC_SCHED_RR ||
	       (c->sched != HALFSYNC_SCHED_OTHER && c->priority != HALFSYNC_DEFAULT);
}

/**
 * config_resolve() - check a request and fill in its defaults
 * @request: gets the reason in its error field if it is refused
 * @schedule: as load_import() left it; gets completed
 * @is_default: it is the module's pipeline, and not the calling task's
 * @cpus: gets the CPUs for the lines and the workers
 *
 * Return: 0, -EINVAL or -EPERM.
 */
int config_resolve(struct halfsync_create *request, struct schedule *schedule, bool is_default,
		   struct cpumask *cpus)
{
	struct resolver r = {
		.config = &request->config,
		.schedule = schedule,
		.spread = request->flags & HALFSYNC_CREATE_SPREAD,
		.why = request->error,
	};

	BUILD_BUG_ON((ARRAY_SIZE(config_fields) - 1) * sizeof(u64) != sizeof(*r.config));
	memset(r.why, 0, WHY_SIZE);
	if (request->flags & ~(HALFSYNC_CREATE_RECORDS | HALFSYNC_CREATE_RINGS |
			       HALFSYNC_CREATE_SPREAD | HALFSYNC_CREATE_METER))
		config_refuse(&r, "flags has unknown bits");
	if (request->worst > HALFSYNC_MAX_WORST)
		config_refuse(&r, "worst must be 0 to %u", HALFSYNC_MAX_WORST);
	if (request->worst_spans >= BIT(HALFSYNC_SPANS) || !request->worst != !request->worst_spans)
		config_refuse(&r, "worst_spans must name known spans with worst, and none without");
	if (memchr_inv(request->reserved, 0, sizeof(request->reserved)))
		config_refuse(&r, "reserved must be zero");
	for (const struct abi_field *field = config_fields; field->name && !*r.why; field++) {
		u64 value = *abi_at(r.config, field);

		if (value != HALFSYNC_DEFAULT && (value < field->min || value > field->max))
			config_explain(field, field->name, 1, r.why);
	}
	if (*r.why)
		return -EINVAL;
	if (asks_for_real_time(r.config) && !capable(CAP_SYS_NICE)) {
		config_refuse(&r, "sched fifo, sched rr and priority need CAP_SYS_NICE");
		return -EPERM;
	}

	set_default(&r.config->mechanism, HALFSYNC_MECH_HALFSYNC);
	resolve_cpus(&r, request->cpus, is_default, cpus);
	set_default(&r.config->shards, min_t(u32, r.line_cpus, HALFSYNC_MAX_SHARDS));
	config_resolve_load(&r);
	if (!*r.why)
		mech_resolve(&r);
	return *r.why ? -EINVAL : 0;
}
