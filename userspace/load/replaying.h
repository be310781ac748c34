/* SPDX-License-Identifier: GPL-2.0 */
/* How the events of a file become a load. */
#ifndef REPLAYING_H
#define REPLAYING_H

#include "description.h"

/* Reads the file of --replay, which copies of @load then share. Exits on a mistake. */
void replaying_open(struct load *load);
/* Fills in the defaults that a file decides. */
void replaying_resolve(struct load *load);
/* From the start to just after the last event, at a settled load's rate. */
u64 replaying_length_ns(const struct load *load);
/* A settled load's events as the module takes them, for the caller to free. */
struct halfsync_replay_event *replaying_arrange(const struct load *load, u32 *count);

#endif /* REPLAYING_H */
