// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "cli/quoting.h"
#include "diff.h"
#include "report/judgement.h"
#include "report/traffic.h"

/* A single worst event varies too much from run to run to judge by. */
enum direction { LOWER_IS_BETTER, HIGHER_IS_BETTER, NOT_JUDGED };

/* Lists of these end with a null name. */
struct figure {
	const char *name;
	const char *path;
	enum figure_unit unit;
	enum direction direction;
};

#define MEMBER(name, ...)	{ name, "/" name, __VA_ARGS__ }
#define LATENCY(span, quantile, direction) \
	{ span "_" quantile "_ns", "/latency_ns/" span "/" quantile, FIGURE_TIME, direction }

static const struct figure run_figures[] = {
	MEMBER("ok", FIGURE_PASSED, HIGHER_IS_BETTER),
	MEMBER("completed_per_s", FIGURE_RATE, HIGHER_IS_BETTER),
	MEMBER("cpu_ns_per_event", FIGURE_TIME, LOWER_IS_BETTER),
	{ "lost_percent", NULL, FIGURE_PERCENT, LOWER_IS_BETTER },
	LATENCY("start", "p50", LOWER_IS_BETTER), LATENCY("start", "p99", LOWER_IS_BETTER),
	LATENCY("total", "p50", LOWER_IS_BETTER), LATENCY("total", "p99", LOWER_IS_BETTER),
	LATENCY("total", "max", NOT_JUDGED),
	MEMBER("background_percent", FIGURE_PERCENT, HIGHER_IS_BETTER),
	{ }
};

static const struct figure trial_figures[] = {
	MEMBER("ok", FIGURE_PASSED, HIGHER_IS_BETTER),
	MEMBER("met", FIGURE_PASSED, HIGHER_IS_BETTER),
	MEMBER("completed_per_s", FIGURE_RATE, HIGHER_IS_BETTER),
	MEMBER("cpu_ns_per_event", FIGURE_TIME, LOWER_IS_BETTER),
	MEMBER("lost", FIGURE_RATE, LOWER_IS_BETTER),
	MEMBER("start_p50_ns", FIGURE_TIME, LOWER_IS_BETTER),
	MEMBER("start_p99_ns", FIGURE_TIME, LOWER_IS_BETTER),
	MEMBER("total_p99_ns", FIGURE_TIME, LOWER_IS_BETTER),
	MEMBER("background_percent", FIGURE_PERCENT, HIGHER_IS_BETTER),
	{ }
};

/* A search tries other rates each time, so only its answer compares. */
static const struct figure search_figures[] = {
	MEMBER("capacity_per_s", FIGURE_RATE, HIGHER_IS_BETTER),
	MEMBER("least_depth", FIGURE_RATE, LOWER_IS_BETTER),
	{ }
};

static const struct figure bench_row_figures[] = {
	MEMBER("capacity_per_s", FIGURE_RATE, HIGHER_IS_BETTER),
	MEMBER("completed_per_s", FIGURE_RATE, HIGHER_IS_BETTER),
	MEMBER("cpu_ns_per_event", FIGURE_TIME, LOWER_IS_BETTER),
	{ }
};

/* The settings that say what the events are, as against how they are served. */
static const char *const traffic_settings[] = {
	"rate", "arrival", "burst", "seed", "count", "duration_ns", "payload", "keys", "tenants",
	"hog", "urgent_every", "work_ns", "sleep_ns", "sleep_every", "stages", "work_stage",
	"children", "warmup_ns", NULL
};

struct comparing {
	struct diff diff;
	double tolerance_percent;
};

static double value_of(struct saved in, const struct figure *figure)
{
	if (!figure->path && saved_has(in, "/counters")) {
		double offered = saved_number(in, "/counters/offered") -
				 saved_number(in, "/retries");

		return quotient(100 * (offered - saved_number(in, "/counters/completed")), offered);
	}
	if (!figure->path || !saved_has(in, figure->path))
		return NAN;
	if (figure->unit == FIGURE_PASSED) {
		struct saved passed = saved_member(in, figure->path, json_type_boolean);

		return json_object_get_boolean(passed.json);
	}
	return saved_number(in, figure->path);
}

/* How far the repeats lie to either side of their median. */
static double half_spread(struct saved in, const struct figure *figure)
{
	char path[64];

	snprintf(path, sizeof(path), "/spread_percent/%s", figure->name);
	return saved_has(in, path) ? saved_number(in, path) / 2 : 0;
}

static const char *verdict_on(const struct change *change, enum direction direction)
{
	double margin = change->old * change->allowed_percent / 100;

	if (direction == NOT_JUDGED)
		return "";
	if (isnan(change->old) || isnan(change->new))
		return isnan(change->old) ? "new" : "worse";
	if (fabs(change->new - change->old) <= margin)
		return "same";
	return (change->new > change->old) == (direction == HIGHER_IS_BETTER) ? "better" : "worse";
}

static void compare_figures(struct comparing *c, const char *row, struct saved old,
			    struct saved new, const struct figure *figure)
{
	for (; figure->name; figure++) {
		struct change change = {
			.name = figure->name, .unit = figure->unit, .old = value_of(old, figure),
			.new = value_of(new, figure),
		};

		/* A result that is there but lacks a figure could not measure it. */
		if (isnan(change.old) ? isnan(change.new) :
		    isnan(change.new) && saved_has(new, "/completed_per_s"))
			continue;
		snprintf(change.row, sizeof(change.row), "%s", row);
		change.allowed_percent = figure->direction == NOT_JUDGED ? NAN :
			figure->unit == FIGURE_PASSED ? 0 :
			c->tolerance_percent + half_spread(old, figure) + half_spread(new, figure);
		change.verdict = verdict_on(&change, figure->direction);
		c->diff.worse += !strcmp(change.verdict, "worse");
		array_add(&c->diff.changes, change);
	}
}

static void note_setting(struct comparing *c, const char *name, const char *old, const char *new)
{
	if (strcmp(old, new))
		array_add(&c->diff.settings,
			  (struct setting_change){ name, as_text(old), as_text(new) });
}

static struct text show_setting(const struct abi_field *field, const struct load *load)
{
	u64 value = *abi_at(&load->config, field);
	struct text text = { "default" };

	if (given(value) && field->words)
		snprintf(text.s, sizeof(text.s), "%s", field->words[value]);
	else if (given(value))
		snprintf(text.s, sizeof(text.s), "%llu", value);
	return text;
}

static void must_match(const char *what, const char *old, const char *new)
{
	if (strcmp(old, new))
		usage_error("these results cannot be compared: the %s was %s, and is now %s",
			    what, old, new);
}

/* With @searched, the rate and the length of the runs were the search's choice. */
static void compare_loads(struct comparing *c, struct saved old_run, struct saved new_run,
			  bool searched)
{
	static const char *const chosen_by_search[] = {
		"rate", "count", "duration_ns", "warmup_ns", NULL
	};
	struct saved_load old, new;
	char *old_text, *new_text;

	saved_load(old_run, &old);
	saved_load(new_run, &new);
	for (const struct abi_field *field = config_fields; field->name; field++) {
		if (searched && word_index(field->name, chosen_by_search) >= 0)
			*abi_at(&new.load.config, field) = *abi_at(&old.load.config, field);
		if (word_index(field->name, traffic_settings) >= 0) {
			char what[2 * WORD_MAX];

			snprintf(what, sizeof(what), "load's %s", field->name);
			must_match(what, show_setting(field, &old.load).s,
				   show_setting(field, &new.load).s);
		} else {
			note_setting(c, field->name, show_setting(field, &old.load).s,
				     show_setting(field, &new.load).s);
		}
	}
	note_setting(c, "batch", show_count(old.load.batch).s, show_count(new.load.batch).s);
	note_setting(c, "retry", old.load.retry ? "on" : "off", new.load.retry ? "on" : "off");
	note_setting(c, "spread", old.load.spread ? "on" : "off", new.load.spread ? "on" : "off");

	/* The description has the rest of the traffic. A file may have been renamed. */
	if (old.replay_crc != new.replay_crc)
		usage_error("these results cannot be compared: they replayed different events");
	new.load.replay_path = old.load.replay_path;
	old_text = describe_traffic(&old.load);
	new_text = describe_traffic(&new.load);
	must_match("load", old_text, new_text);
	free(old_text);
	free(new_text);
}

static double hold_of(struct saved row)
{
	return saved_has(row, "/moderation_ns") ? saved_number(row, "/moderation_ns") : 0;
}

static struct sentence row_name(struct saved row, const char *table)
{
	struct sentence name;
	int used = snprintf(name.s, 40, "%.16s%s%.20s", table, *table ? " " : "",
			    !saved_has(row, "/value") ? saved_string(row, "/name") :
			    show_exact(UNIT_COUNT, fmin(saved_number(row, "/value"), 1e18)).s);

	if (hold_of(row))
		sprintf(name.s + used, " moderated");
	return name;
}

/*
 * Rows of one name pair off in order. A row of @old that has no partner is worse, unless
 * it has moderation: how many of those compare tries depends on what it measures.
 */
static void compare_rows(struct comparing *c, const char *table, struct saved old, struct saved new,
			 const struct figure *figures)
{
	bool *paired = zalloc(saved_length(new), sizeof(*paired));

	for (size_t i = 0; i < saved_length(old); i++) {
		struct sentence name = row_name(saved_at(old, i), table);
		size_t j = 0;

		while (j < saved_length(new) &&
		       (paired[j] || strcmp(row_name(saved_at(new, j), table).s, name.s)))
			j++;
		if (j < saved_length(new))
			paired[j] = true;
		else if (hold_of(saved_at(old, i)))
			continue;
		if (hold_of(saved_at(old, i)))
			sprintf(strchr(name.s, '\0'), " by %s",
				show_time(hold_of(saved_at(old, i))).s);
		compare_figures(c, name.s, saved_at(old, i), saved_at(new, j), figures);
	}
	free(paired);
}

static void compare_sweeps(struct comparing *c, struct saved old, struct saved new)
{
	struct saved old_points = saved_member(old, "/points", json_type_array);
	struct saved new_points = saved_member(new, "/points", json_type_array);
	bool searched = saved_has(old, "/require");

	must_match("sweep's axis", saved_string(old, "/over"), saved_string(new, "/over"));
	compare_loads(c, saved_at(old_points, 0), saved_at(new_points, 0),
		      searched && saved_is(old, "/over", "rate"));
	if (searched)
		return compare_figures(c, "", old, new, search_figures);
	for (size_t i = 0; i < larger(saved_length(old_points), saved_length(new_points)); i++)
		must_match("sweep's point",
			   i < saved_length(old_points) ?
			   row_name(saved_at(old_points, i), "").s : "absent",
			   i < saved_length(new_points) ?
			   row_name(saved_at(new_points, i), "").s : "absent");
	compare_rows(c, "", old_points, new_points, run_figures);
}

static void compare_benches(struct comparing *c, struct saved old, struct saved new)
{
	old = saved_member(old, "/tables", json_type_array);
	new = saved_member(new, "/tables", json_type_array);
	must_match("number of tables", show_count(saved_length(old)).s,
		   show_count(saved_length(new)).s);
	for (size_t i = 0; i < saved_length(old); i++) {
		struct saved old_table = saved_at(old, i), new_table = saved_at(new, i);

		must_match("load", saved_string(old_table, "/options"),
			   saved_string(new_table, "/options"));
		compare_rows(c, saved_string(old_table, "/name"),
			     saved_member(old_table, "/rows", json_type_array),
			     saved_member(new_table, "/rows", json_type_array), bench_row_figures);
	}
}

static void refuse_if_interrupted(struct saved result)
{
	if (value_of(result, &(struct figure)MEMBER("interrupted", FIGURE_PASSED, NOT_JUDGED)) == 1)
		usage_error("'%s' was interrupted, and so ran only a part of its load",
			    result.file);
}

struct diff diff_results(struct saved old, struct saved new, double tolerance_percent)
{
	struct requirement old_goals = saved_requirement(old), new_goals = saved_requirement(new);
	struct comparing c = { .tolerance_percent = tolerance_percent };

	must_match("command", saved_string(old, "/command"), saved_string(new, "/command"));
	must_match("clock", saved_string(old, "/clock"), saved_string(new, "/clock"));
	must_match("requirement", old_goals.stated ? requirement_text(&old_goals).s : "none",
		   new_goals.stated ? requirement_text(&new_goals).s : "none");
	refuse_if_interrupted(old);
	refuse_if_interrupted(new);
	note_setting(&c, "kernel", saved_string(old, "/kernel"), saved_string(new, "/kernel"));
	note_setting(&c, "cpus", show_count(saved_number(old, "/cpus")).s,
		     show_count(saved_number(new, "/cpus")).s);

	if (saved_is(old, "/command", "load")) {
		compare_loads(&c, old, new, false);
		compare_figures(&c, "", old, new, run_figures);
	} else if (saved_is(old, "/command", "compare")) {
		compare_loads(&c, old, new, false);
		compare_rows(&c, "", saved_member(old, "/mechanisms", json_type_array),
			     saved_member(new, "/mechanisms", json_type_array), trial_figures);
	} else if (saved_is(old, "/command", "sweep")) {
		compare_sweeps(&c, old, new);
	} else if (saved_is(old, "/command", "bench")) {
		compare_benches(&c, old, new);
	} else {
		usage_error("diff takes the JSON of load, compare, sweep or bench, not that of '%s'",
			    saved_string(old, "/command"));
	}
	return c.diff;
}

void diff_free(struct diff *diff)
{
	for_each(setting, &diff->settings) {
		free(setting->old);
		free(setting->new);
	}
	free(diff->settings.at);
	free(diff->changes.at);
}
