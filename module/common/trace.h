/* SPDX-License-Identifier: GPL-2.0 */
/* The device's and the handler's tracepoints. The queue has its own. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM halfsync

#if !defined(HALFSYNC_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define HALFSYNC_TRACE_H

#include <halfsync_trace.h>
#include <uapi/halfsync.h>

/* A writer put an event in the device. */
HALFSYNC_TRACE(halfsync_write, u64, seq, "%llu");
/* A line was masked or unmasked, by any mechanism or by the kernel. */
HALFSYNC_TRACE(halfsync_line, bool, masked, "%d");
/* A top half acknowledged this interrupt of its line. */
HALFSYNC_TRACE(halfsync_interrupt, u64, nr, "%llu");
/* Events left the device, for whichever mechanism is in use. */
HALFSYNC_TRACE(halfsync_fetch, u32, count, "%u");
/* The handler began an event. */
HALFSYNC_TRACE(halfsync_start, u64, seq, "%llu");
/* The handler completed an event. */
HALFSYNC_TRACE(halfsync_complete, u64, seq, "%llu");
/* An event was rejected, evicted, expired or cancelled. */
HALFSYNC_TRACE(halfsync_drop, u64, seq, "%llu");

/* An accepted event ended. A filter or trigger on total_ns catches a late one. */
TRACE_EVENT(halfsync_record,
	    TP_PROTO(const char *name, const struct halfsync_record *record, u64 written_ns),
	    TP_ARGS(name, record, written_ns),
	    TP_STRUCT__entry(__array(char, name, HALFSYNC_NAME_SIZE)
			     __field(u32, shard)
			     __field(u8, status)
			     __field(u8, flags)
			     __field(u16, irq_cpu)
			     __field(u64, seq)
			     __field(u64, key)
			     __field(u64, due_ns)
			     __field(u64, written_ns)
			     __field(u64, irq_ns)
			     __field(u64, start_ns)
			     __field(u64, total_ns)),
	    TP_fast_assign(memcpy(__entry->name, name, HALFSYNC_NAME_SIZE);
			   __entry->shard = record->shard;
			   __entry->status = record->status;
			   __entry->flags = record->flags;
			   __entry->irq_cpu = record->irq_cpu;
			   __entry->seq = record->seq;
			   __entry->key = record->key;
			   __entry->due_ns = record->due_ns;
			   __entry->written_ns = written_ns;
			   __entry->irq_ns = record->irq_ns;
			   __entry->start_ns = record->start_ns;
			   __entry->total_ns = record->done_ns - record->due_ns;),
	    TP_printk("%s/%u seq=%llu status=%u total_ns=%llu", __entry->name, __entry->shard,
		      __entry->seq, __entry->status, __entry->total_ns));

#endif /* HALFSYNC_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH common
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
