/* SPDX-License-Identifier: GPL-2.0 */
/* The userspace side of the mapped submission and completion rings. */
#ifndef RINGS_H
#define RINGS_H

#include "cli/util.h"

struct rings {
	int fd;
	size_t size;
	size_t stamp_bytes;		/* before each payload */
	struct halfsync_rings *map;
	pthread_mutex_t submitting;	/* the submission ring has one producer */
};

void rings_map(struct rings *rings, int fd, size_t size, size_t stamp_bytes);
void rings_unmap(struct rings *rings);
/* As device_submit() and device_read(). */
unsigned int rings_submit(struct rings *rings, const struct halfsync_event *events,
			  unsigned int count, int *error);
size_t rings_read(struct rings *rings, struct halfsync_record *records, size_t room);

#endif /* RINGS_H */
