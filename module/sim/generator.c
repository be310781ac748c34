// SPDX-License-Identifier: GPL-2.0
/*
 * The generator, which puts the schedule's events in the FIFO.
 *
 * Real hardware fills its FIFO at no cost to the CPU. To come close, the generator
 * does not run for each event: whoever looks at the FIFO first catches up with
 * what would have arrived by then.
 */
#include <linux/sched.h>

#include "fifo.h"

/* Events that one call fills in, with interrupts off: some 20 us of instructions. */
#define EFFORT	128

static void count_overrun(struct sim_line *line, u64 count)
{
	line->offered += count;
	line->overrun += count;
	line->seq += count;
}

/* The event that was just taken is lost. */
static void lose_one(struct sim_line *line, u64 elapsed_ns)
{
	count_overrun(line, 1);
	/* A little later, or a full FIFO would keep a closed loop at this instant. */
	if (line->arrivals.window)
		arrivals_reply(&line->arrivals, elapsed_ns + 1);
}

/* Gives @event its key, priority and tenant. False if that tenant is at its quota. */
static bool decorate(struct sim_line *line, struct sim_event *event, u64 n)
{
	struct halfsync_event wanted = schedule_event(line->device->schedule, line->index, n);

	if (line->device->quota) {
		if (!fifo_within_quota(line, wanted.tenant))
			return false;
		atomic_inc(&line->held_by[wanted.tenant]);
	}
	event->key = wanted.key;
	event->flags = wanted.flags;
	event->tenant = wanted.tenant;
	return true;
}

/* Fills in the next event. There is room for it, and a free descriptor. */
static void generate(struct sim_line *line, u64 elapsed_ns)
{
	struct sim_event *event = container_of(line->pools[0].free, struct sim_event, link);
	u64 n = line->arrivals.taken;

	event->due_ns = line->time_zero_ns + line->arrivals.next_ns;
	arrivals_take(&line->arrivals);
	if (unlikely(line->device->schedule->decorated) && !decorate(line, event, n))
		return lose_one(line, elapsed_ns);

	event->id = schedule_id(line->index, n);
	fifo_number(line, fifo_take_free(&line->pools[0]));
	fifo_append(line, event);
}

/*
 * More events are due than one call may fill in. They are in the FIFO in all but
 * name, and later calls will get to them. If they do not all fit, note where the
 * loss begins. It lasts until the calls get there. A closed loop just waits for them.
 */
static noinline void note_overflow(struct sim_line *line, u64 elapsed_ns)
{
	struct arrivals ahead = line->arrivals;
	u64 room = fifo_room(line);

	if (!line->overflow_at && !ahead.window && arrivals_skip(&ahead, elapsed_ns) > room)
		line->overflow_at = line->arrivals.taken + room;
}

/* There is no room for the events that are due. */
static noinline void lose_due(struct sim_line *line, u64 elapsed_ns)
{
	struct arrivals *arrivals = &line->arrivals;

	line->overflow_at = 0;
	if (!arrivals->window)
		return count_overrun(line, arrivals_skip(arrivals, elapsed_ns));
	/* Each brings another, so they cannot be skipped. */
	for (u32 effort = EFFORT; effort && arrivals->next_ns <= elapsed_ns; effort--) {
		arrivals_take(arrivals);
		lose_one(line, elapsed_ns);
	}
}

static noinline void generate_due(struct sim_line *line, u64 elapsed_ns)
{
	struct arrivals *arrivals = &line->arrivals;
	u64 room = line->overflow_at ? line->overflow_at - arrivals->taken : U64_MAX;
	u64 effort = EFFORT;

	for (room = min(room, fifo_room(line)); arrivals->next_ns <= elapsed_ns; room--) {
		if (!room || !fifo_has_free(&line->pools[0]))
			return lose_due(line, elapsed_ns);
		if (!effort--)
			return note_overflow(line, elapsed_ns);
		generate(line, elapsed_ns);
	}
}

/* Brings the generator up to @now_ns, or as near as a bounded effort does. */
void sim_advance(struct sim_line *line, u64 now_ns)
{
	lockdep_assert_held(&line->lock);
	if (sim_next_due(line) <= now_ns)
		generate_due(line, now_ns - line->time_zero_ns);
}

/* Brings it all the way to the present, and returns with the line's lock. Sleeps. */
void sim_lock_caught_up(struct sim_line *line)
	__acquires(&line->lock)
{
	u64 now_ns = ktime_get_ns();

	for (;;) {
		raw_spin_lock_irq(&line->lock);
		sim_advance(line, now_ns);
		if (sim_next_due(line) > now_ns)
			return;
		raw_spin_unlock_irq(&line->lock);
		cond_resched();
	}
}

/* An event of a closed loop has ended, so its request comes again. */
void sim_reply(struct sim_line *line)
{
	unsigned long flags;
	u64 now_ns;

	raw_spin_lock_irqsave(&line->lock, flags);
	now_ns = ktime_get_ns();
	arrivals_reply(&line->arrivals, (line->paused_ns ?: now_ns) - line->time_zero_ns);
	sim_update_line(line, now_ns);
	raw_spin_unlock_irqrestore(&line->lock, flags);
}

/* Starts the generator, or lets it carry on as if no time had passed. */
void sim_run(struct sim_line *line, u64 now_ns)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&line->lock, flags);
	if (line->paused_ns) {
		line->time_zero_ns += now_ns - line->paused_ns;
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
