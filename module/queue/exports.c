// SPDX-License-Identifier: GPL-2.0
/* What halfsync.ko offers to other modules. A copy embedded in a driver leaves this out. */
#include <halfsync.h>
#include <linux/export.h>

EXPORT_SYMBOL_GPL(halfsync_create);
EXPORT_SYMBOL_GPL(devm_halfsync_create);
EXPORT_SYMBOL_GPL(halfsync_interrupt);
EXPORT_SYMBOL_GPL(halfsync_poll);
EXPORT_SYMBOL_GPL(halfsync_submit);
EXPORT_SYMBOL_GPL(halfsync_submit_wait);
EXPORT_SYMBOL_GPL(halfsync_cancel);
EXPORT_SYMBOL_GPL(halfsync_spawn);
EXPORT_SYMBOL_GPL(halfsync_flush);
EXPORT_SYMBOL_GPL(halfsync_disable);
EXPORT_SYMBOL_GPL(halfsync_enable);
EXPORT_SYMBOL_GPL(halfsync_set_moderation);
EXPORT_SYMBOL_GPL(halfsync_drain);
EXPORT_SYMBOL_GPL(halfsync_destroy);
EXPORT_SYMBOL_GPL(halfsync_read_stats);
EXPORT_SYMBOL_GPL(halfsync_step);
EXPORT_SYMBOL_GPL(halfsync_shard_bytes);
