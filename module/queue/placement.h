/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HSQ_PLACEMENT_H
#define HSQ_PLACEMENT_H

#include "shard.h"

int hsq_placement_init(struct halfsync_queue *queue);
void hsq_placement_exit(struct halfsync_queue *queue);
void hsq_place_new_thread(struct hsq_shard *shard, struct task_struct *task);
void hsq_unpin_thread(struct task_struct *task);
void hsq_follow_interrupt(struct hsq_shard *shard);

#endif /* HSQ_PLACEMENT_H */
