// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "ranking.h"

/* The share of the best throughput that still counts as keeping up. */
#define KEEPING_UP	0.95

struct ranking {
	const struct trial *winner;
	const struct trial *second;
	enum metric metric;		/* what separates those two */
};

static const struct trial *best_of(const struct trial *trials, enum metric metric,
				   double min_per_s, bool sleepable, const struct trial *except)
{
	const struct trial *best = NULL;

	for (const struct trial *t = trials; t < trials + MECHANISMS; t++) {
		if (!t->runs || t == except || (sleepable && !mechanism_may_sleep(t - trials)) ||
		    trial_median(t, METRIC_THROUGHPUT) < min_per_s || !trial_median(t, metric))
			continue;
		if (!best || trial_advantage(t, best, metric) > 1)
			best = t;
	}
	return best;
}

static struct ranking rank(const struct trial *trials, enum metric metric, bool sleepable)
{
	const struct trial *fastest = best_of(trials, METRIC_THROUGHPUT, 0, sleepable, NULL);
	double min_per_s = fastest ? KEEPING_UP * trial_median(fastest, METRIC_THROUGHPUT) : 0;
	struct ranking r = { best_of(trials, metric, min_per_s, sleepable, NULL), NULL, metric };

	r.second = best_of(trials, metric, min_per_s, sleepable, r.winner);
	if (r.second)
		return r;
	return (struct ranking){
		fastest, best_of(trials, METRIC_THROUGHPUT, 0, sleepable, fastest), METRIC_THROUGHPUT
	};
}

static double margin(const struct ranking *r)
{
	return trial_advantage(r->winner, r->second, r->metric);
}

static double spread(const struct ranking *r)
{
	return fmax(trial_spread(r->winner, r->metric), trial_spread(r->second, r->metric));
}

static bool too_close(const struct ranking *r)
{
	return 100 * (margin(r) - 1) <= spread(r);
}

static void print_winner(const char *lead, const struct ranking *r)
{
	static const char *const merits[] = {
		[METRIC_THROUGHPUT] = "the throughput of", [METRIC_CPU] = "less CPU than",
		[METRIC_START_P50] = "lower p50 than", [METRIC_START_P99] = "lower p99 than",
	};
	char text[200], noise[64] = "one run each";

	if (!r->second) {
		printf("%s%s, unopposed\n", lead, r->winner->name);
		return;
	}
	if (r->winner->runs > 1)
		snprintf(noise, sizeof(noise), "spread %.0f%%%s", spread(r),
			 too_close(r) ? ": too close to call" : "");
	snprintf(text, sizeof(text), "%s, with %.2fx %s %s (%s)", r->winner->name, margin(r),
		 merits[r->metric], r->second->name, noise);
	print_wrapped(lead, text);
}

void ranking_print(const struct trial *trials, enum metric metric)
{
	struct ranking all = rank(trials, metric, false), sleepable = rank(trials, metric, true);
	char lead[32];

	trial_print_heading();
	putchar('\n');
	for (const struct trial *t = trials; t < trials + MECHANISMS; t++) {
		if (t->runs) {
			trial_print(t, all.metric);
			putchar('\n');
		} else if (t->refusal) {
			snprintf(lead, sizeof(lead), "%-17s cannot: ", t->name);
			print_wrapped(lead, t->reason);
		}
	}
	puts("\np50, p99 and max are from an event's due time to the start of its handler.");
	trials_print_sampling(trials, MECHANISMS);
	if (all.winner)
		print_winner("winner: ", &all);
	if (sleepable.winner && sleepable.winner != all.winner)
		print_winner("if the handler may sleep: ", &sleepable);
}

static void put_winner(json_object *to, const char *name, struct ranking r)
{
	json_object *entry;

	if (!r.winner)
		return;
	entry = put_object(to, name);
	put_string(entry, "name", r.winner->name);
	if (!r.second)
		return;
	put_string(entry, "second", r.second->name);
	put_string(entry, "by", metric_names[r.metric]);
	put_real(entry, "ratio", margin(&r));
	put_real(entry, "spread_percent", spread(&r));
	put_bool(entry, "within_spread", too_close(&r));
}

void put_ranking(json_object *to, const struct trial *trials, enum metric metric)
{
	json_object *list = put_array(to, "mechanisms");

	for (const struct trial *t = trials; t < trials + MECHANISMS; t++)
		if (t->name)
			put_trial(list, t);
	put_winner(to, "winner", rank(trials, metric, false));
	put_winner(to, "sleepable_winner", rank(trials, metric, true));
}
