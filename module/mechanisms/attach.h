/* SPDX-License-Identifier: GPL-2.0 */
/* Attaching a mechanism to a device, and what the driver then asks of it. */
#ifndef HALFSYNC_ATTACH_H
#define HALFSYNC_ATTACH_H

#include "mechanism.h"

struct resolver;

const struct mech_ops *mech_ops_of(enum halfsync_mechanism mechanism);
void mech_resolve(struct resolver *r);
u64 mech_plan(struct mech *mech);
int mech_start(struct mech *mech);
int mech_flush(struct mech *mech);
void mech_cancel(struct mech *mech);
void mech_stop(struct mech *mech);
int mech_check_event(const struct mech *mech, u32 flags);
void mech_fetch_written(struct mech_shard *shard, bool fifo_full);
void mech_add_stats(struct mech_shard *shard, struct halfsync_stats *stats);

#endif /* HALFSYNC_ATTACH_H */
