/* SPDX-License-Identifier: GPL-2.0 */
/* What the files that check a pipeline's settings, and fill in their defaults, work on. */
#ifndef HALFSYNC_RESOLVER_H
#define HALFSYNC_RESOLVER_H

#include <linux/kernel.h>
#include <uapi/halfsync.h>

#define WHY_SIZE	sizeof_field(struct halfsync_create, error)

struct resolver {
	struct halfsync_config *config;
	struct schedule *schedule;
	u32 line_cpus;		/* how many CPUs the lines take in turn */
	bool cpus_named;	/* the request chose them */
	bool spread;
	char *why;		/* empty until the first refusal */
};

/* Only the first reason is kept, so a check need not know whether an earlier one failed. */
#define config_refuse(r, ...) \
	((void)(*(r)->why || scnprintf((r)->why, WHY_SIZE, __VA_ARGS__)))

#endif /* HALFSYNC_RESOLVER_H */
