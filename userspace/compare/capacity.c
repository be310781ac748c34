// SPDX-License-Identifier: GPL-2.0
/*
 * A lower rate is not always easier: moderation can miss a goal at a low rate
 * and meet it at a high one, where batches fill at once. So the search finds a
 * rate that saturates the mechanism, walks down from there to the first rate that
 * passes, and only then bisects.
 */
#include <math.h>
#include <sys/sysinfo.h>

#include "capacity.h"
#include "report/report.h"
#include "system/machine.h"

#define RUN_EVENTS	10000
#define RUN_BURSTS	300
#define MAX_RATE	1000000000
#define WARMUP_NS	(20 * ABI_MS)
/* A wall clock needs time to average out its noise, and its user has to wait. */
#define WALL_MIN_NS	(250 * ABI_MS)
#define WALL_MAX_NS	(2 * ABI_SECOND)
#define WALL_MIN_EVENTS	100
/* A glance is the first tenth of a run. */
#define GLANCE		10
/* A backlog that grows by 2% of the rate makes the median event wait 1% of the run. */
#define BACKLOG		100
#define STEP		1.25
#define PRECISE		1.02
#define ROUGH		1.26

const char *const outcome_names[] = {
	[OUTCOME_LOSES] = "loses",
	[OUTCOME_FALLS_BEHIND] = "falls-behind",
	[OUTCOME_LATE] = "late",
	[OUTCOME_PASSES] = "passes",
};

static bool needs_every_cpu(const struct result *result)
{
	const struct halfsync_config *c = &result->load.config;
	double kept = 1 - quotient(result_lost(result), result_events(result));

	/* A worker that polls is busy without need. */
	return !c->poll_ns && result->cpu_ns_per_event * kept * c->rate >= 1e9 * get_nprocs();
}

/* A replay is the whole of its load, and the events of a burst wait for each other anyway. */
static bool backlog_grows(const struct result *result, u64 length_ns)
{
	const struct halfsync_config *c = &result->load.config;
	u64 gap_ns = quotient(1e9 * (c->burst - 1), c->rate);

	if (result->load.replay)
		return false;
	return result_latency(result, HALFSYNC_SPAN_START, P50) >
	       larger(length_ns / BACKLOG, gap_ns);
}

static enum outcome outcome_over(const struct requirement *requirement,
				 const struct result *result, u64 length_ns)
{
	if (!loss_met(requirement, result))
		return OUTCOME_LOSES;
	if (needs_every_cpu(result) || backlog_grows(result, length_ns))
		return OUTCOME_FALLS_BEHIND;
	return requirement_met(requirement, result) ? OUTCOME_PASSES : OUTCOME_LATE;
}

enum outcome outcome_of(const struct requirement *requirement, const struct result *result)
{
	return outcome_over(requirement, result, load_length_ns(&result->load) ?: NEVER);
}

static struct load load_at(const struct search *search, u64 rate)
{
	struct load load = search->load;
	struct halfsync_config *c = &load.config;
	u64 events = larger(RUN_EVENTS, RUN_BURSTS * given_or(c->burst, 1));
	u64 ns = 1e9 * events / rate;

	c->rate = rate;
	if (given(c->count) || given(c->duration_ns))
		return load;
	if (machine_clock() != CLOCK_INSTRUCTIONS)
		ns = larger(smaller(larger(ns, WALL_MIN_NS), WALL_MAX_NS),
			    1e9 * WALL_MIN_EVENTS / rate);
	/* A hold must not be mistaken for a backlog. */
	ns = larger(ns, BACKLOG * given_or(c->moderation_ns, 0));
	set_default(&c->warmup_ns, smaller(ns / 4, WARMUP_NS));
	c->duration_ns = c->warmup_ns + ns;
	return load;
}

/* NULL if it was refused or interrupted. The module refuses some rates as too high. */
static struct result *run(struct search *search, const struct load *load)
{
	struct result *result;

	progress("%s: trying %s/s", search->title, show_count(load->config.rate).s);
	result = try_load(load);
	if (result->refusal && (!search->refusal || result->refusal == EXIT_FAILURE)) {
		search->refusal = result->refusal;
		memcpy(search->reason, result->reason, sizeof(search->reason));
	}
	if (result->refusal || result->interrupted) {
		free(result);
		return NULL;
	}
	search->failed |= !result_ok(result);
	report_faults(result);
	return result;
}

static struct probe glance_at(struct search *search, u64 rate)
{
	struct load load = load_at(search, rate);
	struct halfsync_config *c = &load.config;
	u64 warmup_ns = given_or(c->warmup_ns, 0), length_ns = c->duration_ns;
	struct probe glance = { };

	if (given(c->count)) {
		length_ns = 1e9 * c->count / rate;
		c->count = smaller(c->count, 1e-9 * warmup_ns * rate + c->count / GLANCE + 1);
	} else {
		c->duration_ns = warmup_ns + (length_ns - warmup_ns) / GLANCE + 1;
	}
	glance.result = run(search, &load);
	if (glance.result)
		glance.outcome = outcome_over(search->requirement, glance.result, length_ns);
	return glance;
}

/* Whether a glance alone has more lost events than the whole run may, or twice the late ones. */
static bool dooms(const struct result *glance, const struct requirement *whole)
{
	struct requirement part = { .stated = true, .loss_ppm = GLANCE * whole->loss_ppm };

	for (const struct goal *g = whole->goals; g < whole->goals + whole->count; g++)
		requirement_add(&part, (struct goal){
			g->span, excess(P100, 2 * GLANCE * (P100 - g->ppm)), g->limit_ns
		});
	return glance->spans[HALFSYNC_SPAN_TOTAL].count && !requirement_met(&part, glance);
}

static bool saturated(struct probe probe)
{
	return probe.outcome == OUTCOME_LOSES || probe.outcome == OUTCOME_FALLS_BEHIND;
}

/* A run that failed, for lack of memory perhaps, says nothing about its rate. */
static bool may_go_on(const struct search *search)
{
	return search->count < MAX_PROBES && search->refusal != EXIT_FAILURE &&
	       !latch_is_open(&interrupted);
}

/* Judges a rate, and keeps the run. With @glance_first a hopeless rate costs little. */
static struct probe try_rate(struct search *search, u64 rate, bool glance_first)
{
	struct probe probe = glance_first ? glance_at(search, rate) : (struct probe){ };
	struct load load = load_at(search, rate);

	if (!glance_first || (probe.result && !dooms(probe.result, search->requirement))) {
		free(probe.result);
		probe = (struct probe){ .result = run(search, &load) };
		if (probe.result)
			probe.outcome = outcome_of(search->requirement, probe.result);
	}
	if (probe.result)
		search->probes[search->count++] = probe;
	if (probe.outcome == OUTCOME_PASSES && rate > search_capacity(search))
		search->best = probe.result;
	return probe;
}

/* Three digits, which are easier to type again. */
static u64 round_rate(double rate)
{
	double unit = pow(10, fmax(floor(log10(rate)) - 2, 0));

	return fmin(round(rate / unit) * unit, MAX_RATE);
}

static u64 saturating_rate(struct search *search)
{
	u64 event_ns = load_mean_work_ns(&search->load) + load_mean_sleep_ns(&search->load);
	u64 rate = round_rate(fmax(1e9 / (event_ns + 2 * MICROSECOND), 1));

	for (; rate < MAX_RATE && may_go_on(search); rate = round_rate(2.0 * rate)) {
		struct probe glance = glance_at(search, rate);

		free(glance.result);
		if (saturated(glance))
			break;
	}
	return rate;
}

/* Events so seldom meet each other here that a lower rate would be no better. */
static bool is_hopeless(const struct requirement *requirement, const struct result *result)
{
	const struct halfsync_histogram *total = &result->spans[HALFSYNC_SPAN_TOTAL];
	/* By Little's law, the mean number of bursts in the pipeline. */
	double present = quotient(total->sum_ns, total->count) * 1e-9 * result->load.config.rate /
			 result->load.config.burst;

	if (!total->count)
		return false;
	for (unsigned int i = 0; i < requirement->count; i++) {
		struct goal handler = requirement->goals[i];

		if (handler.span != HALFSYNC_SPAN_SERVICE && handler.span != HALFSYNC_SPAN_TOTAL)
			continue;
		handler.span = HALFSYNC_SPAN_SERVICE;
		if (present < 0.1 && !goal_met(&handler, result))
			return true;
	}
	return present < 0.001;
}

/* Small steps just under saturation, where a narrow range may pass, and then larger ones. */
static void walk_down(struct search *search, u64 rate)
{
	double step = STEP;

	while (rate && may_go_on(search)) {
		struct probe probe = try_rate(search, rate, true);
		double next = rate / step;

		if (search->best ||
		    (probe.result && is_hopeless(search->requirement, probe.result)))
			return;
		if (!probe.result)
			next = rate / 2;
		else if (saturated(probe) && probe.result->stats.counters.completed > 100)
			/* Interrupts can take half of a saturated CPU, and more in switches. */
			next = fmin(next, 3 * probe.result->completed_per_s);
		/* A shallow queue loses events far below saturation too. */
		if (!saturated(probe) || search->count > MAX_PROBES / 8)
			step = fmin(step * STEP, 4);
		rate = next < 1 ? 0 : smaller(round_rate(next), rate - 1);
	}
}

static void bisect(struct search *search)
{
	u64 failing = NEVER;

	for (unsigned int i = 0; i < search->count; i++)
		if (search->probes[i].outcome != OUTCOME_PASSES)
			failing = smaller(failing, search->probes[i].result->load.config.rate);
	while (may_go_on(search)) {
		u64 passing = search_capacity(search);
		u64 rate = round_rate(fmin(sqrt((double)passing * failing), 2.0 * passing));

		if (failing <= passing * PRECISE || rate <= passing || rate >= failing)
			return;
		search->rough = failing < search->rough_below && failing <= passing * ROUGH;
		if (search->rough)
			return;
		if (try_rate(search, rate, false).outcome != OUTCOME_PASSES)
			failing = rate;
	}
}

static int compare_probes(const void *a, const void *b)
{
	return compare_u64(&((const struct probe *)a)->result->load.config.rate,
			   &((const struct probe *)b)->result->load.config.rate);
}

void search_run(struct search *search)
{
	set_default(&search->load.config.arrival, HALFSYNC_POISSON);
	if (search->load.replay && !given(search->load.config.duration_ns))
		search->load.config.count = smaller(search->load.config.count,
						    search->load.replay->count);
	requirement_prepare(search->requirement, &search->load);
	walk_down(search, saturating_rate(search));
	if (search->best)
		bisect(search);
	if (search->count && search->refusal == EXIT_USAGE)
		search->refusal = 0;
	qsort(search->probes, search->count, sizeof(*search->probes), compare_probes);
	progress_clear();
}

void search_free(struct search *search)
{
	while (search->count)
		free(search->probes[--search->count].result);
	search->best = NULL;
}
