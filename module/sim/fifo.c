// SPDX-License-Identifier: GPL-2.0
/*
 * The device's FIFO, with the generator and the writers that fill it.
 *
 * Real hardware fills its FIFO at no cost to the CPU. To come close, the generator
 * does not run for each event: whoever looks at the FIFO first catches up with
 * what would have arrived by then.
 */
#include <linux/err.h>

#include "common/abi_tables.h"
#include "common/trace.h"
#include "sim.h"

/* When the generator next has an event, on the kernel's clock. */
u64 sim_next_due(const struct sim_line *line)
{
	if (line->paused_ns || line->arrivals.next_ns == ARRIVALS_NEVER)
		return ARRIVALS_NEVER;
	return line->epoch_ns + line->arrivals.next_ns;
}

static bool has_free(struct sim_pool *pool)
{
	if (!pool->free)
		pool->free = llist_del_all(&pool->returned);
	return pool->free;
}

static struct sim_event *take_free(struct sim_pool *pool)
{
	struct llist_node *node = pool->free;

	pool->free = node->next;
	return container_of(node, struct sim_event, link);
}

static void append(struct sim_line *line, struct llist_node *first, struct llist_node *last,
		   u32 count)
{
	if (line->fifo.count)
		line->fifo.last->next = first;
	else
		line->fifo.first = first;
	line->fifo.last = last;
	line->fifo.count += count;
	line->accepted[line->colour] += count;
}

/* Fills in as much of a run as the free list allows. That list is already linked. */
static u32 fill(struct sim_line *line, struct arrival_run *run)
{
	struct llist_node *first = line->pools[0].free, *node = first;
	u64 seq = line->seq, end = seq + run->count;
	u64 due_ns = run->due_ns, step = run->step, offset = 0;
	u32 colour = line->colour, count;
	struct sim_event *event;

	do {
		event = container_of(node, struct sim_event, link);
		event->seq = seq;
		event->due_ns = due_ns + (offset >> STEP_SHIFT);
		event->colour = colour;
		offset += step;
		node = node->next;
	} while (++seq != end && node);

	count = seq - line->seq;
	line->pools[0].free = node;
	append(line, first, &event->link, count);
	run->due_ns += offset >> STEP_SHIFT;
	return count;
}

static bool within_quota(struct sim_line *line, u32 tenant)
{
	return !line->device->quota || atomic_read(&line->held_by[tenant]) < line->device->quota;
}

/* As fill(), for one event with attributes. Returns false if its tenant is at quota. */
static bool fill_decorated(struct sim_line *line, struct arrival_run run)
{
	const struct halfsync_config *config = line->device->config;
	struct sim_event *event = container_of(line->pools[0].free, struct sim_event, link);
	u64 n = line->arrivals.taken - run.count;

	event->tenant = abi_tenant_of(n, config->tenants, config->hog);
	if (!within_quota(line, event->tenant))
		return false;
	if (line->device->quota)
		atomic_inc(&line->held_by[event->tenant]);

	event->flags = 0;
	if (config->urgent_every && (n + 1) % config->urgent_every == 0)
		event->flags |= HALFSYNC_URGENT;
	if (config->keys) {
		/* The keys that map to this line. */
		u64 own = (config->keys + config->shards - 1 - line->index) / config->shards;

		event->flags |= HALFSYNC_KEYED;
		event->key = line->index + n % own * config->shards;
	}
	run.count = 1;
	fill(line, &run);
	line->fifo.mixed = true;
	return true;
}

static void accept_run(struct sim_line *line, struct arrival_run run)
{
	line->offered += run.count;
	while (run.count) {
		u32 count = 1;

		if (!has_free(&line->pools[0])) {
			count = run.count;
			line->overrun += count;
		} else if (!line->device->decorated) {
			count = fill(line, &run);
		} else {
			line->overrun += !fill_decorated(line, run);
			run.due_ns += run.step >> STEP_SHIFT;
		}
		line->seq += count;
		run.count -= count;
	}
}

/* Brings the generator up to @now_ns. It looks at a bounded number of events. */
void sim_advance(struct sim_line *line, u64 now_ns)
{
	s64 depth = line->device->config->depth, effort = max(depth, 1024LL);

	lockdep_assert_held(&line->lock);
	while (sim_next_due(line) <= now_ns) {
		s64 room = min(depth - line->fifo.count - line->reserved, effort);
		struct arrival_run run;
		u64 missed;

		if (room > 0) {
			run = arrivals_take(&line->arrivals, now_ns - line->epoch_ns, room);
			run.due_ns += line->epoch_ns;
			effort -= run.count;
			accept_run(line, run);
		} else {
			missed = arrivals_skip(&line->arrivals, now_ns - line->epoch_ns);
			line->offered += missed;
			line->overrun += missed;
			line->seq += missed;
		}
	}
}

/* Takes at most @budget events out of the device, and stamps them. */
struct sim_batch sim_read(struct sim_line *line, u32 budget)
{
	struct llist_node *node;
	struct sim_origin origin;
	struct sim_batch batch;
	unsigned long flags;
	u64 now_ns;

	raw_spin_lock_irqsave(&line->lock, flags);
	/* The first read after an interrupt is for what that interrupt announced. */
	if (line->acked_ns) {
		now_ns = line->acked_ns;
		origin = line->acked_on;
		line->acked_ns = 0;
	} else {
		now_ns = ktime_get_ns();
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
	line->fifo.mixed &= line->fifo.count > 0;
	raw_spin_unlock_irqrestore(&line->lock, flags);

	if (batch.count) {
		trace_halfsync_fetch(line->device->name, line->index, batch.count);
		/* The lock orders this against the refusal that set the watch. */
		sim_alert(line, SIM_WATCH_ROOM);
	}
	return batch;
}

/* Starts the generator, or lets it carry on as if no time had passed. */
void sim_run(struct sim_line *line, u64 now_ns)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&line->lock, flags);
	if (line->paused_ns) {
		line->epoch_ns += now_ns - line->paused_ns;
		line->paused_ns = 0;
		sim_update_line(line, now_ns);
	}
	raw_spin_unlock_irqrestore(&line->lock, flags);
}

void sim_pause(struct sim_line *line, u64 now_ns)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&line->lock, flags);
	line->paused_ns = line->paused_ns ?: now_ns;
	raw_spin_unlock_irqrestore(&line->lock, flags);
}

/* Accepts nothing more. What is in the FIFO still interrupts. */
void sim_close(struct sim_line *line)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&line->lock, flags);
	sim_advance(line, ktime_get_ns());
	line->arrivals.next_ns = ARRIVALS_NEVER;
	line->closed = true;
	sim_update_line(line, 0);
	raw_spin_unlock_irqrestore(&line->lock, flags);
	line->device->notify(line);
}

/* Returns 0 if a writer may have a slot, and otherwise watches for a change. */
static int check_room(struct sim_line *line, u32 tenant)
{
	if (line->closed)
		return -ESHUTDOWN;

	/* The generator fills any gap at once, so writers may always have one event in. */
	if (line->fifo.count + line->reserved >= line->device->config->depth &&
	    (line->written || line->reserved)) {
		sim_watch(line, SIM_WATCH_ROOM);
		return -EAGAIN;
	}
	if (has_free(&line->pools[1]) && within_quota(line, tenant))
		return 0;
	sim_watch(line, SIM_WATCH_RETURN);
	return has_free(&line->pools[1]) && within_quota(line, tenant) ? 0 : -ENOBUFS;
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
		event = take_free(&line->pools[1]);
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
	sim_alert(line, SIM_WATCH_ROOM);
}

/* Gives a written event its place in the order of events. */
static void number(struct sim_line *line, struct sim_event *event)
{
	event->seq = line->seq++;
	event->colour = line->colour;
	line->reserved--;
	line->offered++;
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
		event->due_ns = ktime_get_ns();
		sim_advance(line, event->due_ns);
		number(line, event);
		append(line, &event->link, &event->link, 1);
		line->written = line->fifo.count;
		line->fifo.mixed |= event->flags != HALFSYNC_WRITTEN || event->tenant;
		place = line->accepted[0] + line->accepted[1];
		if (ring) {
			line->raised |= !line->masked;
			sim_update_line(line, event->due_ns);
		}
	}
	raw_spin_unlock_irqrestore(&line->lock, flags);
	return place;
}

static bool holds_key(const struct sim_line *line, u64 key)
{
	struct sim_batch rest = line->fifo;

	while (rest.mixed && rest.count) {
		struct sim_event *event = sim_batch_pop(&rest);

		if (event->flags & HALFSYNC_KEYED && event->key == key)
			return true;
	}
	return false;
}

/*
 * Accepts a reserved event as if it had been posted and read. Returns 0, or with
 * the event still reserved, -ESHUTDOWN, or -EBUSY if it would overtake its key.
 */
int sim_bypass(struct sim_event *event)
{
	struct sim_line *line = event->line;
	unsigned long flags;
	int err = 0;

	raw_spin_lock_irqsave(&line->lock, flags);
	event->due_ns = ktime_get_ns();
	sim_advance(line, event->due_ns);
	if (line->closed) {
		err = -ESHUTDOWN;
	} else if (event->flags & HALFSYNC_KEYED && holds_key(line, event->key)) {
		err = -EBUSY;
	} else {
		number(line, event);
		line->accepted[line->colour]++;
		event->irq_ns = event->due_ns;
		event->origin = (struct sim_origin) { smp_processor_id(), HALFSYNC_POLLED };
	}
	raw_spin_unlock_irqrestore(&line->lock, flags);
	sim_alert(line, SIM_WATCH_ROOM);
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

/* How many of the generator's first @count events are @tenant's. */
static u64 generated_for(const struct halfsync_config *config, u64 count, u32 tenant)
{
	u64 cycle = config->hog + config->tenants - 1;

	if (!tenant)
		return count / cycle * config->hog + min(count % cycle, config->hog);
	return count / cycle + (count % cycle >= config->hog + tenant);
}

/* Adds the line's counts and state to @stats. */
void sim_add_stats(struct sim_line *line, struct halfsync_stats *stats)
{
	const struct halfsync_config *config = line->device->config;
	unsigned long flags;

	raw_spin_lock_irqsave(&line->lock, flags);
	sim_advance(line, ktime_get_ns());
	stats->counters.offered += line->offered;
	stats->counters.overrun += line->overrun;
	stats->counters.interrupts += line->interrupts;
	stats->counters.interrupts_in_hardirq += line->interrupts_in_hardirq;
	for (u32 tenant = 0; config->tenants > 1 && tenant < config->tenants; tenant++)
		stats->tenants[tenant].offered += line->offered_by[tenant] +
			generated_for(config, line->arrivals.taken, tenant);
	stats->fifo += line->fifo.count;
	if (line->arrivals.next_ns != ARRIVALS_NEVER)
		stats->state |= HALFSYNC_STATE_GENERATING;
	if (line->masked)
		stats->state |= HALFSYNC_STATE_MASKED;
	if (line->closed)
		stats->state |= HALFSYNC_STATE_SHUT_DOWN;
	raw_spin_unlock_irqrestore(&line->lock, flags);

	stats->irq = line->irq;
	stats->cpu = line->cpu;
	stats->counters.in_flight += sim_in_flight(line, 0) + sim_in_flight(line, 1);
}
