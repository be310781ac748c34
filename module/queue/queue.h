/* SPDX-License-Identifier: GPL-2.0 */
/* What the rest of the module needs of the queue, beyond the exported API. */
#ifndef HALFSYNC_QUEUE_H
#define HALFSYNC_QUEUE_H

#include <halfsync.h>

int queue_module_init(void);
void queue_module_exit(void);
u64 queue_shard_bytes(u32 depth, u32 max_workers);

/* Does a full shard mask its source, rather than drop? */
static inline bool queue_pushes_back(enum halfsync_policy policy)
{
	return policy == HALFSYNC_BACKPRESSURE || policy == HALFSYNC_CALLER_RUNS;
}

#endif /* HALFSYNC_QUEUE_H */
