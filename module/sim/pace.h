/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HALFSYNC_PACE_H
#define HALFSYNC_PACE_H

#include <linux/list.h>

/**
 * struct pace_turn - a line's place among those that wait to interrupt a CPU
 * @link: in that CPU's list, under its lock
 * @cpu: that CPU; under the line's lock
 * @begin: called in a hard interrupt when the wait is over, on another CPU if @cpu has gone
 */
struct pace_turn {
	struct list_head link;
	u32 cpu;
	void (*begin)(struct pace_turn *turn, u64 due_ns);
};

/* These are for the present CPU, in a hard interrupt. */
bool pace_must_wait(u64 now_ns);
void pace_wait(struct pace_turn *turn);
u64 pace_interrupt(u64 due_ns, u64 start_ns, u64 end_ns);

/* Interrupts are off. A call of @begin may still be under way afterwards. */
void pace_cancel(struct pace_turn *turn);
void pace_init(void);
void pace_exit(void);

#endif /* HALFSYNC_PACE_H */
