/* SPDX-License-Identifier: GPL-2.0 */
/* How the generator and the writers fill the FIFO. Callers hold the line's lock. */
#ifndef HALFSYNC_SIM_FIFO_H
#define HALFSYNC_SIM_FIFO_H

#include "sim.h"

static inline u64 fifo_room(const struct sim_line *line)
{
	return max_t(s64, line->device->config->depth - line->fifo.count - line->reserved, 0);
}

static inline bool fifo_within_quota(struct sim_line *line, u32 tenant)
{
	return !line->device->quota || atomic_read(&line->held_by[tenant]) < line->device->quota;
}

static inline bool fifo_has_free(struct sim_pool *pool)
{
	if (!pool->free)
		pool->free = llist_del_all(&pool->returned);
	return pool->free;
}

static inline struct sim_event *fifo_take_free(struct sim_pool *pool)
{
	struct llist_node *node = pool->free;

	pool->free = node->next;
	return container_of(node, struct sim_event, link);
}

/* Accepts an event, and gives it its place in the order of events. */
static inline void fifo_number(struct sim_line *line, struct sim_event *event)
{
	event->seq = line->seq++;
	event->epoch = line->epoch;
	line->accepted[line->epoch]++;
	line->offered++;
}

static inline void fifo_append(struct sim_line *line, struct sim_event *event)
{
	if (line->fifo.count++)
		line->fifo.last->next = &event->link;
	else
		line->fifo.first = &event->link;
	line->fifo.last = &event->link;
}

#endif /* HALFSYNC_SIM_FIFO_H */
