// SPDX-License-Identifier: GPL-2.0
/* The settings that describe the load: when events arrive, and what each one takes. */
#include <linux/log2.h>

#include "common/abi_tables.h"
#include "config.h"
#include "mechanisms/mechanism.h"

#define MAX_ATOMIC_WORK_NS	(100 * NSEC_PER_USEC)
/* Above twice this many events a second, a shard times about this many. */
#define TIMED_PER_SECOND	10000

static void resolve_source(struct resolver *r)
{
	struct halfsync_config *c = r->config;
	u64 per_shard, events;

	set_default(&c->rate, 0);
	abi_default_arrivals(c);
	set_default(&c->count, 0);
	set_default(&c->duration_ns, 0);
	set_default(&c->payload, 0);
	set_default(&c->keys, 0);
	set_default(&c->first_seq, 0);
	set_default(&c->max_write, HALFSYNC_MAX_PAYLOAD);
	set_default(&c->warmup_ns, 0);
	set_default(&c->ring_entries, 1024);
	QUEUE_DEFAULT(r, tenants, 1);
	QUEUE_DEFAULT(r, hog, 1);
	QUEUE_DEFAULT(r, urgent_every, 0);

	/* A short run still gets a thousand samples. */
	per_shard = c->rate / c->shards;
	events = min_not_zero(c->count, mul_u64_u64_div_u64(c->duration_ns, c->rate, NSEC_PER_SEC));
	set_default(&c->time_every, per_shard <= 2 * TIMED_PER_SECOND ? 1 :
		    clamp_val(min(per_shard / TIMED_PER_SECOND, (events ?: U64_MAX) / 1000), 1, 1000));

	if (c->burst > 1 && c->arrival != HALFSYNC_BURST)
		config_refuse(r, "burst needs arrival burst, not %s", arrival_names[c->arrival]);
	if (c->hog > 1 && c->tenants == 1)
		config_refuse(r, "hog needs at least 2 tenants");
	if (c->keys && !(r->ops->flags & MECH_KEYS))
		config_refuse(r, "mechanism %s cannot keep keys in order", mechanism_names[c->mechanism]);
	if (!is_power_of_2(c->ring_entries))
		config_refuse(r, "ring_entries must be a power of two, 1 to %u", HALFSYNC_MAX_DEPTH);
}

static void resolve_service(struct resolver *r)
{
	struct halfsync_config *c = r->config;
	const char *name = mechanism_names[c->mechanism];

	set_default(&c->work_ns, 0);
	set_default(&c->sleep_ns, 0);
	set_default(&c->sleep_every, 1);
	if (!(r->ops->flags & MECH_ATOMIC))
		return;

	if (c->sleep_ns)
		config_refuse(r, "mechanism %s cannot sleep: its handler runs in interrupt context", name);
	if (c->work_ns > MAX_ATOMIC_WORK_NS)
		config_refuse(r, "work_ns must be 0 to %lu with mechanism %s", MAX_ATOMIC_WORK_NS, name);
	if (c->work_ns * c->rate / min_not_zero(c->keys, c->shards) > NSEC_PER_SEC / 2)
		config_refuse(r, "mechanism %s may take half a CPU at most: lower rate or work_ns", name);
}

/* The mechanism and the number of shards are known by now. */
void config_resolve_load(struct resolver *r)
{
	resolve_source(r);
	resolve_service(r);
}
