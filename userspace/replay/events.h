/* SPDX-License-Identifier: GPL-2.0 */
/* The events that a file holds. */
#ifndef REPLAY_EVENTS_H
#define REPLAY_EVENTS_H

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

#endif /* REPLAY_EVENTS_H */
