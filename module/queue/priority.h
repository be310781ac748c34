/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HSQ_PRIORITY_H
#define HSQ_PRIORITY_H

#include "shard.h"

void hsq_set_priority(struct task_struct *task, enum halfsync_sched sched, u32 priority);
void hsq_set_demoted(struct hsq_worker *worker, bool demoted);
void hsq_demote_work(struct kthread_work *work);

#endif /* HSQ_PRIORITY_H */
