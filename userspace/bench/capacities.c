// SPDX-License-Identifier: GPL-2.0
/* The seven standard loads: each mechanism's capacity, and the headline that sums them up. */
#include <math.h>

#include "bench.h"
#include "compare/capacity.h"

#define RATIO_CAP	10
#define HEADLINE_GOAL	2
#define REFERENCE	HALFSYNC_MECH_ONESHOT_SPLIT
/* A rival with less than this share of the best one's capacity is clearly out. */
#define CONTENDING	0.9

#define ROW		"%-17s %10s %8s %8s %8s %6s %7s\n"
#define SUMMARY		"%-11s %8s  %-17s %8s %13s %7s %7s\n"

static const struct standard_load {
	const char *name;
	const char *options;
	u64 p99_us;
	double goal;		/* against the best rival */
} loads[STANDARD_LOADS] = {
	{ "short", "--work 1us", 20, 0.9 },
	{ "varied", "--work exp:10us", 100, 0.9 },
	{ "bursts", "--work 1us --arrival poisson --burst 32", 200, 0.9 },
	{ "heavy-tail", "--work 2us --work 500us@0.5%", 60, 20 },
	{ "rare-sleep", "--work 2us --sleep 2ms@0.5%", 30, 2 },
	{ "some-sleep", "--work 2us --sleep 100us@10%", 150, 2 },
	{ "all-sleep", "--work 1us --sleep 100us", 160, 2 },
};

/* A mechanism's searches. Its trial has the run at each one's capacity. */
struct row {
	u64 capacities[MAX_REPEATS];
	unsigned int searches;
	unsigned int rates_tried;
	bool rough;
};

const char *standard_load_name(unsigned int index)
{
	return loads[index].name;
}

static double capacity_of(struct row *row)
{
	qsort(row->capacities, row->searches, sizeof(u64), compare_u64);
	return row->searches ? (double)row->capacities[(row->searches - 1) / 2] : NAN;
}

static int best_rival(const struct standing *standing)
{
	int best = -1;

	for (int i = 0; i < MECHANISMS; i++)
		if (is_rival(i) &&
		    standing->capacities[i] > (best < 0 ? -1 : standing->capacities[best]))
			best = i;
	return best;
}

/* Infinite if only ours meets the goal at any rate, and NAN if neither does. */
static double ratio_against(const struct standing *standing, int mechanism)
{
	return mechanism < 0 ? NAN : standing->capacities[OURS] / standing->capacities[mechanism];
}

static void search_once(struct bench *bench, struct trial *trial, struct row *row,
			const struct requirement *requirement, u64 rough_below)
{
	struct search search = {
		.title = trial->name, .load = trial->load, .requirement = requirement,
		.rough_below = rough_below,
	};

	search_run(&search);
	bench->failed |= search.failed;
	trial->refusal = search.refusal;
	memcpy(trial->reason, search.reason, sizeof(trial->reason));
	if (search.refusal && mechanism_facts[trial->load.config.mechanism].may_sleep) {
		complain("%s: %s could not run: %s", bench->part, trial->name, search.reason);
		bench->failed = true;
	}
	if (!search.refusal && !latch_is_open(&interrupted)) {
		row->capacities[row->searches++] = search_capacity(&search);
		row->rates_tried += search.count;
		row->rough |= search.rough;
		if (search.best)
			trial_record(trial, search.best);
	}
	search_free(&search);
}

static void search_all(struct bench *bench, struct trial *trials, struct row *rows,
		       const struct requirement *requirement, struct standing *standing)
{
	/* The likely best rivals come first, so that the others can be dismissed sooner. */
	int order[MECHANISMS] = { HALFSYNC_MECH_ONESHOT, HALFSYNC_MECH_WORKQUEUE }, count = 2;

	for (int i = 0; i < MECHANISMS; i++) {
		standing->capacities[i] = NAN;
		if (i != order[0] && i != order[1])
			order[count++] = i;
	}
	standing->best = -1;
	for (u64 turn = 0; turn < bench->searches * MECHANISMS; turn++) {
		int i = order[turn % MECHANISMS], best = standing->best;

		if (!trials[i].name || trials[i].refusal || latch_is_open(&interrupted))
			continue;
		search_once(bench, &trials[i], &rows[i], requirement,
			    is_rival(i) && best >= 0 && i != best ?
			    CONTENDING * standing->capacities[best] : 0);
		standing->capacities[i] = capacity_of(&rows[i]);
		standing->best = best_rival(standing);
	}
}

static struct text show_capacity(double capacity)
{
	return capacity > 0 ? show_count(capacity) : (struct text){ "-" };
}

static struct text show_ratio(double ratio)
{
	struct text text = { "-" };

	if (!isnan(ratio))
		snprintf(text.s, sizeof(text.s), "%.2f", ratio);
	return text;
}

static void print_rows(const struct standing *standing, const struct trial *trials,
		       const struct row *rows)
{
	bool any_rough = false;

	printf(ROW, "", "capacity/s", "CPU/ev", "p50", "p99", "rates", "ratio");
	for (int i = 0; i < MECHANISMS; i++) {
		char capacity[40], tried[16];

		if (!rows[i].searches)
			continue;
		any_rough |= rows[i].rough;
		sprintf(capacity, "%s%s", rows[i].rough ? "~" : "",
			show_capacity(standing->capacities[i]).s);
		sprintf(tried, "%u", rows[i].rates_tried);
		printf(ROW, trials[i].name, capacity,
		       show_known_time(trial_median(&trials[i], METRIC_CPU)).s,
		       show_known_time(trial_median(&trials[i], METRIC_TOTAL_P50)).s,
		       show_known_time(trial_median(&trials[i], METRIC_TOTAL_P99)).s, tried,
		       show_ratio(ratio_against(standing, i)).s);
	}
	if (any_rough)
		puts("~ is clearly not the best, so it was found only to within a fifth.");
	fflush(stdout);
}

static void put_rows(json_object *table, const struct standing *standing,
		     const struct trial *trials, const struct row *rows)
{
	json_object *list = put_array(table, "rows");

	for (int i = 0; i < MECHANISMS; i++) {
		json_object *row = trials[i].name ? put_trial(list, &trials[i]) : NULL;

		if (!rows[i].searches)
			continue;
		put_real(row, "capacity_per_s", standing->capacities[i] ?: NAN);
		put_bool(row, "rough", rows[i].rough);
		put_u64(row, "rates_tried", rows[i].rates_tried);
		put_real(row, "ratio", ratio_against(standing, i));
	}
	if (standing->best >= 0)
		put_string(table, "best_stock", mechanism_names[standing->best]);
	put_real(table, "ratio", ratio_against(standing, standing->best));
}

void bench_standard_load(struct bench *bench, unsigned int index)
{
	const struct standard_load *standard = &loads[index];
	struct standing *standing = &bench->standings[index];
	struct load load = bench_load(bench, standard->options, 0);
	struct trial *trials = bench_trials(bench, &load);
	struct requirement requirement = { };
	struct row rows[MECHANISMS] = { };
	json_object *table;
	char options[128];

	if (!bench->mechanisms.count)
		trials[REFERENCE].name = mechanism_names[REFERENCE];
	requirement_add(&requirement,
			(struct goal){ HALFSYNC_SPAN_TOTAL, P99, standard->p99_us * MICROSECOND });
	search_all(bench, trials, rows, &requirement, standing);
	standing->ran = !latch_is_open(&interrupted);

	snprintf(options, sizeof(options), "%s --require p99=%lluus", standard->options,
		 standard->p99_us);
	table = bench_title(bench, options, bench->duration_ns, "capacity_per_s");
	if (table)
		put_rows(table, standing, trials, rows);
	else
		print_rows(standing, trials, rows);
	bench_target(bench, "capacity against the best rival",
		     ratio_against(standing, standing->best), AT_LEAST, standard->goal, "x");
	free(trials);
}

/* NAN unless all seven loads have a ratio. */
static double geometric_mean(const struct bench *bench)
{
	const struct standing *end = bench->standings + STANDARD_LOADS;
	double product = 1;

	for (const struct standing *s = bench->standings; s < end; s++) {
		double ratio = s->ran ? ratio_against(s, s->best) : NAN;

		product *= ratio > RATIO_CAP ? RATIO_CAP : ratio;
	}
	return pow(product, 1.0 / STANDARD_LOADS);
}

static void print_summary(const struct bench *bench)
{
	bool begun = false;

	for (int i = 0; i < STANDARD_LOADS; i++) {
		const struct standing *s = &bench->standings[i];

		if (!s->ran || s->best < 0)
			continue;
		if (!begun)
			printf("\n" SUMMARY, "capacity/s", "halfsync", "best rival", "",
			       mechanism_names[REFERENCE], "ratio", "target");
		begun = true;
		printf(SUMMARY, loads[i].name, show_capacity(s->capacities[OURS]).s,
		       mechanism_names[s->best], show_capacity(s->capacities[s->best]).s,
		       show_capacity(s->capacities[REFERENCE]).s,
		       show_ratio(ratio_against(s, s->best)).s, show_ratio(loads[i].goal).s);
	}
}

void bench_headline(struct bench *bench, json_object *document)
{
	double mean = geometric_mean(bench);
	json_object *headline, *ratios;

	if (!document)
		print_summary(bench);
	if (isnan(mean))
		return;
	bench->part = "headline";
	bench_target(bench, "geometric mean of the seven ratios", mean,
		     AT_LEAST, HEADLINE_GOAL, "x");
	if (!document) {
		printf("headline: %.2fx, the geometric mean of these ratios, each capped at %d\n",
		       mean, RATIO_CAP);
		return;
	}
	headline = put_object(document, "headline");
	put_real(headline, "geometric_mean", mean);
	ratios = put_object(headline, "ratios");
	for (int i = 0; i < STANDARD_LOADS; i++)
		put_real(ratios, loads[i].name,
			 ratio_against(&bench->standings[i], bench->standings[i].best));
}
