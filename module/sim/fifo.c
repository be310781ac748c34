// SPDX-License-Identifier: GPL-2.0
/* The device's FIFO: how the driver reads it, and how writers fill it. */
#include <linux/err.h>

#include "common/trace.h"
#include "fifo.h"

/* A FIFO with more events than this takes too long to search with interrupts off. */
#define MAX_SEARCH	4096

/* @now_ns is 0 if the caller has not read the clock. */
static noinline struct sim_batch take_events(struct sim_line *line, u32 budget, u64 now_ns)
{
	struct llist_node *node;
	struct sim_origin origin;
	struct sim_batch batch;
	unsigned long flags;

	raw_spin_lock_irqsave(&line->lock, flags);
	/* The first read after an interrupt is for what that interrupt announced. */
	if (line->acked_ns) {
		now_ns = line->acked_ns;
		origin = line->acked_on;
		line->acked_ns = 0;
	} else {
		now_ns = now_ns ?: ktime_get_ns();
		origin = (struct sim_origin) { smp_processor_id(), HALFSYNC_POLLED };
		sim_advance(line, now_ns);
	}

	batch = line->fifo;
	batch.count = min(batch.count, budget);
	node = batch.first;
	for (u32 left = batch.count; left; left--, node = node->next) {
		struct sim_event *event = container_of(node, struct sim_event, link);

		event->irq_ns = now_ns;
		event->origin = origin;
		batch.last = node;
	}
	line->fifo.first = node;
	line->fifo.count -= batch.count;
	line->written -= min(line->written, batch.count);
	raw_spin_unlock_irqrestore(&line->lock, flags);

	if (batch.count) {
		trace_halfsync_fetch(line->device->name, line->index, batch.count);
		/* The lock orders this against the refusal that asked for this. */
		sim_notify_if_asked(line, SIM_NOTIFY_ROOM);
	}
	return batch;
}

/*
 * Takes at most @budget events out of the device, and stamps them. Finding it empty
 * takes no lock. An event that arrives just then is left for the line to announce.
 */
struct sim_batch sim_read(struct sim_line *line, u32 budget)
{
	u64 due_ns, now_ns;

	if (data_race(line->fifo.count || line->acked_ns))	/* see above */
		return take_events(line, budget, 0);
	due_ns = data_race(sim_next_due(line));			/* likewise */
	if (due_ns == ARRIVALS_NEVER)
		return (struct sim_batch) { };
	now_ns = ktime_get_ns();
	return due_ns <= now_ns ? take_events(line, budget, now_ns) : (struct sim_batch) { };
}

/* Accepts nothing more. What is in the FIFO still interrupts. */
void sim_close(struct sim_line *line)
{
	sim_lock_caught_up(line);
	arrivals_stop(&line->arrivals);
	line->closed = true;
	sim_update_line(line, 0);
	raw_spin_unlock_irq(&line->lock);
	line->device->notify(line);
}

/* Returns 0 if a writer may have a slot, and otherwise watches for a change. */
static int check_room(struct sim_line *line, u32 tenant)
{
	if (line->closed)
		return -ESHUTDOWN;

	/* The generator fills any gap at once, so writers may always have one event in. */
	if (!fifo_room(line) && (line->written || line->reserved)) {
		sim_ask_notify(line, SIM_NOTIFY_ROOM);
		return -EAGAIN;
	}
	if (fifo_has_free(&line->pools[1]) && fifo_within_quota(line, tenant))
		return 0;
	sim_ask_notify(line, SIM_NOTIFY_RETURN);
	return fifo_has_free(&line->pools[1]) && fifo_within_quota(line, tenant) ? 0 : -ENOBUFS;
}

/* The error that sim_reserve() would return now, if any. */
int sim_check_room(struct sim_line *line, u32 tenant)
{
	unsigned long flags;
	int err;

	raw_spin_lock_irqsave(&line->lock, flags);
	err = check_room(line, tenant);
	raw_spin_unlock_irqrestore(&line->lock, flags);
	return err;
}

/**
 * sim_reserve() - get a descriptor and a FIFO slot for a writer to fill
 * @line: the line
 * @tenant: the writer's
 *
 * Return: the descriptor, or ERR_PTR() of -EAGAIN if the FIFO is full, -ENOBUFS if
 * the descriptors are all out, or -ESHUTDOWN. A notification follows the first two.
 */
struct sim_event *sim_reserve(struct sim_line *line, u32 tenant)
{
	struct sim_event *event;
	unsigned long flags;

	raw_spin_lock_irqsave(&line->lock, flags);
	event = ERR_PTR(check_room(line, tenant));
	if (!event) {
		event = fifo_take_free(&line->pools[1]);
		event->tenant = tenant;
		line->reserved++;
		if (line->device->quota)
			atomic_inc(&line->held_by[tenant]);
	}
	raw_spin_unlock_irqrestore(&line->lock, flags);
	return event;
}

void sim_unreserve(struct sim_event *event)
{
	struct sim_line *line = event->line;
	unsigned long flags;

	raw_spin_lock_irqsave(&line->lock, flags);
	line->reserved--;
	raw_spin_unlock_irqrestore(&line->lock, flags);
	sim_recycle(event);
	sim_notify_if_asked(line, SIM_NOTIFY_ROOM);
}

/* A stamp has given the event an id and a due time already. */
static void accept_written(struct sim_line *line, struct sim_event *event, u64 now_ns)
{
	const struct schedule *schedule = line->device->schedule;

	fifo_number(line, event);
	event->written_ns = now_ns;
	if (schedule_stamp_bytes(schedule)) {
		event->due_ns = min_not_zero(event->due_ns, now_ns);
	} else {
		event->due_ns = now_ns;
		event->id = schedule_id(line->index, event->seq - schedule->config.first_seq);
	}
	line->reserved--;
	line->offered_by[event->tenant]++;
	trace_halfsync_write(line->device->name, line->index, event->seq);
}

/*
 * Puts a reserved event in the FIFO. Without @ring, the caller owes a sim_ring().
 * Returns how many events the line has accepted, up to and including this one, or
 * -ESHUTDOWN with the event still reserved.
 */
s64 sim_post(struct sim_event *event, bool ring)
{
	struct sim_line *line = event->line;
	unsigned long flags;
	s64 place = -ESHUTDOWN;

	raw_spin_lock_irqsave(&line->lock, flags);
	if (!line->closed) {
		u64 now_ns = ktime_get_ns();

		sim_advance(line, now_ns);
		accept_written(line, event, now_ns);
		fifo_append(line, event);
		line->written = line->fifo.count;
		place = line->accepted[0] + line->accepted[1];
		if (ring) {
			line->raised |= !line->masked;
			sim_update_line(line, now_ns);
		}
	}
	raw_spin_unlock_irqrestore(&line->lock, flags);
	return place;
}

static bool may_hold_key(const struct sim_line *line, u64 key)
{
	struct sim_batch rest = line->fifo;

	if (rest.count > MAX_SEARCH)
		return true;
	while (rest.count) {
		struct sim_event *event = sim_batch_pop(&rest);

		if (event->flags & HALFSYNC_KEYED && event->key == key)
			return true;
	}
	return false;
}

/*
 * Accepts a reserved event as if it had been posted and read. Returns 0, or with
 * the event still reserved, -ESHUTDOWN, or -EBUSY if it might overtake its key.
 */
int sim_bypass(struct sim_event *event)
{
	struct sim_line *line = event->line;
	unsigned long flags;
	int err = 0;
	u64 now_ns;

	raw_spin_lock_irqsave(&line->lock, flags);
	now_ns = ktime_get_ns();
	sim_advance(line, now_ns);
	if (line->closed) {
		err = -ESHUTDOWN;
	} else if (event->flags & HALFSYNC_KEYED && may_hold_key(line, event->key)) {
		err = -EBUSY;
	} else {
		accept_written(line, event, now_ns);
		event->irq_ns = now_ns;
		event->origin = (struct sim_origin) { smp_processor_id(), HALFSYNC_POLLED };
	}
	raw_spin_unlock_irqrestore(&line->lock, flags);
	sim_notify_if_asked(line, SIM_NOTIFY_ROOM);
	return err;
}

/* Counts an offer that got no descriptor (+1), or takes back an abandoned one (-1). */
void sim_count_offer(struct sim_line *line, u32 tenant, int change)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&line->lock, flags);
	line->offered += change;
	line->offered_by[tenant] += change;
	raw_spin_unlock_irqrestore(&line->lock, flags);
}

/* Is a written event waiting behind the mask? Only a hint: the answer may change. */
bool sim_withholds_written(struct sim_line *line)
{
	return data_race(line->written && line->masked);	/* a stale hint costs one hold */
}

/* Adds the line's counts and state to @stats. */
void sim_add_stats(struct sim_line *line, struct halfsync_stats *stats)
{
	const struct halfsync_config *config = line->device->config;

	sim_lock_caught_up(line);
	stats->counters.offered += line->offered;
	stats->counters.overrun += line->overrun;
	stats->counters.interrupts += line->interrupts;
	stats->counters.interrupts_in_hardirq += line->interrupts_in_hardirq;
	stats->counters.unacknowledged += line->unacknowledged;
	stats->counters.top_half_ns += line->top_half_ns;
	stats->counters.top_half_max_ns = max(stats->counters.top_half_max_ns,
					      line->top_half_max_ns);
	for (u32 tenant = 0; config->tenants > 1 && tenant < config->tenants; tenant++)
		stats->tenants[tenant].offered += line->offered_by[tenant] +
			schedule_tenant_count(line->device->schedule, line->arrivals.taken, tenant);
	stats->fifo += line->fifo.count;
	if (!line->arrivals.ended)
		stats->state |= HALFSYNC_STATE_GENERATING;
	if (line->masked)
		stats->state |= HALFSYNC_STATE_MASKED;
	if (line->closed)
		stats->state |= HALFSYNC_STATE_SHUT_DOWN;
	raw_spin_unlock_irq(&line->lock);

	stats->irq = line->irq;
	stats->cpu = READ_ONCE(line->cpu);
	stats->counters.in_flight += sim_in_flight(line, 0) + sim_in_flight(line, 1);
}
