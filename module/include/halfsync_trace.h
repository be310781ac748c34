/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _HALFSYNC_TRACE_H
#define _HALFSYNC_TRACE_H

#include <linux/tracepoint.h>

#include "uapi/halfsync_queue.h"

/* Every tracepoint names a pipeline or queue and a shard, then adds a field of its own. */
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

#endif /* _HALFSYNC_TRACE_H */
