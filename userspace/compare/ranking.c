// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "ranking.h"

/* The share of the best throughput that still counts as keeping up. */
#define KEEPING_UP	0.95
/* A start latency over both of these means that events stall. */
#define STALL_NS	ABI_MS
#define STALL_FACTOR	2

static bool is_eligible(const struct trial *t, bool sleepable)
{
	u64 mechanism = t->load.config.mechanism;

	return t->runs && !t->failed && !*t->miss.s && !mechanism_facts[mechanism].reference &&
	       (!sleepable || mechanism_facts[mechanism].may_sleep);
}

/* Less is better. Loss in any one run counts, and a figure of 0 is otherwise unknown. */
static double badness(const struct trial *t, enum metric metric)
{
	if (metric == METRIC_LOST)
		return trial_largest(t, metric);
	if (metric == METRIC_THROUGHPUT)
		return -trial_median(t, metric);
	return trial_median(t, metric) ?: INFINITY;
}

static bool stays_in(const struct trial *t, const struct trial *best, enum metric metric)
{
	if (metric == METRIC_LOST)
		return !badness(t, metric) || badness(best, metric);
	if (metric == METRIC_THROUGHPUT)
		return trial_median(t, metric) >= KEEPING_UP * trial_median(best, metric);
	return badness(t, metric) <= fmax(STALL_FACTOR * badness(best, metric), STALL_NS);
}

/* The trials that are still in the contest. */
struct field {
	const struct trial **at;
	unsigned int count;
};

static struct ranking best_two(const struct field *field, enum metric metric)
{
	struct ranking r = { .metric = metric };

	for (const struct trial **t = field->at; t < field->at + field->count; t++)
		if (!r.winner || badness(*t, metric) < badness(r.winner, metric))
			r.winner = *t;
	for (const struct trial **t = field->at; t < field->at + field->count; t++)
		if ((*t)->load.config.mechanism != r.winner->load.config.mechanism &&
		    (!r.second || badness(*t, metric) < badness(r.second, metric)))
			r.second = *t;
	return r;
}

/* Drops the trials that are far behind the best, and returns how they stood before. */
static struct ranking play_round(struct field *field, enum metric metric)
{
	struct ranking r = best_two(field, metric);
	unsigned int kept = 0;

	for (unsigned int i = 0; i < field->count; i++)
		if (stays_in(field->at[i], r.winner, metric))
			field->at[kept++] = field->at[i];
	field->count = kept;
	return r;
}

struct ranking rank(const struct trial *trials, unsigned int count, enum metric metric,
		    bool sleepable)
{
	static const enum metric rounds[] = {
		METRIC_LOST, METRIC_THROUGHPUT, METRIC_START_P99, METRIC_START_MAX
	};
	const struct trial *contenders[count];
	struct field field = { contenders, 0 };
	struct ranking r;

	for (unsigned int i = 0; i < count; i++)
		if (is_eligible(&trials[i], sleepable))
			contenders[field.count++] = &trials[i];
	for (size_t i = 0; i < COUNT_OF(rounds) && field.count > 1 && !trials->requirement; i++) {
		r = play_round(&field, rounds[i]);
		if (field.count == 1)
			return r;
	}
	r = best_two(&field, metric);
	/* Some kernels cannot tell the CPU cost. */
	if (r.winner && isinf(badness(r.winner, metric)))
		return best_two(&field, METRIC_START_P99);
	return r;
}

double ranking_margin(const struct ranking *r)
{
	return trial_advantage(r->winner, r->second, r->metric);
}

double ranking_spread(const struct ranking *r)
{
	return fmax(trial_spread(r->winner, r->metric), trial_spread(r->second, r->metric));
}

bool ranking_too_close(const struct ranking *r)
{
	return r->metric != METRIC_LOST && 100 * (ranking_margin(r) - 1) <= ranking_spread(r);
}
