// SPDX-License-Identifier: GPL-2.0
/* The scorecard: each target, and whether it was met. */
#include <assert.h>
#include <math.h>

#include "bench.h"

void bench_target(struct bench *bench, const char *what, double value, enum bound bound,
		  double goal, const char *unit)
{
	struct target *target = &bench->targets[bench->target_count];

	if (latch_is_open(&interrupted))
		return;
	if (isnan(value)) {
		complain("%s: not judged, for lack of a figure: %s", bench->part, what);
		bench->unjudged = true;
		return;
	}
	assert(bench->target_count < MAX_TARGETS);
	*target = (struct target){ bench->part, "", value, bound, goal, unit };
	snprintf(target->what, sizeof(target->what), "%s", what);
	bench->target_count++;
}

static bool is_met(const struct target *t)
{
	return t->bound == AT_LEAST ? t->value >= t->goal : t->value <= t->goal;
}

static void put_target(json_object *to, const struct target *t)
{
	put_string(to, "part", t->part);
	put_string(to, "what", t->what);
	put_real(to, "value", t->value);
	put_real(to, t->bound == AT_LEAST ? "at_least" : "at_most", t->goal);
	put_string(to, "unit", t->unit);
	put_bool(to, "met", is_met(t));
}

static void print_target(const struct target *t)
{
	char goal[32];

	snprintf(goal, sizeof(goal), "%s %g%s", t->bound == AT_LEAST ? ">=" : "<=", t->goal,
		 t->unit);
	printf("%-10s %-40s %8.2f%-3s %-9s %s\n", t->part, t->what, t->value, t->unit, goal,
	       is_met(t) ? "met" : "MISSED");
}

bool bench_scorecard(const struct bench *bench, json_object *document)
{
	json_object *list = document ? put_array(document, "targets") : NULL;
	unsigned int met = 0;

	if (!document)
		putchar('\n');
	for (unsigned int i = 0; i < bench->target_count; i++) {
		met += is_met(&bench->targets[i]);
		if (document)
			put_target(put_object(list, NULL), &bench->targets[i]);
		else
			print_target(&bench->targets[i]);
	}
	if (!document)
		printf("%u of %u targets met\n", met, bench->target_count);
	return met && met == bench->target_count;
}
