/* SPDX-License-Identifier: GPL-2.0 */
/* A tracepoint at each of the queue's steps, in the order that an item meets them. */
#undef TRACE_SYSTEM
#ifdef HSQ_TRACE_SYSTEM
#define TRACE_SYSTEM HSQ_TRACE_SYSTEM	/* the module that embeds this copy */
#else
#define TRACE_SYSTEM halfsync
#endif

#if !defined(HSQ_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define HSQ_TRACE_H

#include <halfsync_trace.h>

/* Items entered the queue, which now holds this many. */
HALFSYNC_TRACE(halfsync_enqueue, u32, queued, "%u");
/* The queue woke an idle worker. */
HALFSYNC_TRACE(halfsync_wake, pid_t, worker, "%d");
/* The queue masked or unmasked its line. */
HALFSYNC_TRACE(halfsync_mask, bool, masked, "%d");
/* A callback is about to get this item, and has returned. */
HALFSYNC_TRACE(halfsync_item_start, const void *, item, "%p");
HALFSYNC_TRACE(halfsync_item_end, const void *, item, "%p");
/* A worker blocked in a callback, with this many items waiting. */
HALFSYNC_TRACE(halfsync_block, u32, queued, "%u");
/* A worker was set aside, to finish a long item at ordinary priority. */
HALFSYNC_TRACE(halfsync_aside, pid_t, worker, "%d");

#endif /* HSQ_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE queue_trace
#include <trace/define_trace.h>
