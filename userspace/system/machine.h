/* SPDX-License-Identifier: GPL-2.0 */
/* Facts about the machine that a result was taken on. */
#ifndef MACHINE_H
#define MACHINE_H

#include "cli/util.h"

enum clock_kind { CLOCK_WALL, CLOCK_EMULATED, CLOCK_INSTRUCTIONS };

extern const char *const clock_names[];

enum clock_kind machine_clock(void);
const char *machine_kernel(void);
/* The CPUs that the tool was allowed at its start, and the nth of them, in rotation. */
unsigned int machine_cpus(void);
unsigned int machine_cpu(unsigned int nth);
void machine_pin_thread(unsigned int cpu);
u64 machine_context_switches(void);
/* The first line of a file, or "" if there is none. Valid until the next call. */
const char *machine_file(const char *path);
/* Prints the kernel, the clock and the idle states, with a warning under emulation. */
void machine_print(void);

#endif /* MACHINE_H */
