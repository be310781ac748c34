// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "requirement.h"

void requirement_add(struct requirement *requirement, struct goal goal)
{
	struct goal *known = requirement->goals, *end = known + requirement->count;

	requirement->stated = true;
	for (; known < end; known++) {
		if (known->span == goal.span && known->ppm == goal.ppm) {
			known->limit_ns = smaller(known->limit_ns, goal.limit_ns);
			return;
		}
	}
	if (requirement->count == MAX_GOALS)
		usage_error("--require takes %d latency goals at most", MAX_GOALS);
	requirement->goals[requirement->count++] = goal;
}

/* These return NULL, or what is wrong. */
static const char *parse_quantile(const char *key, u64 *ppm)
{
	if (!strcasecmp(key, "max")) {
		*ppm = P100;
		return NULL;
	}
	/* The JSON calls it that. */
	if (!strcasecmp(key, "p999"))
		key = "p99.9";
	if (tolower((unsigned char)*key) != 'p' || !isdigit((unsigned char)key[1]))
		return "the key is a percentile such as p99, or max, or loss";
	return parse_value(UNIT_PERCENT, key + 1, ppm) ?:
	       !*ppm || *ppm > P100 ? "a percentile is over 0 and up to 100, as in p99.99" : NULL;
}

static const char *parse_loss(struct requirement *requirement, const char *value)
{
	u64 ppm;
	const char *mistake = parse_value(UNIT_PERCENT, value, &ppm);

	if (mistake)
		return mistake;
	if (ppm && !strchr(value, '%'))
		return "that could be a count, a fraction or a percentage: write it as in loss=0.1%";
	if (ppm > P100)
		return "loss is 100% at most";
	if (requirement->loss_stated)
		ppm = smaller(requirement->loss_ppm, ppm);
	requirement->loss_ppm = ppm;
	requirement->stated = true;
	requirement->loss_stated = true;
	return NULL;
}

static const char *parse_goal(struct requirement *requirement, char *text)
{
	struct goal goal = { .span = HALFSYNC_SPAN_TOTAL };
	char *key = text + strspn(text, BLANKS), *end = key + strcspn(key, "<>=:" BLANKS);
	char *sign = end + strspn(end, BLANKS), *value = sign + strspn(sign, "<=:"), *dot;
	const char *mistake;

	if (*sign == '>' || *value == '>')
		return "a goal is an upper limit, as in p99=50us";
	if (value == sign || value > sign + 2)
		return "write a key and its limit, as in p99=50us (quote a '<', or the shell takes it)";
	*end = '\0';
	if (!strcasecmp(key, "loss"))
		return parse_loss(requirement, value);
	dot = strchr(key, '.');
	if (dot && isalpha((unsigned char)dot[1])) {
		*dot = '\0';
		goal.span = choose_word("span in --require", key, span_names);
		key = dot + 1;
	}
	mistake = parse_quantile(key, &goal.ppm) ?: parse_value(UNIT_TIME, value, &goal.limit_ns);
	if (mistake)
		return mistake;
	if (!goal.limit_ns)
		return "a latency limit must be over 0";
	requirement_add(requirement, goal);
	return NULL;
}

void option_requirement(const struct cli_option *option, const char *text, void *target)
{
	char *rest = strdupa(text);

	/* No key starts with a digit, so such a comma is within a number. */
	for (const char *comma = strchr(text, ','); comma; comma = strchr(comma + 1, ','))
		if (isdigit((unsigned char)comma[1]))
			option_check(option, text,
				     "a comma separates goals: write 1000us or 99.9 without one");
	do {
		option_check(option, text, parse_goal(target, strsep(&rest, ",")));
	} while (rest && rest[strspn(rest, BLANKS)]);
}

void requirement_prepare(const struct requirement *requirement, struct load *load)
{
	for (unsigned int i = 0; i < requirement->count; i++)
		if (requirement->goals[i].ppm == P100 && given_or(load->config.time_every, 1) > 1)
			usage_error("a limit on the worst latency must time every event: drop --time-every");
}

void requirement_keep_worst(const struct requirement *requirement, struct load *load)
{
	if (!requirement->stated && !load->worst)
		return;
	load->worst = load->worst ?: 1;
	load->worst_spans = 1 << HALFSYNC_SPAN_TOTAL;
	for (unsigned int i = 0; i < requirement->count; i++)
		load->worst_spans |= 1 << requirement->goals[i].span;
}

enum halfsync_span missed_span(const struct requirement *requirement, const struct result *result)
{
	for (unsigned int i = 0; i < requirement->count; i++)
		if (!goal_met(&requirement->goals[i], result))
			return requirement->goals[i].span;
	return HALFSYNC_SPAN_TOTAL;
}

struct text goal_name(const struct goal *goal)
{
	bool total = goal->span == HALFSYNC_SPAN_TOTAL, max = goal->ppm == P100;
	struct text name;

	snprintf(name.s, sizeof(name.s), "%s%s%s%.8s", total ? "" : span_names[goal->span],
		 total ? "" : ".", max ? "max" : "p",
		 max ? "" : show_exact(UNIT_PERCENT, goal->ppm).s);
	return name;
}

struct requirement_text requirement_text(const struct requirement *requirement)
{
	struct requirement_text text = { };
	char *at = text.s;

	for (unsigned int i = 0; i < requirement->count; i++)
		at += sprintf(at, "%s%s=%s", i ? "," : "", goal_name(&requirement->goals[i]).s,
			      show_exact(UNIT_TIME, requirement->goals[i].limit_ns).s);
	if (requirement->loss_stated)
		sprintf(at, "%sloss=%s%%", requirement->count ? "," : "",
			show_exact(UNIT_PERCENT, requirement->loss_ppm).s);
	return text;
}

u64 goal_figure(const struct goal *goal, const struct result *result)
{
	const struct halfsync_histogram *h = &result->spans[goal->span];

	return smaller(histogram_bin_end(h, histogram_bin(latency_at(h, goal->ppm))) - 1,
		       h->max_ns);
}

bool goal_met(const struct goal *goal, const struct result *result)
{
	if (!result->spans[goal->span].count ||
	    (goal->ppm == P100 && result_time_every(result) > 1))
		return false;
	return goal_figure(goal, result) <= goal->limit_ns;
}

u64 result_lost(const struct result *result)
{
	return excess(counters_lost(&result->stats.counters), result->retries);
}

u64 result_events(const struct result *result)
{
	return excess(result->stats.counters.offered, result->retries);
}

bool loss_met(const struct requirement *requirement, const struct result *result)
{
	return (__uint128_t)result_lost(result) * P100 <=
	       (__uint128_t)result_events(result) * requirement->loss_ppm;
}

bool requirement_met(const struct requirement *requirement, const struct result *result)
{
	if (!requirement->stated)
		return true;
	for (unsigned int i = 0; i < requirement->count; i++)
		if (!goal_met(&requirement->goals[i], result))
			return false;
	return result->spans[HALFSYNC_SPAN_TOTAL].count && loss_met(requirement, result);
}
