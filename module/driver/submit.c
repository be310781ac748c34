// SPDX-License-Identifier: GPL-2.0
/*
 * Events from userspace, whichever call brought them.
 *
 * A written event goes into the device and raises its interrupt like any other.
 * Yet its writer must learn at once whether it was accepted. Under backpressure a
 * place in the FIFO is that promise. Under the other policies the queue decides,
 * so a writer that may be near a limit has it fetch the event before returning.
 */
#include <linux/sched/signal.h>
#include <linux/uaccess.h>
#include <linux/uio.h>

#include "common/cpus.h"
#include "pipeline.h"
#include "submit.h"

static int check_event(const struct pipeline *p, const struct halfsync_event *event)
{
	u32 mech = p->mech.ops->flags;

	if (event->flags & ~(HALFSYNC_KEYED | HALFSYNC_URGENT) || event->reserved ||
	    event->tenant >= p->config.tenants)
		return -EINVAL;
	if (event->length > p->config.max_write)
		return -EMSGSIZE;
	if ((event->flags & HALFSYNC_URGENT && !(mech & MECH_FULL)) ||
	    (event->flags & HALFSYNC_KEYED && !(mech & MECH_KEYS)))
		return -EOPNOTSUPP;
	/* The generator could fill the queue, and the top half drop an accepted event. */
	if (mech & MECH_DROPS && p->config.rate)
		return -EBUSY;
	return 0;
}

static bool policy_refuses(const struct pipeline *p)
{
	return p->config.policy == HALFSYNC_REJECT || p->config.policy == HALFSYNC_SAMPLE;
}

static bool queue_decides(const struct pipeline *p)
{
	return p->mech.ops->poll && p->config.policy != HALFSYNC_BACKPRESSURE;
}

/* What fills the FIFO may be written events that nobody has come for yet. */
static void make_way(struct pipeline_shard *shard)
{
	/* Where the queue decides, a writer is not to wait for an interrupt either. */
	if (queue_decides(shard->pipeline))
		shard->pipeline->mech.ops->poll(mech_shard_of(shard));
	else
		pipeline_hurry_shard(shard);
}

bool submit_would_wait(struct pipeline *p)
{
	struct pipeline_shard *shard = &p->shards[shard_of_event(false, 0, p->config.shards)];
	int err = sim_check_room(shard->line, 0);

	if (err == -EAGAIN) {
		make_way(shard);
		err = sim_check_room(shard->line, 0);
	}
	return err == -EAGAIN || (err == -ENOBUFS && !policy_refuses(p));
}

static struct sim_event *reserve(struct pipeline_shard *shard, u32 tenant, u32 flags)
{
	struct pipeline *p = shard->pipeline;
	struct sim_event *event;
	bool hurried = false;

	for (;;) {
		event = sim_reserve(shard->line, tenant);
		if (!IS_ERR(event) || event == ERR_PTR(-ESHUTDOWN))
			return event;
		if (event == ERR_PTR(-ENOBUFS) && policy_refuses(p)) {
			sim_count_offer(shard->line, tenant, 1);
			this_cpu_inc(shard->tally->rejected);
			return event;
		}

		if (!hurried) {
			if (flags & SUBMIT_BATCH)
				submit_ring_bells(p);
			make_way(shard);
			records_refill(p);
			hurried = true;
			continue;
		}
		if (flags & SUBMIT_NOWAIT)
			return ERR_PTR(-EAGAIN);
		if (wait_event_interruptible(shard->writers.queue,
					     sim_check_room(shard->line, tenant) != PTR_ERR(event)))
			return ERR_PTR(-ERESTARTSYS);
	}
}

/*
 * An event whose place in the order of acceptance is at most this will find the
 * queue below every limit, even if nothing leaves it meanwhile.
 */
static u64 last_sure_place(struct pipeline_shard *shard)
{
	const struct halfsync_config *config = &shard->pipeline->config;
	struct halfsync_queue_stats queue;

	/* Suspended parents take slots that this count cannot foresee. */
	if (config->children)
		return 0;
	shard->pipeline->mech.ops->read_queue(mech_shard_of(shard), &queue);
	return queue.admitted - queue.queued + queue.rejected +
	       min(config->high_watermark, config->depth / config->tenants);
}

static int post(struct pipeline_shard *shard, struct sim_event *event, u32 flags)
{
	const struct pipeline *p = shard->pipeline;
	u64 sure = queue_decides(p) ? last_sure_place(shard) : U64_MAX;
	int fate = 0;
	s64 place;

	event->fate = queue_decides(p) ? &fate : NULL;
	place = sim_post(event, !(flags & SUBMIT_BATCH));
	if (place < 0) {
		sim_unreserve(event);
		return place;
	}
	if (place <= sure)
		return 0;

	/*
	 * Fetches are serialised and drop what they refuse, so after a poll that empties
	 * the FIFO, or enough that each take a full budget, the fate is final.
	 */
	for (u32 polls = p->config.depth / HALFSYNC_MAX_FETCH + 2; polls; polls--) {
		if (!p->mech.ops->poll(mech_shard_of(shard)))
			break;
	}
	return fate;
}

static bool is_full(struct pipeline_shard *shard)
{
	struct halfsync_queue_stats queue;

	shard->pipeline->mech.ops->read_queue(mech_shard_of(shard), &queue);
	return queue.queued >= shard->pipeline->config.depth;
}

static int run_here(struct pipeline_shard *shard, struct sim_event *event, u32 flags)
{
	u32 tenant = event->tenant;
	int err;

	/* If it cannot pass the device, it queues there, or fails there. */
	if (sim_bypass(event))
		return post(shard, event, flags);

	err = shard->pipeline->mech.ops->submit_wait(mech_shard_of(shard), event);
	if (err) {
		sim_count_offer(shard->line, tenant, -1);
		sim_release(event);
	}
	return err;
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
	shard = &p->shards[shard_of_event(wanted->flags & HALFSYNC_KEYED, wanted->key,
					p->config.shards)];
	event = reserve(shard, wanted->tenant, flags);
	if (IS_ERR(event))
		return PTR_ERR(event);

	event->flags = wanted->flags | HALFSYNC_WRITTEN;
	event->length = wanted->length;
	event->key = wanted->key;
	event->tag = wanted->tag;
	if (!copy_payload(event, payload)) {
		sim_unreserve(event);
		return -EFAULT;
	}

	if (p->config.policy == HALFSYNC_CALLER_RUNS && !(flags & SUBMIT_NOWAIT) && is_full(shard))
		return run_here(shard, event, flags);
	return post(shard, event, flags);
}

/* Raises one interrupt on each line for the events of a batch. */
void submit_ring_bells(struct pipeline *p)
{
	for_each_line(line, &p->sim)
		sim_ring(line);
}

/* Lets a long batch be preempted, and interrupted once it has something to show. */
int submit_breathe(void)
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
			err = submit_breathe();
	}
	return err;
}
