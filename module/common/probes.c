// SPDX-License-Identifier: GPL-2.0
/* The kernel does not export its scheduler's tracepoints, but lets a module look them up. */
#include <linux/sched.h>
#include <linux/tracepoint.h>

#include "probes.h"

struct search {
	const char *name;
	struct tracepoint *found;
};

static void compare_name(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!search->found && !strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
	cond_resched();
}

static struct tracepoint *find_tracepoint(const char *name)
{
	struct search search = { name };

	for_each_kernel_tracepoint(compare_name, &search);
	return search.found;
}

int probes_attach(const struct probe *probes, u32 count, void *data)
{
	for (u32 i = 0; i < count; i++) {
		int err = tracepoint_probe_register(find_tracepoint(probes[i].tracepoint),
						    probes[i].function, data);

		if (err) {
			probes_detach(probes, i, data);
			return err;
		}
	}
	return 0;
}

/* A probe may still be running afterwards, until tracepoint_synchronize_unregister(). */
void probes_detach(const struct probe *probes, u32 count, void *data)
{
	while (count--)
		tracepoint_probe_unregister(find_tracepoint(probes[count].tracepoint),
					    probes[count].function, data);
}
