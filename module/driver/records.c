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
#include "records.h"
#include "sim/sim.h"

/* Records that one round trip of the lock copies out. */
#define PER_COPY	8

void records_init(struct records *records, bool lossless, struct waker *changed)
{
	records->changed = changed;
	records->lossless = lossless;
	records->tail = RINGS_FIRST_INDEX;
	mutex_init(&records->ring_mutex);
	raw_spin_lock_init(&records->lock);
	INIT_LIST_HEAD(&records->held);
}

static void count_reader(struct records *records, int change)
{
	lockdep_assert_held(&records->lock);
	WRITE_ONCE(records->readers, records->readers + change);
}

/* The ring exists while it has readers. Sleeps, and returns 0 or -ENOMEM. */
int records_attach(struct records *records, struct reader *reader)
{
	int err;

	mutex_init(&reader->mutex);
	mutex_lock(&records->ring_mutex);
	err = records->rings.shared ? 0 : rings_alloc(&records->rings);
	if (!err) {
		raw_spin_lock_irq(&records->lock);
		reader->next = records->tail;
		count_reader(records, 1);
		raw_spin_unlock_irq(&records->lock);
	}
	mutex_unlock(&records->ring_mutex);
	return err;
}

/* Held descriptors stay held: a lossless pipeline ends with its reader. */
void records_detach(struct records *records)
{
	mutex_lock(&records->ring_mutex);
	raw_spin_lock_irq(&records->lock);
	count_reader(records, -1);
	raw_spin_unlock_irq(&records->lock);
	if (!records->readers)
		rings_free(&records->rings);
	mutex_unlock(&records->ring_mutex);
}

/* In a lossless ring. More than it has entries means that userspace broke the head. */
static u32 count_unread(struct records *records)
{
	/* Pairs with the consumer's release: it is done with the entries before the head. */
	return (u32)records->tail - smp_load_acquire(&records->rings.shared->cq.head);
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

static void write_record(struct records *records, const struct sim_event *event)
{
	records_fill(&records->rings.cq[records->tail & (records->rings.entries - 1)], event);
	records->tail++;
	/* Pairs with the acquire of a consumer that has the ring mapped. */
	smp_store_release(&records->rings.shared->cq.tail, (u32)records->tail);
}

/* Records an event whose ending is filled in, and releases it. Any context. */
void records_put(struct records *records, struct sim_event *event)
{
	struct sim_ending *ending = &event->ending;
	unsigned long flags;
	bool fits, asked;

	raw_spin_lock_irqsave(&records->lock, flags);
	fits = !records->readers || !records->lossless ||
	       (list_empty(&records->held) && count_unread(records) < records->rings.entries);
	/* The last reader may have gone since the caller looked, and the ring with it. */
	if (fits && records->readers) {
		write_record(records, event);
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
		waker_wake(records->changed);
}

/* Moves one held record to the ring, and returns its descriptor, if that can be done. */
static struct sim_event *unhold(struct records *records)
{
	struct sim_event *event = NULL;
	struct sim_ending *ending;

	raw_spin_lock_irq(&records->lock);
	ending = list_first_entry_or_null(&records->held, struct sim_ending, held);
	if (ending && count_unread(records) < records->rings.entries) {
		list_del(&ending->held);
		event = container_of(ending, struct sim_event, ending);
		write_record(records, event);
	}
	raw_spin_unlock_irq(&records->lock);
	return event;
}

/* Uses the room that the consumer has made. Sleeps. */
void records_refill(struct records *records)
{
	struct sim_event *event;
	u32 moved = 0;

	while (moved < records->rings.entries && (event = unhold(records))) {
		sim_recycle(event);
		moved++;
		cond_resched();
	}
	if (moved)
		waker_wake(records->changed);
}

/* Also asks for @changed to be woken at the next record. */
bool records_available(struct records *records, struct reader *reader)
{
	bool available;

	raw_spin_lock_irq(&records->lock);
	records->asked = true;
	available = records->lossless ? count_unread(records) || !list_empty(&records->held) :
					READ_ONCE(reader->next) != records->tail;
	raw_spin_unlock_irq(&records->lock);
	return available;
}

/* Userspace gets back whatever it may have scribbled there. */
static __no_kcsan void read_record(struct records *records, u64 index, struct halfsync_record *out)
{
	*out = records->rings.cq[index & (records->rings.entries - 1)];
}

/* Copies out at most @most records without consuming them. */
static noinline_for_stack int peek(struct records *records, struct reader *reader,
				   struct halfsync_record *out, u32 most)
{
	u32 entries = records->rings.entries;
	u64 unread, next;
	int count;

	raw_spin_lock_irq(&records->lock);
	unread = records->lossless ? count_unread(records) : records->tail - reader->next;
	if (unread > entries && records->lossless) {
		count = -EINVAL;
	} else {
		reader->missed += unread - min_t(u64, unread, entries);
		unread = min_t(u64, unread, entries);
		next = records->tail - unread;
		WRITE_ONCE(reader->next, next);
		for (count = 0; count < min_t(u64, unread, most); count++)
			read_record(records, next + count, &out[count]);
	}
	raw_spin_unlock_irq(&records->lock);
	return count;
}

static void consume(struct records *records, struct reader *reader, u32 count)
{
	reader->missed = 0;
	WRITE_ONCE(reader->next, reader->next + count);
	/* Pairs with count_unread(). */
	smp_store_release(&records->rings.shared->cq.head, (u32)reader->next);
}

/* Returns the bytes copied, which may be none. A record that faults stays unread. */
ssize_t records_copy(struct records *records, struct reader *reader, struct iov_iter *to)
{
	struct halfsync_record some[PER_COPY] __uninitialized;
	size_t copied, total = 0;
	int count;

	for (;;) {
		count = peek(records, reader, some,
			     min_t(size_t, iov_iter_count(to) / sizeof(*some), PER_COPY));
		if (count <= 0)
			return total ?: count;

		some[0].missed = reader->missed;
		copied = copy_to_iter(some, count * sizeof(*some), to);
		iov_iter_revert(to, copied % sizeof(*some));
		if (copied >= sizeof(*some))
			consume(records, reader, copied / sizeof(*some));
		total += copied - copied % sizeof(*some);
		if (copied < count * sizeof(*some))
			return total ?: -EFAULT;
		if (count < PER_COPY)
			return total;
		cond_resched();
	}
}
