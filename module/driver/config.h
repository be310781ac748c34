/* SPDX-License-Identifier: GPL-2.0 */
/* A pipeline's settings: their defaults, and the checks on them. */
#ifndef HALFSYNC_DRIVER_CONFIG_H
#define HALFSYNC_DRIVER_CONFIG_H

#include <linux/cpumask.h>

#include "common/resolver.h"

struct abi_field;

void config_explain(const struct abi_field *field, const char *name, u64 unit, char *why);
int config_resolve(struct halfsync_create *request, struct schedule *schedule, bool is_default,
		   struct cpumask *cpus);

/* config_load.c */
void config_resolve_load(struct resolver *r);

#endif /* HALFSYNC_DRIVER_CONFIG_H */
