/* SPDX-License-Identifier: GPL-2.0 */
/* Which of a schedule's events each writer offers, and when. */
#ifndef TURNS_H
#define TURNS_H

#include <common/arrivals.h>

#include "cli/util.h"

/**
 * struct turn - a writer's next event
 * @due_ns: from the start; 0 when flat out, and NEVER if there is no event
 * @shard: the series that it is from
 * @n: its place there
 * @number: the next to look at when flat out, counting over all series
 * @series: when paced, this writer's place in each shard's
 */
struct turn {
	u64 due_ns;
	u32 shard;
	u64 n;
	u64 number;
	struct arrivals *series;
};

struct turns *turns_create(const struct schedule *schedule, unsigned int writers);
/* Moves a @turn that began as zero to @writer's next. In a closed loop, waits for one. */
void turns_next(struct turns *turns, unsigned int writer, struct turn *turn);
/* An event has ended at @ended_ns from the start. Only a closed loop cares. */
void turns_reply(struct turns *turns, u64 ended_ns);
/* Gives no more turns in a closed loop. */
void turns_close(struct turns *turns);
/* How many of @tenant's events are due before @end_ns, whatever the writers do. */
u64 turns_due(const struct turns *turns, u32 tenant, u64 end_ns);
void turns_free(struct turns *turns);

#endif /* TURNS_H */
