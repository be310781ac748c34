// SPDX-License-Identifier: GPL-2.0
/* What the whole module may use: a quarter of RAM, and threads by the number of CPUs. */
#include <linux/atomic.h>
#include <linux/cpumask.h>
#include <linux/mm.h>

#include "budget.h"

static atomic64_t taken[2];
atomic_t budget_spare_workers;

void budget_init(void)
{
	atomic_set(&budget_spare_workers, budget_limit(BUDGET_THREADS));
}

u64 budget_limit(enum budget budget)
{
	if (budget == BUDGET_BYTES)
		return totalram_pages() / 4 * PAGE_SIZE;
	return 512 * num_present_cpus();
}

bool budget_take(enum budget budget, u64 amount)
{
	s64 old = atomic64_read(&taken[budget]);

	do {
		if (old + amount > budget_limit(budget))
			return false;
	} while (!atomic64_try_cmpxchg(&taken[budget], &old, old + amount));
	return true;
}

void budget_return(enum budget budget, u64 amount)
{
	atomic64_sub(amount, &taken[budget]);
}
