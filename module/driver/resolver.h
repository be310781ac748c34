/* SPDX-License-Identifier: GPL-2.0 */
/* What the files that check settings share. */
#ifndef HALFSYNC_RESOLVER_H
#define HALFSYNC_RESOLVER_H

#include <uapi/halfsync.h>

struct resolver {
	struct halfsync_config *config;
	const struct mech_ops *ops;
	char *why;	/* empty until the first refusal */
};

__printf(2, 3) void config_refuse(struct resolver *r, const char *format, ...);
void config_queue_default(struct resolver *r, __u64 *setting, const char *name, u64 value);
void config_resolve_load(struct resolver *r);

#define QUEUE_DEFAULT(r, field, value) \
	config_queue_default(r, &(r)->config->field, #field, value)

#endif /* HALFSYNC_RESOLVER_H */
