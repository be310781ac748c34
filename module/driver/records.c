// SPDX-License-Identifier: GPL-2.0
/*
 * Completion records, in one ring for the whole pipeline.
 *
 * "default" overwrites the oldest, and each reader keeps its own place. A private
 * pipeline has one reader, whose place is the ring's head. When that ring is full,
 * a record waits in its event's descriptor, which is what pushes back.
 */
#include <linux/sched.h>
#include <linux/uio.h>

#include "common/compat.h"
#include "handler.h"
#include "pipeline.h"

/* Records that one round trip of the lock copies out. */
#define GULP	8

void records_init(struct pipeline *p, bool lossless)
{
	p->records.lossless = lossless;
	p->records.tail = RINGS_FIRST_INDEX;
	mutex_init(&p->records.ring_mutex);
	raw_spin_lock_init(&p->records.lock);
	INIT_LIST_HEAD(&p->records.held);
}

static void count_reader(struct pipeline *p, int change)
{
	lockdep_assert_held(&p->records.lock);
	WRITE_ONCE(p->records.readers, p->records.readers + change);
	handler_set_timing(p, p->records.readers);
}

/* The ring exists while it has readers. Sleeps, and returns 0 or -ENOMEM. */
int records_attach(struct pipeline *p, struct reader *reader)
{
	int err;

	mutex_init(&reader->mutex);
	mutex_lock(&p->records.ring_mutex);
	err = p->rings.shared ? 0 : rings_alloc(&p->rings);
	if (!err) {
		raw_spin_lock_irq(&p->records.lock);
		reader->next = p->records.tail;
		count_reader(p, 1);
		raw_spin_unlock_irq(&p->records.lock);
	}
	mutex_unlock(&p->records.ring_mutex);
	return err;
}

/* Held descriptors stay held: a lossless pipeline ends with its reader. */
void records_detach(struct pipeline *p)
{
	mutex_lock(&p->records.ring_mutex);
	raw_spin_lock_irq(&p->records.lock);
	count_reader(p, -1);
	raw_spin_unlock_irq(&p->records.lock);
	if (!p->records.readers)
		rings_free(&p->rings);
	mutex_unlock(&p->records.ring_mutex);
}

/* In a lossless ring. More than it has entries means that userspace broke the head. */
static u32 count_unread(struct pipeline *p)
{
	/* Pairs with the consumer's release: it is done with the entries before the head. */
	return (u32)p->records.tail - smp_load_acquire(&p->rings.shared->cq.head);
}

/* All but its reserved fields. In a ring userspace may be scribbling on it, to its own harm. */
void __no_kcsan records_fill(struct halfsync_record *record, const struct sim_event *event)
{
	const struct sim_ending *ending = &event->ending;
	bool written = event->flags & HALFSYNC_WRITTEN;

	record->seq = event->seq;
	record->key = event->key;
	record->tag = written ? event->tag : 0;
	record->due_ns = event->due_ns;
	record->irq_ns = event->irq_ns;
	record->start_ns = event->start_ns;
	record->done_ns = ending->done_ns;
	record->missed = 0;
	record->status = ending->status;
	record->crc = ending->status ? 0 : event->crc;
	record->pid = ending->pid;
	record->length = event->length;
	record->shard = event->line->index;
	record->irq_cpu = event->origin.cpu;
	record->cpu = ending->cpu;
	record->flags = event->flags | event->origin.flags | ending->flags;
	record->tenant = event->tenant;
}

static void write_record(struct pipeline *p, const struct sim_event *event)
{
	records_fill(&p->rings.cq[p->records.tail & (p->rings.entries - 1)], event);
	p->records.tail++;
	/* Pairs with the acquire of a consumer that has the ring mapped. */
	smp_store_release(&p->rings.shared->cq.tail, (u32)p->records.tail);
}

/* Records an event whose ending is filled in, and releases it. Any context. */
void records_put(struct pipeline *p, struct sim_event *event)
{
	struct sim_ending *ending = &event->ending;
	struct records *records = &p->records;
	unsigned long flags;
	bool fits, asked;

	raw_spin_lock_irqsave(&records->lock, flags);
	fits = !records->readers || !records->lossless ||
	       (list_empty(&records->held) && count_unread(p) < p->rings.entries);
	/* The last reader may have gone since the caller looked, and the ring with it. */
	if (fits && records->readers) {
		write_record(p, event);
	} else if (!fits) {
		/* Under the lock, since records_refill() may recycle it at once. */
		list_add_tail(&ending->held, &records->held);
		sim_retire(event);
	}
	asked = records->asked;
	records->asked = false;
	raw_spin_unlock_irqrestore(&records->lock, flags);

	if (fits)
		sim_release(event);
	if (asked)
		waker_wake(&p->changed);
}

/* Moves one held record to the ring, and returns its descriptor, if that can be done. */
static struct sim_event *unhold(struct pipeline *p)
{
	struct sim_event *event = NULL;
	struct sim_ending *ending;

	raw_spin_lock_irq(&p->records.lock);
	ending = list_first_entry_or_null(&p->records.held, struct sim_ending, held);
	if (ending && count_unread(p) < p->rings.entries) {
		list_del(&ending->held);
		event = container_of(ending, struct sim_event, ending);
		write_record(p, event);
	}
	raw_spin_unlock_irq(&p->records.lock);
	return event;
}

/* Uses the room that the consumer has made. Sleeps. */
void records_refill(struct pipeline *p)
{
	struct sim_event *event;
	u32 moved = 0;

	while (moved < p->rings.entries && (event = unhold(p))) {
		sim_recycle(event);
		moved++;
		cond_resched();
	}
	if (moved)
		waker_wake(&p->changed);
}

/* Also asks for p->changed to be woken at the next record. */
bool records_available(struct pipeline *p, struct reader *reader)
{
	struct records *records = &p->records;
	bool available;

	raw_spin_lock_irq(&records->lock);
	records->asked = true;
	available = records->lossless ? count_unread(p) || !list_empty(&records->held) :
					READ_ONCE(reader->next) != records->tail;
	raw_spin_unlock_irq(&records->lock);
	return available;
}

/* Userspace gets back whatever it may have scribbled there. */
static __no_kcsan void read_record(struct pipeline *p, u64 index, struct halfsync_record *out)
{
	*out = p->rings.cq[index & (p->rings.entries - 1)];
}

/* Copies out at most @most records without consuming them. */
static noinline_for_stack int peek(struct pipeline *p, struct reader *reader,
				   struct halfsync_record *out, u32 most)
{
	u32 entries = p->rings.entries;
	u64 unread, next;
	int count;

	raw_spin_lock_irq(&p->records.lock);
	unread = p->records.lossless ? count_unread(p) : p->records.tail - reader->next;
	if (unread > entries && p->records.lossless) {
		count = -EINVAL;
	} else {
		reader->missed += unread - min_t(u64, unread, entries);
		unread = min_t(u64, unread, entries);
		next = p->records.tail - unread;
		WRITE_ONCE(reader->next, next);
		for (count = 0; count < min_t(u64, unread, most); count++)
			read_record(p, next + count, &out[count]);
	}
	raw_spin_unlock_irq(&p->records.lock);
	return count;
}

static void consume(struct pipeline *p, struct reader *reader, u32 count)
{
	reader->missed = 0;
	WRITE_ONCE(reader->next, reader->next + count);
	/* Pairs with count_unread(). */
	smp_store_release(&p->rings.shared->cq.head, (u32)reader->next);
}

/* Returns the bytes copied, which may be none. A record that faults stays unread. */
static ssize_t copy_available(struct pipeline *p, struct reader *reader, struct iov_iter *to)
{
	struct halfsync_record gulp[GULP] __uninitialized;
	size_t copied, total = 0;
	int count;

	for (;;) {
		count = peek(p, reader, gulp, min_t(size_t, iov_iter_count(to) / sizeof(*gulp), GULP));
		if (count <= 0)
			return total ?: count;

		gulp[0].missed = reader->missed;
		copied = copy_to_iter(gulp, count * sizeof(*gulp), to);
		iov_iter_revert(to, copied % sizeof(*gulp));
		if (copied >= sizeof(*gulp))
			consume(p, reader, copied / sizeof(*gulp));
		total += copied - copied % sizeof(*gulp);
		if (copied < count * sizeof(*gulp))
			return total ?: -EFAULT;
		if (count < GULP)
			return total;
		cond_resched();
	}
}

ssize_t records_read(struct pipeline *p, struct reader *reader, struct iov_iter *to, bool nowait)
{
	ssize_t result;
	bool ended;

	if (iov_iter_count(to) < sizeof(struct halfsync_record))
		return -EINVAL;

	for (;;) {
		/* Before looking for records, or the last could slip in between. */
		ended = pipeline_has_ended(p);
		if (mutex_lock_interruptible(&reader->mutex))
			return -ERESTARTSYS;
		result = copy_available(p, reader, to);
		mutex_unlock(&reader->mutex);
		records_refill(p);
		if (result)
			return result;
		if (records_available(p, reader))
			continue;
		if (ended)
			return 0;

		pipeline_fetch_written(p);
		if (nowait)
			return -EAGAIN;
		if (wait_event_interruptible(p->changed.queue,
					     records_available(p, reader) || pipeline_has_ended(p)))
			return -ERESTARTSYS;
	}
}
