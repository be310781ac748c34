// SPDX-License-Identifier: GPL-2.0
/*
 * The network stack's NAPI. The top half masks the line, and a softirq polls the device
 * until it is empty, so the handler may not sleep. With moderation the line then stays
 * masked, and NAPI's timer polls once more.
 */
#include "common/compat_net.h"
#include "mechanism.h"

struct napi_shard {
	struct mech_shard shard;
	struct napi_struct napi;
};

static struct napi_struct *napi_of(struct mech_shard *shard)
{
	return &container_of(shard, struct napi_shard, shard)->napi;
}

static irqreturn_t napi_top_half(int irq, void *data)
{
	struct mech_shard *shard = data;

	sim_ack(shard->line);
	sim_mask(shard->line, true);
	mech_note_wakeup(shard);
	napi_schedule_irqoff(napi_of(shard));
	return IRQ_HANDLED;
}

/* Returning the whole budget asks NAPI for another call. */
static int poll_device(struct napi_struct *napi, int budget)
{
	struct mech_shard *shard = &container_of(napi, struct napi_shard, napi)->shard;
	int done = 0;
	u32 ran;

	do {
		if (done == budget || mech_softirq_must_yield())
			return budget;
		ran = mech_read_and_run(shard, min_t(u32, budget - done,
						     mech_atomic_budget(shard)));
		mech_softirq_ran();
		done += ran;
	} while (ran);

	if (napi_complete_done(napi, done))
		sim_mask(shard->line, false);
	return done;
}

/* NAPI needs a network device to keep its settings in, but nobody else sees this one. */
static int napi_setup(struct mech *mech)
{
	struct net_device *netdev = alloc_netdev_dummy(0);

	if (!netdev)
		return -ENOMEM;
	netdev->gro_flush_timeout = mech->config->moderation_ns;
	netdev->napi_defer_hard_irqs = !!mech->config->moderation_ns;
	mech->shared = netdev;
	return 0;
}

static int napi_setup_shard(struct mech_shard *shard)
{
	netif_napi_add(shard->mech->shared, napi_of(shard), poll_device);
	napi_enable(napi_of(shard));
	return 0;
}

static void napi_quiesce(struct mech *mech)
{
	for_each_line(line, mech->sim) {
		struct mech_shard *shard = mech->shards[line->index];

		if (shard && shard->ready) {
			napi_disable(napi_of(shard));
			__netif_napi_del(napi_of(shard));
		}
	}
}

static void napi_teardown(struct mech *mech)
{
	/* For __netif_napi_del(), and for a poll that has completed but has yet to return. */
	synchronize_net();
	if (mech->shared)
		free_netdev_dummy(mech->shared);
}

const struct mech_ops mech_napi = {
	.shard_size = sizeof(struct napi_shard),
	.top_half = napi_top_half,
	.submit = mech_post,
	.setup = napi_setup,
	.setup_shard = napi_setup_shard,
	.quiesce = napi_quiesce,
	.teardown = napi_teardown,
};
