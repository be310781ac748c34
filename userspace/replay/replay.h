/* SPDX-License-Identifier: GPL-2.0 */
/* Events from a file: a CSV, or the text of a kernel trace. */
#ifndef REPLAY_H
#define REPLAY_H

#include "events.h"

/*
 * Reads @path, or standard input for "-". @irq is the number or name of the
 * interrupt to take from a trace, or NULL. Exits with a usage error on any
 * mistake. The caller frees &replay.events.
 */
struct replay replay_read(const char *path, const char *irq);

#endif /* REPLAY_H */
