/* SPDX-License-Identifier: GPL-2.0 */
/* The options that describe a load, and their defaults. */
#ifndef LOAD_H
#define LOAD_H

#include "description.h"

struct load load_defaults(void);
/* Parses the options of a load, and the command's @own. */
void load_parse(struct load *load, const struct command *command, char **arguments,
		struct option_group own);
/* The same, with only the @wanted options of a load. One with no help is looked up by name. */
void load_parse_only(struct load *load, const struct cli_option *wanted,
		     const struct command *command, char **arguments, struct option_group own);
/* The load that some options describe, such as "--rate 2k --sleep 1ms". */
struct load load_from(const char *options);
/* Applies more options, as if they ended its command line. They may not change its arrivals. */
void load_amend(struct load *load, const char *options);
/* For one run of many: unless its length was chosen, it lasts @duration_ns after warm-up. */
void load_must_end(struct load *load, u64 duration_ns);
/* Fills in the settings that shape the events with what the module would choose. */
void load_default_traffic(struct load *load);
/* Fills in the tool's own defaults, and exits on options that contradict each other. */
void load_resolve(struct load *load);
/* How long a resolved load lasts if nothing holds it up, or 0 if that is not known. */
u64 load_length_ns(const struct load *load);
/* Over all of a load's events, with its shares or its file taken into account. */
u64 load_mean_work_ns(const struct load *load);
u64 load_mean_sleep_ns(const struct load *load);
bool load_sleeps(const struct load *load);

#endif /* LOAD_H */
