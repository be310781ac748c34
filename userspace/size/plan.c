// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "forecast.h"
#include "plan.h"
#include "report/judgement.h"
#include "system/machine.h"

/* The length of a forecast: enough events, or bursts, for the rare pile-ups to show. */
#define FORECAST_EVENTS		200000
#define FORECAST_BURSTS		5000
#define FORECAST_MOST		2000000
#define MOST_SPARE_PPM		20000
/* A queue must also hold what arrives while another task has its CPU for one tick. */
#define STALL_NS		(4 * ABI_MS)

/**
 * struct question - what is to be planned
 * @load: as given
 * @requirement: for every plan
 * @cpu_ns: of the mean event under full load, with the costs of deferring it
 * @sleep_ns: of the mean event
 */
struct question {
	const struct load *load;
	const struct requirement *requirement;
	u64 cpu_ns;
	u64 sleep_ns;
};

struct load plan_apply(const struct plan *plan, const struct load *load)
{
	struct load planned = *load;

	planned.config.shards = plan->shards;
	planned.config.min_workers = plan->workers;
	planned.config.max_workers = plan->workers;
	planned.config.depth = plan->depth;
	return planned;
}

/* The run that @plan would make, or that load kept up for long. */
static struct load run_of(const struct question *q, const struct plan *plan, bool kept_up)
{
	struct load load = plan_apply(plan, q->load);
	struct halfsync_config *c = &load.config;

	load_resolve(&load);
	if (load.replay)
		return load;
	if (kept_up)
		c->duration_ns = 0;
	if (kept_up || !c->count)
		c->count = NEVER;
	c->count = smaller(c->count, smaller(larger(FORECAST_EVENTS, FORECAST_BURSTS * c->burst),
					     FORECAST_MOST));
	return load;
}

static void set_workers(const struct question *q, struct plan *plan, u64 workers)
{
	plan->workers = workers;
	plan->interval_ns = abi_interval_ns(q->cpu_ns, q->sleep_ns, workers);
	plan->utilisation = (double)plan->rate * plan->interval_ns / 1e9 / plan->shards;
}

/*
 * Latencies come in clusters, and a percentile near the edge of one jumps if a few
 * more events are late. So a fifth of the late events that a goal allows are kept spare.
 */
static struct requirement with_spare(struct requirement requirement)
{
	struct goal *end = requirement.goals + requirement.count;

	for (struct goal *goal = requirement.goals; goal < end; goal++)
		goal->ppm += smaller((P100 - goal->ppm) / 5, MOST_SPARE_PPM);
	return requirement;
}

/*
 * Forecasts the long run, and also the run itself: the p99 of a hundred events is
 * their worst, and so can be far from the p99 of a million.
 */
static bool holds(const struct question *q, struct plan *plan)
{
	const struct requirement *requirement = q->requirement, spare = with_spare(*requirement);

	plan->obstacle[0] = 0;
	plan->backlog = 0;
	plan->ample_workers = 0;
	memset(plan->figures, 0, sizeof(plan->figures));
	for (int kept_up = !q->load->replay; kept_up >= 0 && !plan->obstacle[0]; kept_up--) {
		struct load load = run_of(q, plan, kept_up);
		struct forecast *forecast = forecast_load(&load);
		bool met = requirement_met(requirement, &forecast->result);

		plan->backlog = larger(plan->backlog, forecast->backlog);
		plan->ample_workers = larger(plan->ample_workers, forecast->ample_workers);
		for (unsigned int i = 0; i < requirement->count; i++) {
			u64 figure = goal_figure(&requirement->goals[i], &forecast->result);

			plan->figures[i] = larger(plan->figures[i], figure);
		}
		if (forecast->events && !requirement_met(&spare, &forecast->result))
			snprintf(plan->obstacle, sizeof(plan->obstacle),
				 "with %llu shard%s and any number of workers, %sthe forecast %s.",
				 plan->shards, plural(plan->shards),
				 met ? "it is too close to call: " : "",
				 first_miss(met ? &spare : requirement, &forecast->result).s);
		else if (plan->backlog > HALFSYNC_MAX_DEPTH)
			snprintf(plan->obstacle, sizeof(plan->obstacle),
				 "%llu events would wait in one shard, and the greatest depth is %u.",
				 plan->backlog, HALFSYNC_MAX_DEPTH);
		free(forecast);
	}
	return !plan->obstacle[0];
}

/* Workers that are set aside live on scraps of time, so a small error in costs holds many more. */
static bool has_enough_workers(const struct question *q, struct plan *plan)
{
	return holds(q, plan) && plan->workers >= plan->ample_workers;
}

/* Learns the rate and the mean event, from a forecast with all the workers there can be. */
static void survey(struct question *q, struct plan *plan)
{
	struct load load = run_of(q, plan, true);
	struct forecast *forecast = forecast_load(&load);

	q->sleep_ns = load_mean_sleep_ns(&load);
	q->cpu_ns = load_mean_work_ns(&load) + ABI_HANDOFF_NS +
		    ABI_SLEEP_NS * quotient(forecast->sleeping, forecast->events);
	plan->rate = load.extra.window ? ceil(1e9 * forecast->events / forecast->elapsed_ns) :
		     load.replay && forecast->events < 2 ? 1 : load.config.rate;
	free(forecast);
}

/* A closed loop slows down to suit the queue, and a replay ends: neither can be too much. */
static bool can_overload(const struct load *load)
{
	return !load->extra.window && !load->replay;
}

static struct plan plan_shards(struct question *q, u64 shards)
{
	u64 most = q->load->extra.window ? (q->load->extra.window + shards - 1) / shards : NEVER;
	struct plan best = { .shards = shards, .workers = smaller(most, HALFSYNC_MAX_WORKERS) };
	struct plan plan;
	u64 too_few;

	survey(q, &best);
	set_workers(q, &best, best.workers);
	if (best.utilisation >= 1 && can_overload(q->load)) {
		snprintf(best.obstacle, sizeof(best.obstacle),
			 "%llu shard%s can complete %s/s at most, limited by %s. This rate needs --shards %.0f, each on a CPU of its own.",
			 shards, plural(shards), show_count(1e9 * shards / best.interval_ns).s,
			 q->sleep_ns / best.workers >= best.interval_ns / 2 ?
			 "256 workers each" : "CPU time",
			 ceil(best.utilisation * shards / PLAN_UTILISATION));
		return best;
	}

	/* Little's law gives the fewest that leave slack, or else that do as well as any number. */
	plan = best;
	set_workers(q, &plan, 1);
	while (plan.utilisation > PLAN_UTILISATION && plan.interval_ns > best.interval_ns)
		set_workers(q, &plan, plan.workers + 1);
	if (has_enough_workers(q, &plan))
		return plan;
	if (!holds(q, &best))
		return best;
	for (too_few = plan.workers; too_few + 1 < best.workers;) {
		set_workers(q, &plan, (too_few + best.workers) / 2);
		if (has_enough_workers(q, &plan))
			best = plan;
		else
			too_few = plan.workers;
	}
	return best;
}

/*
 * A backlog twice as long is as rare as two in a row, so twice the forecast's
 * worst is out of reach. More depth costs only memory while a full queue still
 * clears within every limit.
 */
static u64 choose_depth(const struct question *q, const struct plan *plan)
{
	u64 stalled = (double)plan->rate * STALL_NS / 1e9 / plan->shards, limit_ns = NEVER;
	u64 depth = plan->backlog + larger(plan->backlog, stalled);

	if (q->load->extra.window)
		return plan->backlog;
	for (unsigned int i = 0; i < q->requirement->count; i++)
		limit_ns = smaller(limit_ns, q->requirement->goals[i].limit_ns);
	if (limit_ns != NEVER)
		depth = larger(depth, abi_depth_for_budget(limit_ns, plan->interval_ns, 1));
	return smaller(depth, HALFSYNC_MAX_DEPTH);
}

struct plan plan_load(const struct load *load, const struct requirement *requirement)
{
	struct question q = { .load = load, .requirement = requirement };
	u64 last = given_or(load->config.shards, smaller(machine_cpus(), HALFSYNC_MAX_SHARDS));
	struct plan plan = plan_shards(&q, given_or(load->config.shards, 1));

	while (plan.shards < last &&
	       (plan.obstacle[0] || (plan.utilisation > PLAN_UTILISATION && can_overload(load))))
		plan = plan_shards(&q, plan.shards + 1);
	plan.depth = choose_depth(&q, &plan);
	return plan;
}
