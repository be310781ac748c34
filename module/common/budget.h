/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HALFSYNC_BUDGET_H
#define HALFSYNC_BUDGET_H

#include <linux/types.h>

enum budget {
	BUDGET_BYTES,
	BUDGET_THREADS,
};

#define BUDGET_NO_THREADS "the module is at its limit of 512 threads per CPU: use fewer workers"

u64 budget_limit(enum budget budget);
bool budget_take(enum budget budget, u64 amount);
void budget_return(enum budget budget, u64 amount);

#endif /* HALFSYNC_BUDGET_H */
