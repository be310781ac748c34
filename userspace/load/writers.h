/* SPDX-License-Identifier: GPL-2.0 */
/* The threads that offer a load from userspace. */
#ifndef WRITERS_H
#define WRITERS_H

#include "device/rings.h"
#include "load.h"
#include "system/waiting.h"

/* A tag holds the writer above this bit, and the event's number below. */
#define TAG_WRITER_SHIFT	52
#define PATTERNS		256

/* What the writers saw. @tags and @patterns fingerprint the accepted events. */
struct tally {
	u64 accepted;
	u64 retries;
	u64 tags;
	u64 patterns[PATTERNS];
	int error;
};

/* The finaliser of SplitMix64: a sum of these identifies a set of numbers. */
static inline u64 scramble(u64 x)
{
	x += 0x9e3779b97f4a7c15;
	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
	x = (x ^ x >> 27) * 0x94d049bb133111eb;
	return x ^ x >> 31;
}

/* The payload of the nth event, the same as the generator's. */
const unsigned char *payload_of(u64 nth);
/* False if the events need what only the ioctl can say. */
bool uses_plain_write(const struct load *load);

struct writers *writers_create(const struct load *load, int fd, struct rings *rings);
void writers_start(struct writers *team, u64 start_ns);
/* The last writer to finish also opens @attention. */
bool writers_finished(const struct writers *team);
void writers_stop(struct writers *team);
/* Frees @team. A writer that is waiting for room needs the pipeline shut down first. */
void writers_join(struct writers *team, struct tally *total);

#endif /* WRITERS_H */
