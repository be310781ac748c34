/* SPDX-License-Identifier: GPL-2.0 */
/* Other work, such as the tail of a boot, would be charged to whichever run came first. */
#ifndef QUIET_H
#define QUIET_H

/* Waits a little for the CPUs to fall idle, and warns if they do not or nobody can tell. */
void wait_for_quiet(void);

#endif /* QUIET_H */
