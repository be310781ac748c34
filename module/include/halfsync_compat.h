/* SPDX-License-Identifier: GPL-2.0 */
/* What the queue needs of a kernel, and what differs between the supported ones. */
#ifndef _HALFSYNC_COMPAT_H
#define _HALFSYNC_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
#error "halfsync needs Linux 6.1 or later"
#endif
#ifndef CONFIG_64BIT
#error "halfsync needs a 64-bit kernel"
#endif

/* Backports defeat version tests, so queue/Kbuild.include looks in the header for it. */
#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#endif /* _HALFSYNC_COMPAT_H */
