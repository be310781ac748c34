// SPDX-License-Identifier: GPL-2.0
/* Events from userspace, whichever call brought them. */
#include <linux/sched/signal.h>
#include <linux/uaccess.h>
#include <linux/uio.h>

#include "mechanisms/attach.h"
#include "pipeline.h"
#include "submit.h"

static int check_event(const struct pipeline *p, const struct halfsync_event *event)
{
	if (event->flags & ~(HALFSYNC_KEYED | HALFSYNC_URGENT) || event->reserved ||
	    event->tenant >= p->config.tenants)
		return -EINVAL;
	if (event->length > p->config.max_write)
		return -EMSGSIZE;
	return mech_check_event(&p->mech, event->flags);
}

static bool policy_refuses(const struct pipeline *p)
{
	return p->config.policy == HALFSYNC_REJECT || p->config.policy == HALFSYNC_SAMPLE;
}

/* The shard whose line interrupts the caller's CPU, if there is one. */
static struct pipeline_shard *local_shard(const struct pipeline *p)
{
	return &p->shards[READ_ONCE(p->sim.local_line[raw_smp_processor_id()])];
}

bool submit_would_wait(struct pipeline *p)
{
	struct pipeline_shard *shard = local_shard(p);
	int err = sim_check_room(shard->line, 0);

	if (err == -EAGAIN) {
		mech_fetch_written(mech_shard_of(shard), true);
		err = sim_check_room(shard->line, 0);
	}
	return err == -EAGAIN || (err == -ENOBUFS && !policy_refuses(p));
}

static struct sim_event *reserve(struct pipeline_shard *shard, u32 tenant, u32 flags)
{
	struct pipeline *p = shard->pipeline;
	struct sim_event *event;
	bool made_room = false;

	for (;;) {
		event = sim_reserve(shard->line, tenant);
		if (!IS_ERR(event) || event == ERR_PTR(-ESHUTDOWN))
			return event;
		if (event == ERR_PTR(-ENOBUFS) && policy_refuses(p)) {
			sim_count_offer(shard->line, tenant, 1);
			this_cpu_inc(shard->tally->rejected);
			return event;
		}

		if (!made_room) {
			if (flags & SUBMIT_BATCH)
				submit_raise_interrupts(p);
			mech_fetch_written(mech_shard_of(shard), true);
			records_refill(&p->records);
			made_room = true;
			continue;
		}
		if (flags & SUBMIT_NOWAIT)
			return ERR_PTR(-EAGAIN);
		if (wait_event_interruptible(shard->writers.queue,
					     sim_check_room(shard->line, tenant) != PTR_ERR(event)))
			return ERR_PTR(-ERESTARTSYS);
	}
}

/* Copies the next @bytes of what the writer gave. */
static __always_inline bool copy_next(void *to, size_t bytes, struct payload *payload)
{
	if (payload->user)
		return copy_from_iter_full(to, bytes, payload->user);
	/* If userspace changes the bytes meanwhile, it gets the CRC of the mixture. */
	data_race(memcpy(to, payload->mapped, bytes));
	payload->mapped += bytes;
	return true;
}

static bool copy_payload(struct sim_event *event, struct payload payload)
{
	struct halfsync_stamp stamp;

	if (schedule_stamp_bytes(event->line->device->schedule)) {
		if (!copy_next(&stamp, sizeof(stamp), &payload))
			return false;
		event->due_ns = stamp.due_ns;
		event->id = stamp.id;
	}
	return !event->length || copy_next(event->buffer, event->length, &payload);
}

/* Returns 0 if the event is accepted. */
int submit_event(struct pipeline *p, const struct halfsync_event *wanted, struct payload payload,
		 u32 flags)
{
	struct sim_event *event;
	struct pipeline_shard *shard;
	int err;

	err = check_event(p, wanted);
	if (err)
		return err;
	if (wanted->flags & HALFSYNC_KEYED)
		shard = &p->shards[halfsync_shard_of_key(wanted->key, p->config.shards)];
	else
		shard = local_shard(p);
	event = reserve(shard, wanted->tenant, flags);
	if (IS_ERR(event))
		return PTR_ERR(event);

	event->flags = wanted->flags | HALFSYNC_WRITTEN;
	event->length = wanted->length;
	event->key = wanted->key;
	event->tag = wanted->tag;
	err = event->length > event->buffer_size ? sim_grow_buffer(event) : 0;
	if (err || !copy_payload(event, payload)) {
		sim_unreserve(event);
		return err ?: -EFAULT;
	}
	return p->mech.ops->submit(mech_shard_of(shard), event, flags);
}

/* Raises one interrupt on each line for the events of a batch. */
void submit_raise_interrupts(struct pipeline *p)
{
	for_each_line(line, &p->sim)
		sim_ring(line);
}

/* Lets a long batch be preempted, and interrupted once it has something to show. */
static int submit_yield(void)
{
	cond_resched();
	return signal_pending(current) ? -ERESTARTSYS : 0;
}

/* Returns the error that stopped it, if any. */
int submit_array(struct pipeline *p, struct halfsync_submit *batch, u32 flags, u32 *accepted)
{
	struct halfsync_event __user *events = u64_to_user_ptr(batch->events);
	struct halfsync_event event;
	struct iov_iter payload;
	size_t bytes;
	int err = 0;

	while (!err && *accepted < batch->count) {
		if (copy_from_user(&event, &events[*accepted], sizeof(event)))
			return -EFAULT;
		bytes = schedule_stamp_bytes(&p->schedule) + event.length;
		if (!access_ok(u64_to_user_ptr(event.payload), bytes))
			return -EFAULT;
		iov_iter_ubuf(&payload, ITER_SOURCE, u64_to_user_ptr(event.payload), bytes);
		err = submit_event(p, &event, (struct payload) { .user = &payload }, flags);
		if (!err && ++*accepted < batch->count)
			err = submit_yield();
	}
	return err;
}

static int submit_entry(struct pipeline *p, u32 index, u32 flags)
{
	const struct rings *rings = &p->records.rings;
	struct halfsync_event *entry, event;

	entry = rings->sq + (size_t)(index & (rings->entries - 1)) * rings->sq_entry_size;
	/* Userspace may change the entry under us, so only the copy is checked and used. */
	event = data_race(*entry);
	/* From here on, the compiler may not read the entry in place of the copy. */
	barrier();
	if (event.payload)
		return -EINVAL;

	/* submit_event() checks the length before it copies. */
	return submit_event(p, &event, (struct payload) { .mapped = entry + 1 }, flags);
}

/* Submits the entries that are in the ring now. Returns the error that stopped it, if any. */
int submit_ring(struct pipeline *p, u32 flags, u32 *accepted)
{
	struct rings *rings = &p->records.rings;
	int err = 0;
	u32 tail;

	if (!rings->sq)
		return -EINVAL;
	/* Its holder may be waiting for room. */
	if (flags & SUBMIT_NOWAIT && !mutex_trylock(&rings->sq_mutex))
		return -EAGAIN;
	if (!(flags & SUBMIT_NOWAIT) && mutex_lock_interruptible(&rings->sq_mutex))
		return -ERESTARTSYS;

	/* Pairs with the producer's release: the entries before the tail are filled. */
	tail = smp_load_acquire(&rings->shared->sq.tail);
	if (tail - rings->sq_head > rings->entries)
		err = -EINVAL;
	while (!err && rings->sq_head != tail) {
		err = submit_entry(p, rings->sq_head, flags);
		if (err == -EAGAIN || err == -ERESTARTSYS || err == -ESHUTDOWN)
			break;
		*accepted += !err;
		/* Pairs with the producer's acquire: we are done with the entry. */
		smp_store_release(&rings->shared->sq.head, ++rings->sq_head);
		if (!err && rings->sq_head != tail)
			err = submit_yield();
	}
	mutex_unlock(&rings->sq_mutex);
	return err;
}
