/* SPDX-License-Identifier: GPL-2.0 */
/* What each CPU did while a pipeline's worst events waited. history.c says how it is kept. */
#ifndef HALFSYNC_DRIVER_HISTORY_H
#define HALFSYNC_DRIVER_HISTORY_H

#include <linux/percpu.h>
#include <uapi/halfsync.h>

#include "worst.h"

/* As many as fit in 8 KiB. */
#define PAGE_INTERVALS	170
#define RECENT_PAGES	128
#define KEPT_PAGES	128

/* Its intervals lie between @from_ns and @to_ns, which is U64_MAX while it is being filled. */
struct history_page {
	u64 from_ns;
	u64 to_ns;
	struct halfsync_interval intervals[PAGE_INTERVALS];
};

/**
 * struct history_log - one CPU's. Only that CPU touches it, with interrupts off, until
 *	history_stop(). Any task may read it after that.
 * @next: the next interval to fill, in @page
 * @page: the newest of @recent
 * @turn_began_ns: when the running task got the CPU
 * @history: constant
 * @pages: How many it has; constant. A CPU that was absent at the start has one, in every place.
 * @turned: pages filled so far
 * @next_kept: which of @kept to try to replace next
 * @recent: a ring
 * @kept: older pages that a worst event needs
 */
struct history_log {
	struct halfsync_interval *next;
	struct history_page *page;
	u64 turn_began_ns;
	struct history *history;
	u32 pages;
	u32 turned;
	u32 next_kept;
	struct history_page *recent[RECENT_PAGES];
	struct history_page *kept[KEPT_PAGES];
};

/* Constant, but for @stopped, which changes once under the pipelines' mutex. */
struct history {
	struct history_log __percpu *logs;
	const struct worst *worst;
	bool stopped;
};

/* These sleep. history_destroy() undoes history_start(), even if that fails. */
u64 history_bytes(void);
int history_start(struct history *history, const struct worst *worst);
void history_stop(struct history *history);
void history_destroy(struct history *history);
long history_copy(struct history *history, struct halfsync_interval __user *to, u32 room);

void history_note_top_half(struct history *history, u32 shard, u64 from_ns, u64 to_ns);
void history_turn_page(struct history_log *log, u64 now_ns);

/* Adds an interval that has just ended. The caller has interrupts off, and fills in the rest. */
static __always_inline struct halfsync_interval *history_add(struct history_log *log, u8 kind,
							     u64 from_ns, u64 to_ns)
{
	struct halfsync_interval *interval;

	if (unlikely(log->next == log->page->intervals + PAGE_INTERVALS))
		history_turn_page(log, to_ns);
	interval = log->next++;
	interval->kind = kind;
	interval->from_ns = from_ns;
	interval->to_ns = to_ns;
	log->page->from_ns = min(log->page->from_ns, from_ns);
	return interval;
}

#endif /* HALFSYNC_DRIVER_HISTORY_H */
