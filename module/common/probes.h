/* SPDX-License-Identifier: GPL-2.0 */
/* Calling our functions from the kernel's own tracepoints. All of these sleep. */
#ifndef HALFSYNC_PROBES_H
#define HALFSYNC_PROBES_H

#include <linux/types.h>

/* @function gets the data given to probes_attach(), and then the tracepoint's arguments. */
struct probe {
	const char *tracepoint;
	void *function;
};

#ifdef CONFIG_TRACEPOINTS
int probes_attach(const struct probe *probes, u32 count, void *data);
void probes_detach(const struct probe *probes, u32 count, void *data);
#else
static inline int probes_attach(const struct probe *probes, u32 count, void *data) { return 0; }
static inline void probes_detach(const struct probe *probes, u32 count, void *data) { }
#endif

#endif /* HALFSYNC_PROBES_H */
