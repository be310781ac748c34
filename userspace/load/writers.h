/* SPDX-License-Identifier: GPL-2.0 */
/* The threads that offer a load from userspace. */
#ifndef WRITERS_H
#define WRITERS_H

#include "device/rings.h"
#include "load.h"
#include "system/waiting.h"

/* A tag holds the writer above this bit, and its count of events below. */
#define TAG_WRITER_SHIFT	52
#define PATTERNS		256

/*
 * What the writers saw. @tags and @patterns fingerprint the accepted events. @missed
 * counts, by tenant, those that were due but that the writers were too late to offer.
 */
struct tally {
	u64 missed[HALFSYNC_MAX_TENANTS];
	u64 accepted;
	u64 retries;
	u64 tags;
	u64 patterns[PATTERNS];
	int error;
};

/* The payload of the nth event, the same as the generator's. */
const unsigned char *payload_of(u64 nth);
/* False if the events need what only the ioctl can say. */
bool uses_plain_write(const struct load *load);

struct writers *writers_create(const struct load *load, const struct schedule *schedule, int fd,
			       struct rings *rings);
void writers_start(struct writers *team, u64 start_ns);
/* The last writer to finish also opens @attention. */
bool writers_finished(const struct writers *team);
/* For a closed loop, in which every event that ends brings the next. */
void writers_take_records(struct writers *team, const struct halfsync_record *records,
			  size_t count);
/* Ends the schedule now. Writers that are behind it get a second to catch up. */
void writers_stop(struct writers *team);
/* Frees @team. A writer that is waiting for room needs the pipeline shut down first. */
void writers_join(struct writers *team, struct tally *total);

#endif /* WRITERS_H */
