// SPDX-License-Identifier: GPL-2.0
/* Copies a struct halfsync_load and its replay from userspace. config_load.c checks them. */
#include <linux/sizes.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "common/budget.h"
#include "config.h"
#include "load.h"

static size_t replay_bytes(const struct schedule *schedule)
{
	return schedule->load.replay_count * sizeof(*schedule->replay);
}

static int import_replay(struct schedule *schedule, char *why)
{
	const void __user *from = u64_to_user_ptr(schedule->load.replay);
	size_t bytes = replay_bytes(schedule);
	void *to;

	if (!budget_take(BUDGET_BYTES, bytes)) {
		scnprintf(why, WHY_SIZE,
			  "the replay needs %zu MiB of memory, and the module may use a quarter of RAM (%llu MiB) in all",
			  DIV_ROUND_UP(bytes, SZ_1M), budget_limit(BUDGET_BYTES) / SZ_1M);
		return -ENOSPC;
	}
	to = vmalloc(bytes);
	if (!to) {
		budget_return(BUDGET_BYTES, bytes);
		strscpy(why, "out of memory", WHY_SIZE);
		return -ENOMEM;
	}
	schedule->replay = to;
	for (size_t done = 0; done < bytes; done += PAGE_SIZE) {
		if (copy_from_user(to + done, from + done, min(bytes - done, PAGE_SIZE))) {
			strscpy(why, "cannot read the replay", WHY_SIZE);
			return -EFAULT;
		}
		cond_resched();
	}
	return 0;
}

/*
 * Fills in the load and the replay of a zeroed @schedule, or says in @request why
 * it cannot. load_release() undoes this, even if it fails.
 */
int load_import(struct schedule *schedule, struct halfsync_create *request)
{
	struct halfsync_load *load = &schedule->load;

	memset(request->error, 0, WHY_SIZE);
	if (request->load && copy_from_user(load, u64_to_user_ptr(request->load), sizeof(*load))) {
		strscpy(request->error, "cannot read the load", WHY_SIZE);
		return -EFAULT;
	}
	if (load->replay_count > HALFSYNC_MAX_REPLAY) {
		scnprintf(request->error, WHY_SIZE, "replay_count must be 0 to %u",
			  HALFSYNC_MAX_REPLAY);
		return -EINVAL;
	}
	return load->replay_count ? import_replay(schedule, request->error) : 0;
}

void load_release(struct schedule *schedule)
{
	if (!schedule->replay)
		return;
	vfree(schedule->replay);
	budget_return(BUDGET_BYTES, replay_bytes(schedule));
}
