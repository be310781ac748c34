/* SPDX-License-Identifier: GPL-2.0 */
/* Events from userspace. */
#ifndef HALFSYNC_DRIVER_SUBMIT_H
#define HALFSYNC_DRIVER_SUBMIT_H

#include <uapi/halfsync.h>

struct iov_iter;
struct pipeline;

struct payload {
	struct iov_iter *user;
	const void *mapped;	/* if @user is NULL */
};

/* The flags are SUBMIT_*. After SUBMIT_BATCH, call submit_raise_interrupts(). */
int submit_event(struct pipeline *p, const struct halfsync_event *event, struct payload payload,
		 u32 flags);
bool submit_would_wait(struct pipeline *p);
void submit_raise_interrupts(struct pipeline *p);
int submit_array(struct pipeline *p, struct halfsync_submit *batch, u32 flags, u32 *accepted);
int submit_ring(struct pipeline *p, u32 flags, u32 *accepted);

#endif /* HALFSYNC_DRIVER_SUBMIT_H */
