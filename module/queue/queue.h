/* SPDX-License-Identifier: GPL-2.0 */
/* What the module's entry point needs of the queue, beyond the exported API. */
#ifndef HALFSYNC_QUEUE_H
#define HALFSYNC_QUEUE_H

#include <linux/types.h>

int queue_module_init(void);
void queue_module_exit(void);
u64 queue_shard_bytes(u32 depth, u32 max_workers);

#endif /* HALFSYNC_QUEUE_H */
