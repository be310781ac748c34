/* SPDX-License-Identifier: GPL-2.0 */
/* Events from a file: a CSV, or the text of a kernel trace. */
#ifndef REPLAY_H
#define REPLAY_H

#include "cli/util.h"

/**
 * struct replay_event - one row of a CSV, or one interrupt of a trace
 * @time_ns: since the first event
 * @work_ns: CPU time; 0 if the file gives none
 * @sleep_ns: 0 if the file gives none
 * @key: the file's keys, numbered from 0 in order of appearance
 */
struct replay_event {
	u64 time_ns;
	u64 work_ns;
	u64 sleep_ns;
	u64 key;
};

/**
 * struct replay - a file's events
 * @events: in time order, and in the file's order where times are equal
 * @count: at least 1
 * @keys: how many different keys there are; 0 without that column
 * @has_work: the file has a column of work
 * @has_sleep: the file has a column of sleep
 */
struct replay {
	struct replay_event *events;
	size_t count;
	u64 keys;
	bool has_work;
	bool has_sleep;
};

/*
 * Reads @path, or standard input for "-". @irq is the number or name of the
 * interrupt to take from a trace, or NULL. Exits with a usage error on any
 * mistake. The caller frees &replay.events.
 */
struct replay replay_read(const char *path, const char *irq);

#endif /* REPLAY_H */
