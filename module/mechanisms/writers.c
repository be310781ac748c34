// SPDX-License-Identifier: GPL-2.0
/*
 * Written events under the halfsync mechanism.
 *
 * A written event goes into the device and raises its interrupt like any other. Yet its
 * writer must learn at once whether it was accepted. Under backpressure a place in the
 * FIFO is that promise. Under the other policies the queue decides, so a writer that may
 * be near a limit has it fetch the event before returning.
 */
#include "chain.h"

/* A writer that is listening for its event's rejection. On its stack, like a wait entry. */
struct listener {
	struct list_head link;
	const struct sim_event *event;
	bool rejected;
};

static struct halfsync_queue *first_queue(const struct mech_shard *shard)
{
	return ((struct chain *)shard->mech->shared)->stages[0].queue;
}

static bool queue_decides(const struct mech_shard *shard)
{
	return shard->mech->config->policy != HALFSYNC_BACKPRESSURE;
}

/* Called from the queue's fetch, before the event ends. */
void chain_tell_writer(struct mech_shard *shard, const struct sim_event *event)
{
	struct chain_shard *cs = chain_shard_of(shard);
	struct listener *listener;
	unsigned long flags;

	raw_spin_lock_irqsave(&cs->listeners_lock, flags);
	/* Newest first: a slow writer may still be listed for the descriptor's last use. */
	list_for_each_entry(listener, &cs->listeners, link) {
		if (listener->event == event) {
			listener->rejected = true;
			break;
		}
	}
	raw_spin_unlock_irqrestore(&cs->listeners_lock, flags);
}

/*
 * The line numbers the events that it accepts. One whose number is at most this will find
 * the queue below every limit, even if nothing leaves the queue meanwhile.
 */
static u64 last_sure_place(const struct mech_shard *shard, const struct halfsync_queue_stats *queue)
{
	const struct halfsync_config *config = shard->mech->config;

	/* Suspended parents take slots that this count cannot foresee. */
	if (config->children)
		return 0;
	return queue->admitted - queue->queued + queue->rejected +
	       min_t(u64, config->high_watermark,
		     halfsync_tenant_share(config->depth, config->tenants));
}

/*
 * Fetches are serialised and drop what they refuse. So after a poll that empties the FIFO,
 * or enough that each take a full budget, the queue has decided on all that was in it.
 */
static void fetch_all(struct mech_shard *shard)
{
	for (u32 polls = shard->mech->config->depth / HALFSYNC_MAX_FETCH + 2; polls; polls--) {
		if (!halfsync_poll(first_queue(shard), shard->line->index))
			break;
		cond_resched();
	}
}

static int post_and_listen(struct mech_shard *shard, struct sim_event *event, bool ring, u64 sure)
{
	struct chain_shard *cs = chain_shard_of(shard);
	struct listener listener = { .event = event };
	s64 place;

	raw_spin_lock_irq(&cs->listeners_lock);
	list_add(&listener.link, &cs->listeners);
	raw_spin_unlock_irq(&cs->listeners_lock);

	place = sim_post(event, ring);
	if (place > 0 && place > sure)
		fetch_all(shard);

	raw_spin_lock_irq(&cs->listeners_lock);
	list_del(&listener.link);
	raw_spin_unlock_irq(&cs->listeners_lock);

	if (place < 0) {
		sim_unreserve(event);
		return place;
	}
	return listener.rejected ? -ENOBUFS : 0;
}

/* The event has bypassed the device. */
static int run_in_writer(struct mech_shard *shard, struct sim_event *event)
{
	u32 tenant = event->tenant;
	int err;

	err = halfsync_submit_wait(first_queue(shard), chain_fill_item(shard->mech, event));
	if (err) {
		sim_count_offer(shard->line, tenant, -1);
		sim_release(event);
	}
	return err;
}

int chain_submit(struct mech_shard *shard, struct sim_event *event, u32 flags)
{
	const struct halfsync_config *config = shard->mech->config;
	struct halfsync_queue_stats queue;

	if (!queue_decides(shard))
		return mech_post(shard, event, flags);

	halfsync_read_stats(first_queue(shard), shard->line->index, &queue);
	/* If it cannot bypass the device, it queues there, or fails there. */
	if (config->policy == HALFSYNC_CALLER_RUNS && !(flags & SUBMIT_NOWAIT) &&
	    queue.queued >= config->depth && !sim_bypass(event))
		return run_in_writer(shard, event);
	return post_and_listen(shard, event, !(flags & SUBMIT_BATCH),
			       last_sure_place(shard, &queue));
}

void chain_fetch_written(struct mech_shard *shard, bool fifo_full)
{
	/* Where the queue decides, a writer is not to wait for an interrupt either. */
	if (sim_withholds_written(shard->line) || (fifo_full && queue_decides(shard)))
		halfsync_poll(first_queue(shard), shard->line->index);
}
