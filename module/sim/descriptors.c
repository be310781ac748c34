// SPDX-License-Identifier: GPL-2.0
/*
 * The descriptors that events live in, all allocated with the device.
 *
 * An accepted event is in flight until it is retired, and its descriptor is out
 * until it is recycled. Usually sim_release() does both. Keeping a retired
 * descriptor is how a slow reader of records pushes back.
 */
#include <linux/percpu.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "common/cpus.h"
#include "sim.h"

/*
 * Descriptors come in chunks of this size. Mapping one large area, or freeing many single
 * pages, keeps other tasks off the CPU for hundreds of microseconds.
 */
#define CHUNK_BYTES	SZ_64K

static size_t event_size(const struct sim_device *device)
{
	return sizeof(struct sim_event) + ALIGN(device->priv_size, __alignof__(struct sim_event));
}

static struct sim_pool *pool_of(const struct sim_event *event)
{
	return &event->line->pools[!!(event->flags & HALFSYNC_WRITTEN)];
}

/* A number below twice the device's @descriptors that no other descriptor of the line has. */
u32 sim_index_of(const struct sim_event *event)
{
	return 2 * event->index + !!(event->flags & HALFSYNC_WRITTEN);
}

static u32 events_per_chunk(const struct sim_device *device)
{
	return CHUNK_BYTES / event_size(device);
}

static u32 count_chunks(const struct sim_device *device)
{
	return DIV_ROUND_UP(device->descriptors, events_per_chunk(device));
}

struct sim_event *sim_descriptor(struct sim_line *line, bool written, u32 index)
{
	u32 per_chunk = events_per_chunk(line->device);
	void *chunk = line->pools[written].chunks[index / per_chunk];

	return chunk + index % per_chunk * event_size(line->device);
}

static void free_pool(const struct sim_device *device, struct sim_pool *pool)
{
	for (u32 i = 0; pool->chunks && i < count_chunks(device); i++) {
		kvfree(pool->chunks[i]);
		cond_resched();
	}
	kfree(pool->chunks);
	pool->chunks = NULL;
}

static int fill_pool(struct sim_line *line, bool written)
{
	const struct sim_device *device = line->device;
	struct sim_pool *pool = &line->pools[written];
	u32 per_chunk = events_per_chunk(device);

	pool->chunks = kcalloc(count_chunks(device), sizeof(*pool->chunks), GFP_KERNEL);
	if (!pool->chunks)
		return -ENOMEM;
	for (u32 i = 0; i < count_chunks(device); i++) {
		pool->chunks[i] = kvcalloc(min(per_chunk, device->descriptors - i * per_chunk),
					   event_size(device), GFP_KERNEL);
		if (!pool->chunks[i]) {
			free_pool(device, pool);
			return -ENOMEM;
		}
		cond_resched();
	}

	for (u32 i = device->descriptors; i--;) {
		struct sim_event *event = sim_descriptor(line, written, i);

		event->line = line;
		event->index = i;
		event->length = device->config->payload;
		event->flags = written ? HALFSYNC_WRITTEN : 0;
		event->link.next = pool->free;
		pool->free = &event->link;
		cond_resched();
	}
	if (written)
		sim_init_payloads(line);
	return 0;
}

u64 sim_line_bytes(const struct sim_device *device)
{
	u64 descriptors = device->descriptors;

	return sizeof(struct sim_line) + device->prepaid * descriptors * device->config->max_write +
	       (device->config->rate ? 2 : 1) * descriptors * event_size(device);
}

/* sim_free_descriptors() undoes this, even if it fails. */
int sim_alloc_descriptors(struct sim_line *line)
{
	const struct sim_device *device = line->device;

	line->retired = __alloc_percpu(2 * sizeof(u64), __alignof__(u64));
	line->arrivals.reply_ns = kvcalloc(line->arrivals.window, sizeof(u64), GFP_KERNEL);
	if (!line->retired || !line->arrivals.reply_ns)
		return -ENOMEM;
	return fill_pool(line, true) ?: device->config->rate ? fill_pool(line, false) : 0;
}

void sim_free_descriptors(struct sim_line *line)
{
	if (line->pools[1].chunks)
		sim_free_payloads(line);
	free_pool(line->device, &line->pools[0]);
	free_pool(line->device, &line->pools[1]);
	kvfree(line->arrivals.reply_ns);
	free_percpu(line->retired);
}

/*
 * Asks for one notification. The caller tests its condition afterwards, and this
 * barrier pairs with the one that comes before each sim_notify_if_asked().
 */
void sim_ask_notify(struct sim_line *line, int what)
{
	atomic_or(what, &line->asked);
	smp_mb__after_atomic();		/* see above */
}

void sim_notify_if_asked(struct sim_line *line, int what)
{
	if (unlikely(atomic_read(&line->asked) & what)) {
		atomic_andnot(what, &line->asked);
		line->device->notify(line);
	}
}

static __always_inline void retire(struct sim_event *event, struct sim_line *line)
{
	if (unlikely(line->device->config->arrival == HALFSYNC_CLOSED) &&
	    !(event->flags & HALFSYNC_WRITTEN))
		sim_reply(line);
	/* Pairs with smp_rmb() in sim_in_flight(): its outcome is counted by now. */
	smp_wmb();
	this_cpu_inc(line->retired[event->epoch]);
}

static __always_inline void recycle(struct sim_event *event, struct sim_line *line)
{
	if (unlikely(line->device->quota))
		atomic_dec(&line->held_by[event->tenant]);
	/* A full barrier, which pairs with sim_ask_notify(). */
	llist_add(&event->link, &pool_of(event)->returned);
	sim_notify_if_asked(line, SIM_NOTIFY_RETURN);
}

/* Follows a full barrier, so that of two CPUs that retire the last events, one sees both. */
static __always_inline void notify_if_last(struct sim_line *line, u32 epoch)
{
	if (unlikely(atomic_read(&line->asked) & SIM_NOTIFY_LAST) && !sim_in_flight(line, epoch))
		sim_notify_if_asked(line, SIM_NOTIFY_LAST);
}

void sim_retire(struct sim_event *event)
{
	retire(event, event->line);
	smp_mb();	/* pairs with sim_ask_notify() */
	notify_if_last(event->line, event->epoch);
}

void sim_recycle(struct sim_event *event)
{
	recycle(event, event->line);
}

void sim_release(struct sim_event *event)
{
	struct sim_line *line = event->line;
	u32 epoch = event->epoch;

	retire(event, line);
	recycle(event, line);
	notify_if_last(line, epoch);
}

/*
 * Events are accepted in one of two epochs. To wait for those accepted so far,
 * while more keep coming, switch epochs and wait for the old one to die out.
 */
void sim_set_epoch(struct sim_line *line, u32 epoch)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&line->lock, flags);
	line->epoch = epoch;
	raw_spin_unlock_irqrestore(&line->lock, flags);
}

/* Never too low: the retirements are read before the acceptances. */
u64 sim_in_flight(struct sim_line *line, u32 epoch)
{
	u64 retired = 0, accepted;
	unsigned long flags;
	int cpu;

	for_each_possible_cpu(cpu)
		retired += READ_PER_CPU(per_cpu_ptr(line->retired, cpu)[epoch]);
	smp_rmb();	/* pairs with retire() */
	raw_spin_lock_irqsave(&line->lock, flags);
	accepted = line->accepted[epoch];
	raw_spin_unlock_irqrestore(&line->lock, flags);
	return accepted - retired;
}
