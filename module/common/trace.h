/* SPDX-License-Identifier: GPL-2.0 */
/* A tracepoint at each hand-off, in the order that an event meets them. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM halfsync

#if !defined(HALFSYNC_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define HALFSYNC_TRACE_H

#include <linux/tracepoint.h>
#include <uapi/halfsync.h>

/* Every tracepoint names a pipeline or queue and a shard, then adds its own. */
#define HALFSYNC_TRACE(event, type, field, format)				\
	TRACE_EVENT(event,							\
		TP_PROTO(const char *name, u32 shard, type field),		\
		TP_ARGS(name, shard, field),					\
		TP_STRUCT__entry(__array(char, name, HALFSYNC_NAME_SIZE)	\
				 __field(u32, shard)				\
				 __field(type, field)),				\
		TP_fast_assign(memcpy(__entry->name, name, HALFSYNC_NAME_SIZE);	\
			       __entry->shard = shard;				\
			       __entry->field = field;),			\
		TP_printk("%s/%u " #field "=" format,				\
			  __entry->name, __entry->shard, __entry->field))

/* A writer put an event in the device. */
HALFSYNC_TRACE(halfsync_write, u64, seq, "%llu");
/* A top half acknowledged this interrupt of its line. */
HALFSYNC_TRACE(halfsync_interrupt, u64, nr, "%llu");
/* Events left the device, for whichever mechanism is in use. */
HALFSYNC_TRACE(halfsync_fetch, u32, count, "%u");
/* Items entered the queue, which now holds this many. */
HALFSYNC_TRACE(halfsync_enqueue, u32, queued, "%u");
/* The queue masked or unmasked its source. */
HALFSYNC_TRACE(halfsync_mask, bool, masked, "%d");
/* The queue woke an idle worker. */
HALFSYNC_TRACE(halfsync_wake, pid_t, worker, "%d");
/* A worker blocked in a callback, with this many items waiting. */
HALFSYNC_TRACE(halfsync_block, u32, queued, "%u");
/* The handler began an event. */
HALFSYNC_TRACE(halfsync_start, u64, seq, "%llu");
/* The handler completed an event. */
HALFSYNC_TRACE(halfsync_complete, u64, seq, "%llu");
/* An event was rejected, evicted, expired or cancelled. */
HALFSYNC_TRACE(halfsync_drop, u64, seq, "%llu");

#endif /* HALFSYNC_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH common
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
