/* SPDX-License-Identifier: GPL-2.0 */
/* A pipeline's settings: their defaults, and the checks on them. */
#ifndef HALFSYNC_DRIVER_CONFIG_H
#define HALFSYNC_DRIVER_CONFIG_H

#include <linux/cpumask.h>
#include <uapi/halfsync.h>

struct abi_field;
struct schedule;

#define WHY_SIZE	sizeof_field(struct halfsync_create, error)

void config_explain(const struct abi_field *field, const char *name, u64 unit, char *why);
int config_resolve(struct halfsync_create *request, struct schedule *schedule,
		   struct cpumask *cpus);

/* The rest is for config.c and config_load.c. */
struct resolver {
	struct halfsync_config *config;
	struct schedule *schedule;
	const struct mech_ops *ops;
	char *why;	/* empty until the first refusal */
};

__printf(2, 3) void config_refuse(struct resolver *r, const char *format, ...);
void config_queue_default(struct resolver *r, __u64 *setting, const char *name, u64 value);
void config_resolve_load(struct resolver *r);

#define QUEUE_DEFAULT(r, field, value) \
	config_queue_default(r, &(r)->config->field, #field, value)

#endif /* HALFSYNC_DRIVER_CONFIG_H */
