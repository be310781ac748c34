/* SPDX-License-Identifier: GPL-2.0 */
/* The values of --work and --sleep: "2us", "exp:10us" or "500us@0.5%". */
#ifndef MIX_H
#define MIX_H

#include "cli/options.h"

/* Sets the usual time, or adds a share to @mix. Exits on a mistake. */
void mix_parse(const struct cli_option *option, const char *text, u64 *usual_ns,
	       struct halfsync_mix *mix);
/* A time with its HALFSYNC_EXPONENTIAL, as mix_parse() reads it. */
struct text show_mix_time(u64 ns, u32 flags);

#endif /* MIX_H */
