/* SPDX-License-Identifier: GPL-2.0 */
/* Starting and stopping workers. */
#ifndef HSQ_POOL_H
#define HSQ_POOL_H

#include "shard.h"

void hsq_pool_init(struct hsq_shard *shard);
int hsq_pool_start(struct hsq_shard *shard);
void hsq_pool_stop(struct hsq_shard *shard);
void hsq_pool_unpin(struct hsq_shard *shard);
bool hsq_pool_is_low(const struct hsq_shard *shard);
bool hsq_pool_can_grow(const struct hsq_shard *shard);
void hsq_pool_grow(struct hsq_shard *shard);

#endif /* HSQ_POOL_H */
