/* SPDX-License-Identifier: GPL-2.0 */
/* What --require asks of a run, and whether a run delivered it. */
#ifndef REQUIREMENT_H
#define REQUIREMENT_H

#include "load/run.h"

#define MAX_GOALS	16

/* The latency of @span at the quantile @ppm may be @limit_ns at most. "max" is P100. */
struct goal {
	enum halfsync_span span;
	u64 ppm;
	u64 limit_ns;
};

/**
 * struct requirement - all zeros is none, which every run meets
 * @stated: there is one, if only about loss
 * @loss_stated: it has a "loss"
 * @loss_ppm: the share of events that may be lost
 * @count: how many @goals
 * @goals: all must be met
 */
struct requirement {
	bool stated;
	bool loss_stated;
	u64 loss_ppm;
	unsigned int count;
	struct goal goals[MAX_GOALS];
};

/* For &cli_option.parse: adds "p99=50us,loss=0.1%" to a &struct requirement. */
void option_requirement(const struct cli_option *option, const char *text, void *target);

#define REQUIRE_OPTION(type, help) \
	{ OPTION(type, requirement, "require", "GOAL", \
		 help ": p99=50us, max=1ms, start.p99.9=20us, loss=0.1% (none); repeatable"), \
	  .parse = option_requirement }

/* Of two limits on one figure, the tighter is kept. */
void requirement_add(struct requirement *requirement, struct goal goal);
/* Exits if @load samples its latencies, and a goal needs them all. */
void requirement_prepare(const struct requirement *requirement, struct load *load);

/* Has @load keep its worst event for each span that a goal is about, and for the total. */
void requirement_keep_worst(const struct requirement *requirement, struct load *load);
/* The span of the first goal that is missed, and otherwise the total. */
enum halfsync_span missed_span(const struct requirement *requirement, const struct result *result);

/* As --require takes them: "start.p99", and "p99=50us,loss=0.1%". */
struct text goal_name(const struct goal *goal);
struct requirement_text {
	char s[64 * (MAX_GOALS + 1)];
};

struct requirement_text requirement_text(const struct requirement *requirement);

/* The most that the goal's figure can be, given the width of the histogram's bins. */
u64 goal_figure(const struct goal *goal, const struct result *result);
bool goal_met(const struct goal *goal, const struct result *result);
/* A refused event that was offered again is neither lost nor a second event. */
u64 result_lost(const struct result *result);
u64 result_events(const struct result *result);
bool loss_met(const struct requirement *requirement, const struct result *result);
bool requirement_met(const struct requirement *requirement, const struct result *result);

#endif /* REQUIREMENT_H */
