// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "comparison.h"

/* The longest hold that is tried, whatever the goals would allow. */
#define MAX_HOLD_NS	(2 * ABI_MS)
#define HOLDS		3
#define PER_MECHANISM	(1 + HOLDS)

#define COMMAND		"halfsync load"
#define JUDGED_ROW	"%-17s %6s %6s %7s %6s %6s %6s %5s %5s  %s\n"

/*
 * A longer hold saves more, but the wake-up and the batch that it gathers need part of
 * the slack too. How much depends on the load, so several shares are tried.
 */
static void add_holds(struct trial *plain)
{
	static const double shares[HOLDS] = { 0.3, 0.6, 0.85 };

	if (!plain->runs || !mechanism_facts[plain->load.config.mechanism].moderates ||
	    given(plain->load.config.moderation_ns))
		return;
	for (int i = 0; i < HOLDS; i++) {
		u64 us = shares[i] * fmin(plain->slack_ns, MAX_HOLD_NS / shares[HOLDS - 1]) /
			 MICROSECOND;
		struct trial *held = plain + 1 + i;

		if (!us || held[-1].load.config.moderation_ns == us * MICROSECOND)
			continue;
		*held = (struct trial){ plain->name, plain->load, plain->requirement, .runs = 0 };
		held->load.config.moderation_ns = us * MICROSECOND;
	}
}

static void exit_if_all_refused(const struct comparison *c)
{
	const struct trial *first = NULL;

	for (const struct trial *t = c->trials; t < c->trials + c->count; t++) {
		if (t->name && !t->refusal)
			return;
		if (t->name && !first)
			first = t;
	}
	exit_if_refused(first->refusal, first->reason);
}

bool comparison_run(struct comparison *c, const struct load *load)
{
	struct trial *plain = trials_of_mechanisms(load, &c->mechanisms);
	bool ok;

	c->count = MECHANISMS * PER_MECHANISM;
	c->trials = zalloc(c->count, sizeof(*c->trials));
	for (int i = 0; i < MECHANISMS; i++) {
		plain[i].requirement = c->requirement.stated ? &c->requirement : NULL;
		c->trials[i * PER_MECHANISM] = plain[i];
	}
	free(plain);
	/* The first round shows how much of each goal the handler itself takes. */
	ok = trials_run(c->trials, c->count, 1, command_name);
	exit_if_all_refused(c);
	for (unsigned int i = 0; i < c->count && c->requirement.stated; i += PER_MECHANISM)
		add_holds(&c->trials[i]);
	return trials_run(c->trials, c->count, c->repeat, command_name) && ok;
}

static struct ranking ranking_of(const struct comparison *c, bool sleepable)
{
	return rank(c->trials, c->count, c->metric, sleepable);
}

bool comparison_has_winner(const struct comparison *c)
{
	return ranking_of(c, false).winner;
}

/* The hold that the comparison chose for a trial, or 0. */
static u64 hold_of(const struct comparison *c, const struct trial *t)
{
	return (t - c->trials) % PER_MECHANISM ? t->load.config.moderation_ns : 0;
}

/* The options of "halfsync load" that repeat a trial, after a blank. The caller frees them. */
static char *options_of(const struct comparison *c, const struct trial *t)
{
	return formatted(" --mechanism %s%s%s%s", t->name, hold_of(c, t) ? " --moderation " : "",
			 hold_of(c, t) ? show_exact(UNIT_TIME, hold_of(c, t)).s : "", c->options);
}

static bool has_background(const struct comparison *c)
{
	return c->trials->load.background;
}

static struct text show_background(const struct comparison *c, const struct trial *t)
{
	struct text text = { };

	if (has_background(c))
		snprintf(text.s, sizeof(text.s), "%.0f%%", trial_median(t, METRIC_BACKGROUND));
	return text;
}

static void print_judged(const struct comparison *c, const struct trial *t)
{
	printf(JUDGED_ROW, t->name, show_known_time(given_or(t->load.config.moderation_ns, 0)).s,
	       show_count(trial_median(t, METRIC_THROUGHPUT)).s,
	       show_known_time(trial_median(t, METRIC_CPU)).s,
	       show_known_time(trial_median(t, METRIC_TOTAL_P50)).s,
	       show_known_time(trial_median(t, METRIC_TOTAL_P99)).s,
	       show_known_time(trial_median(t, METRIC_TOTAL_MAX)).s,
	       show_count(trial_largest(t, METRIC_LOST)).s, show_background(c, t).s,
	       *t->miss.s ? "MISSED" : "met");
}

static void print_table(const struct comparison *c, enum metric decisive)
{
	const char *background = has_background(c) ? "left" : "";
	char lead[40];

	if (c->requirement.stated) {
		printf(JUDGED_ROW, "", "delay", "done/s", "CPU/ev", "p50", "p99", "max", "lost",
		       background, "goals");
	} else {
		trial_print_heading();
		printf("%s%s\n", *background ? "  " : "", background);
	}
	for (const struct trial *t = c->trials; t < c->trials + c->count; t++) {
		if (t->runs && c->requirement.stated) {
			print_judged(c, t);
		} else if (t->runs) {
			trial_print(t, decisive);
			printf("%*s\n", *background ? 6 : 0, show_background(c, t).s);
		} else if (t->refusal) {
			snprintf(lead, sizeof(lead), "%-17s cannot: ", t->name);
			print_wrapped(lead, t->reason);
		}
	}
}

static void print_notes(const struct comparison *c)
{
	printf("\np50, p99 and max are from an event's arrival to the %s of its handler.\n",
	       c->requirement.stated ? "end" : "start");
	if (c->requirement.stated)
		puts("'delay' is the --moderation tried: how long events may wait to share a wake-up.");
	if (has_background(c))
		puts("'left' is the share of its CPU that the background loop kept.");
	for (unsigned int i = 0; i < c->count; i += PER_MECHANISM)
		if (c->trials[i].runs &&
		    mechanism_facts[c->trials[i].load.config.mechanism].reference)
			printf("%s is told which events are slow, so it cannot win.\n",
			       c->trials[i].name);
	trials_print_sampling(c->trials, c->count);
}

static void print_winner(const struct comparison *c, const char *lead, const struct ranking *r)
{
	static const char *const merits[METRICS] = {
		[METRIC_THROUGHPUT] = "the throughput of", [METRIC_CPU] = "less CPU than",
		[METRIC_START_P50] = "lower p50 than", [METRIC_START_P99] = "lower p99 than",
		[METRIC_START_MAX] = "lower max than",
	};
	char text[256], noise[64] = "one run each", *at = text, *options;

	at += sprintf(at, "%s", r->winner->name);
	if (hold_of(c, r->winner))
		at += sprintf(at, " with --moderation %s",
			      show_exact(UNIT_TIME, hold_of(c, r->winner)).s);
	if (r->second && r->winner->runs > 1)
		snprintf(noise, sizeof(noise), "spread %.0f%%%s", ranking_spread(r),
			 ranking_too_close(r) ? ": too close to call" : "");
	if (!r->second)
		stpcpy(at, c->requirement.stated ? ", the only one to meet the requirement" :
						   ", the only one left to choose");
	else if (r->metric == METRIC_LOST)
		stpcpy(at, ", the only one to lose no event");
	else
		sprintf(at, ", with %.2fx %s %s (%s)", ranking_margin(r), merits[r->metric],
			r->second->name, noise);
	print_wrapped(lead, text);
	if (!c->options)
		return;
	options = options_of(c, r->winner);
	printf("$ " COMMAND "%s\n", options);
	free(options);
}

static void print_misses(const struct comparison *c)
{
	char lead[40];

	printf("winner: none meets %s\n", requirement_text(&c->requirement).s);
	for (const struct trial *t = c->trials; t < c->trials + c->count; t += PER_MECHANISM) {
		snprintf(lead, sizeof(lead), "  %-17s ", t->name ?: "");
		if (*t->miss.s)
			print_wrapped(lead, t->miss.s);
	}
}

void comparison_print(const struct comparison *c)
{
	struct ranking all = ranking_of(c, false), sleepable = ranking_of(c, true);

	print_table(c, all.metric);
	print_notes(c);
	if (all.winner)
		print_winner(c, "winner: ", &all);
	else if (c->requirement.stated && !latch_is_open(&interrupted))
		print_misses(c);
	if (sleepable.winner && sleepable.winner != all.winner)
		print_winner(c, "if the handler may sleep: ", &sleepable);
	else if (all.winner && !sleepable.winner && c->requirement.stated)
		puts("if the handler may sleep: none");
}

static void put_winner(json_object *to, const char *name, const struct comparison *c,
		       struct ranking r)
{
	json_object *entry;
	char *options, *command;

	if (!r.winner) {
		put_real(to, name, NAN);
		return;
	}
	entry = put_object(to, name);
	put_string(entry, "name", r.winner->name);
	if (given(r.winner->load.config.moderation_ns))
		put_u64(entry, "moderation_ns", r.winner->load.config.moderation_ns);
	options = options_of(c, r.winner);
	command = formatted(COMMAND "%s", options);
	put_string(entry, "options", options + 1);
	put_string(entry, "command", command);
	free(options);
	free(command);
	if (!r.second)
		return;
	put_string(entry, "second", r.second->name);
	put_string(entry, "by", metric_names[r.metric]);
	put_real(entry, "ratio", ranking_margin(&r) ?: NAN);
	put_real(entry, "spread_percent", ranking_spread(&r));
	put_bool(entry, "within_spread", ranking_too_close(&r));
}

/* For each span, the latency that only one event in so many exceeds. The last is the maximum. */
static void put_tails(json_object *to, const struct halfsync_histogram *spans)
{
	static const u64 one_in[] = {
		1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 300, 500,
		1000, 2000, 5000, 10000, 100000, 1000000
	};
	u64 count = spans[HALFSYNC_SPAN_TOTAL].count;
	json_object *row = put_row(to, "one_in");
	size_t points = 0;

	for (; points < COUNT_OF(one_in) && one_in[points] < count; points++)
		put_u64(row, NULL, one_in[points]);
	put_u64(row, NULL, count);
	for (int span = 0; span < HALFSYNC_SPANS; span++) {
		row = put_row(to, span_names[span]);
		for (size_t i = 0; i < points; i++)
			put_u64(row, NULL, latency_at(&spans[span], P100 - P100 / one_in[i]));
		put_u64(row, NULL, spans[span].max_ns);
	}
}

void put_comparison(json_object *to, const struct comparison *c)
{
	json_object *list = put_array(to, "mechanisms");

	for (const struct trial *t = c->trials; t < c->trials + c->count; t++) {
		json_object *row = t->name ? put_trial(list, t) : NULL;

		if (row)
			put_bool(row, "reference",
				 mechanism_facts[t->load.config.mechanism].reference);
		if (row && t->runs)
			put_tails(put_object(row, "tails"), t->spans);
	}
	if (c->requirement.stated)
		put_string(to, "require", requirement_text(&c->requirement).s);
	put_winner(to, "winner", c, ranking_of(c, false));
	put_winner(to, "sleepable_winner", c, ranking_of(c, true));
}
