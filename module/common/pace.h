/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HALFSYNC_PACE_H
#define HALFSYNC_PACE_H

#include <linux/types.h>

u64 pace_interrupt(u64 due_ns, u64 start_ns, u64 end_ns);
bool pace_cpu_is_swamped(u64 now_ns);
u64 pace_take_turn(void);

#endif /* HALFSYNC_PACE_H */
