/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HSQ_BLOCKING_H
#define HSQ_BLOCKING_H

#include "shard.h"

#ifdef CONFIG_PREEMPT_NOTIFIERS
void hsq_blocking_init(struct hsq_shard *shard);
/* A worker calls these two for itself. */
void hsq_notifier_start(struct hsq_worker *worker);
void hsq_notifier_stop(struct hsq_worker *worker);
#else
/* The watchdog finds a blocked worker as it finds a slow one, only later. */
static inline void hsq_blocking_init(struct hsq_shard *shard) { }
static inline void hsq_notifier_start(struct hsq_worker *worker) { }
static inline void hsq_notifier_stop(struct hsq_worker *worker) { }
static inline void preempt_notifier_inc(void) { }
static inline void preempt_notifier_dec(void) { }
#endif

#endif /* HSQ_BLOCKING_H */
