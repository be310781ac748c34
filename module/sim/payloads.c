// SPDX-License-Identifier: GPL-2.0
/*
 * The buffers that written payloads wait in.
 *
 * The largest payload for every descriptor would be ten times the rest of a shard's
 * memory. So a writer allocates what it needs. The buffer then stays with the
 * descriptor, since events may end where nothing can be freed, and the next writer
 * finds it there. A work item frees them all once the line is idle.
 */
#include <linux/log2.h>
#include <linux/slab.h>

#include "common/budget.h"
#include "sim.h"

#define IDLE_AFTER	HZ

const u8 *sim_payload(const struct sim_event *event)
{
	return event->flags & HALFSYNC_WRITTEN ? event->buffer :
	       event->line->device->pattern + event->seq % 256;
}

/* What a buffer takes from the module's budget. */
static u32 price(const struct sim_line *line, u32 size)
{
	return line->device->prepaid ? 0 : size;
}

static void free_buffer(const struct sim_line *line, void *buffer, u32 size)
{
	kfree(buffer);
	budget_return(BUDGET_BYTES, price(line, size));
}

/* Gives a reserved event a buffer for its length. Sleeps, and returns 0 or -ENOMEM. */
int sim_grow_buffer(struct sim_event *event)
{
	struct sim_line *line = event->line;
	u32 size = min_t(u32, roundup_pow_of_two(event->length), line->device->config->max_write);
	void *buffer;

	if (!budget_take(BUDGET_BYTES, price(line, size)))
		return -ENOMEM;
	buffer = kmalloc(size, GFP_KERNEL);
	if (!buffer) {
		free_buffer(line, NULL, size);
		return -ENOMEM;
	}
	free_buffer(line, event->buffer, event->buffer_size);
	event->buffer = buffer;
	event->buffer_size = size;
	schedule_delayed_work(&line->trim, IDLE_AFTER);
	return 0;
}

/* Frees @event's buffer if the line has still accepted only @accepted events, and has no writer. */
static bool trim_event(struct sim_line *line, struct sim_event *event, u64 accepted)
{
	void *buffer = NULL;
	u32 size = 0;
	bool idle;

	raw_spin_lock_irq(&line->lock);
	idle = line->accepted[0] + line->accepted[1] == accepted && !line->reserved;
	if (idle) {
		swap(buffer, event->buffer);
		size = event->buffer_size;
		event->buffer_size = 0;
	}
	raw_spin_unlock_irq(&line->lock);
	free_buffer(line, buffer, size);
	return idle;
}

static void trim(struct work_struct *work)
{
	struct sim_line *line = container_of(work, struct sim_line, trim.work);
	u64 accepted;
	bool idle;

	raw_spin_lock_irq(&line->lock);
	accepted = line->accepted[0] + line->accepted[1];
	raw_spin_unlock_irq(&line->lock);
	idle = !sim_in_flight(line, 0) && !sim_in_flight(line, 1);
	/* The handlers have read their payloads before they count as retired. */
	smp_mb();	/* pairs with retire() */
	for (u32 i = 0; idle && i < line->device->descriptors; i++) {
		idle = trim_event(line, sim_descriptor(line, true, i), accepted);
		cond_resched();
	}
	if (!idle)
		schedule_delayed_work(&line->trim, IDLE_AFTER);
}

void sim_init_payloads(struct sim_line *line)
{
	INIT_DELAYED_WORK(&line->trim, trim);
}

/* Nothing is in flight, and no writer will come. Sleeps. */
void sim_free_payloads(struct sim_line *line)
{
	cancel_delayed_work_sync(&line->trim);
	for (u32 i = 0; i < line->device->descriptors; i++) {
		struct sim_event *event = sim_descriptor(line, true, i);

		free_buffer(line, event->buffer, event->buffer_size);
		cond_resched();
	}
}
