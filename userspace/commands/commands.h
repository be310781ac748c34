/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommands, each in the file NAME.c. */
#ifndef COMMANDS_H
#define COMMANDS_H

#include "cli/options.h"

extern const struct command load_command, stat_command, top_command, watch_command,
	compare_command, size_command, sweep_command, plot_command, bench_command, demo_command,
	timeline_command, diff_command;

#endif /* COMMANDS_H */
