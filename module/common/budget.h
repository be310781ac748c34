/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HALFSYNC_BUDGET_H
#define HALFSYNC_BUDGET_H

#include <linux/atomic.h>

enum budget {
	BUDGET_BYTES,
	BUDGET_THREADS,
};

/* A pipeline has this many threads per CPU of its own, so others cannot keep it out. */
#define BUDGET_OWN_THREADS	2

/* What the queues may still grow by. That too leaves the creation of pipelines alone. */
extern atomic_t budget_spare_workers;

void budget_init(void);
u64 budget_limit(enum budget budget);
bool budget_take(enum budget budget, u64 amount);
void budget_return(enum budget budget, u64 amount);

#endif /* HALFSYNC_BUDGET_H */
