// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "ranking.h"

/* The share of the best throughput that still counts as keeping up. */
#define KEEPING_UP	0.95
/* A p99 start latency over both of these means that events stall. */
#define STALL_NS	ABI_MS
#define STALL_FACTOR	5

/* What a contender must reach before the chosen metric counts. */
struct entry {
	bool sleepable;
	double min_per_s;
	double max_p99_ns;
};

struct ranking {
	const struct trial *winner;
	const struct trial *second;
	enum metric metric;		/* what separates those two */
};

static bool qualifies(const struct trial *t, const struct entry *entry)
{
	return t->runs && (!entry->sleepable || mechanism_may_sleep(t->load.config.mechanism)) &&
	       trial_median(t, METRIC_THROUGHPUT) >= entry->min_per_s &&
	       trial_median(t, METRIC_START_P99) <= entry->max_p99_ns;
}

static struct ranking best_two(const struct trial *trials, enum metric metric,
			       const struct entry *entry)
{
	struct ranking r = { .metric = metric };

	for (const struct trial *t = trials; t < trials + MECHANISMS; t++) {
		if (!qualifies(t, entry) || !trial_median(t, metric))
			continue;
		if (!r.winner || trial_advantage(t, r.winner, metric) > 1) {
			r.second = r.winner;
			r.winner = t;
		} else if (!r.second || trial_advantage(t, r.second, metric) > 1) {
			r.second = t;
		}
	}
	return r;
}

/* Three rounds: keep up, do not stall, then @metric. The last with two contenders decides. */
static struct ranking rank(const struct trial *trials, enum metric metric, bool sleepable)
{
	struct entry entry = { sleepable, 0, INFINITY };
	struct ranking fastest = best_two(trials, METRIC_THROUGHPUT, &entry), promptest, best;

	if (!fastest.second || metric == METRIC_THROUGHPUT)
		return fastest;
	entry.min_per_s = KEEPING_UP * trial_median(fastest.winner, METRIC_THROUGHPUT);
	promptest = best_two(trials, METRIC_START_P99, &entry);
	if (!promptest.second)
		return fastest;
	entry.max_p99_ns = fmax(STALL_FACTOR * trial_median(promptest.winner, METRIC_START_P99),
				STALL_NS);
	best = best_two(trials, metric, &entry);
	return best.second ? best : promptest;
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
