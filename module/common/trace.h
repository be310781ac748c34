/* SPDX-License-Identifier: GPL-2.0 */
/* The device's and the handler's tracepoints. The queue has its own. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM halfsync

#if !defined(HALFSYNC_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define HALFSYNC_TRACE_H

#include <halfsync_trace.h>

/* A writer put an event in the device. */
HALFSYNC_TRACE(halfsync_write, u64, seq, "%llu");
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

#endif /* HALFSYNC_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH common
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
