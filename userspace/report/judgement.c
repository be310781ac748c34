// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "judgement.h"
#include "worst.h"

static bool any_timed(const struct result *result)
{
	return result->spans[HALFSYNC_SPAN_TOTAL].count;
}

static double loss_percent(const struct result *result)
{
	return quotient(100.0 * result_lost(result), result_events(result));
}

static struct sentence describe_goal(const struct goal *goal, const struct result *result)
{
	u64 ns = goal_figure(goal, result);
	struct sentence text;

	if (!any_timed(result))
		snprintf(text.s, sizeof(text.s), "%s is unknown: no event was timed",
			 goal_name(goal).s);
	else
		snprintf(text.s, sizeof(text.s), "%s is %s, %s %s the limit of %s",
			 goal_name(goal).s, show_time(ns).s,
			 show_time(larger(ns, goal->limit_ns) - smaller(ns, goal->limit_ns)).s,
			 ns > goal->limit_ns ? "over" : "under",
			 show_exact(UNIT_TIME, goal->limit_ns).s);
	return text;
}

static struct sentence describe_loss(const struct requirement *requirement,
				     const struct result *result)
{
	struct sentence text;

	snprintf(text.s, sizeof(text.s), "%llu of %llu events were lost (%.3g%%), and %s%s may be",
		 result_lost(result), result_events(result), loss_percent(result),
		 requirement->loss_ppm ? show_exact(UNIT_PERCENT, requirement->loss_ppm).s : "none",
		 requirement->loss_ppm ? "%" : "");
	return text;
}

struct sentence first_miss(const struct requirement *requirement, const struct result *result)
{
	if (requirement_met(requirement, result))
		return (struct sentence){ };
	if (!loss_met(requirement, result))
		return describe_loss(requirement, result);
	for (unsigned int i = 0; i < requirement->count; i++)
		if (!goal_met(&requirement->goals[i], result))
			return describe_goal(&requirement->goals[i], result);
	return (struct sentence){ "no event was timed" };
}

static void print_line(bool met, struct sentence text)
{
	print_wrapped(met ? "  met     " : "  MISSED  ", text.s);
}

void report_judgement(const struct requirement *requirement, const struct result *result)
{
	bool met = requirement_met(requirement, result);

	if (!requirement->stated)
		return;
	printf("\nrequirement: %s\n", met ? "met" : any_timed(result) ? "MISSED" :
	       "MISSED, since a run that timed no event proves nothing");
	for (const struct goal *g = requirement->goals; g < requirement->goals + requirement->count;
	     g++)
		print_line(goal_met(g, result), describe_goal(g, result));
	print_line(loss_met(requirement, result), describe_loss(requirement, result));
	if (!met)
		report_worst(result, &result->worst, missed_span(requirement, result),
			     result->load.worst);
}

void put_judgement(json_object *to, const struct requirement *requirement,
		   const struct result *result)
{
	json_object *entry, *goals, *loss;

	if (!requirement->stated)
		return;
	entry = put_object(to, "requirement");
	put_bool(entry, "met", requirement_met(requirement, result));
	goals = put_array(entry, "goals");
	for (const struct goal *g = requirement->goals; g < requirement->goals + requirement->count;
	     g++) {
		json_object *goal = put_object(goals, NULL);

		put_string(goal, "name", goal_name(g).s);
		put_u64(goal, "limit_ns", g->limit_ns);
		put_real(goal, "measured_ns",
			 any_timed(result) ? (double)goal_figure(g, result) : NAN);
		put_bool(goal, "met", goal_met(g, result));
	}
	loss = put_object(entry, "loss");
	put_real(loss, "limit_percent", requirement->loss_ppm / 1e4);
	put_real(loss, "measured_percent", loss_percent(result));
	put_u64(loss, "events", result_lost(result));
	put_bool(loss, "met", loss_met(requirement, result));
	if (requirement_met(requirement, result))
		return;
	put_string(entry, "missed", first_miss(requirement, result).s);
	put_worst(entry, result, &result->worst, missed_span(requirement, result), 1);
}
