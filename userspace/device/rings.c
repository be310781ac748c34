// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <stdint.h>
#include <sys/mman.h>

#include "device.h"
#include "rings.h"

void rings_map(struct rings *rings, int fd, size_t size, size_t stamp_bytes)
{
	*rings = (struct rings){
		.fd = fd,
		.size = size,
		.stamp_bytes = stamp_bytes,
		.map = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0),
		.submitting = PTHREAD_MUTEX_INITIALIZER,
	};
	if (rings->map == MAP_FAILED)
		die("cannot map the rings: %m");
}

void rings_unmap(struct rings *rings)
{
	if (rings->map)
		munmap(rings->map, rings->size);
}

static void *entry_at(const struct rings *rings, const struct halfsync_ring *ring, u32 index)
{
	return (char *)rings->map + ring->offset +
	       (size_t)(index & (ring->entries - 1)) * ring->entry_size;
}

/*
 * The kernel reads the ring only during the call, so filling from the head
 * withdraws whatever the last call left behind.
 */
unsigned int rings_submit(struct rings *rings, const struct halfsync_event *events,
			  unsigned int count, int *error)
{
	struct halfsync_submit batch = { .flags = HALFSYNC_SUBMIT_RING };
	struct halfsync_ring *sq = &rings->map->sq;
	unsigned int accepted;
	u32 head;

	count = smaller(count, sq->entries);
	pthread_mutex_lock(&rings->submitting);
	head = __atomic_load_n(&sq->head, __ATOMIC_ACQUIRE);
	for (unsigned int i = 0; i < count; i++) {
		struct halfsync_event *entry = entry_at(rings, sq, head + i);

		*entry = events[i];
		entry->payload = 0;
		memcpy(entry + 1, (void *)(uintptr_t)events[i].payload,
		       rings->stamp_bytes + events[i].length);
	}
	__atomic_store_n(&sq->tail, head + count, __ATOMIC_RELEASE);
	accepted = device_submit(rings->fd, &batch, error);
	pthread_mutex_unlock(&rings->submitting);
	return accepted;
}

size_t rings_read(struct rings *rings, struct halfsync_record *records, size_t room)
{
	struct pollfd wait = { .fd = rings->fd, .events = POLLIN };
	struct halfsync_ring *cq = &rings->map->cq;
	u32 head = cq->head, ready;

	/* poll() refills the ring, so an empty one after a hang-up is the end. */
	while (!(ready = __atomic_load_n(&cq->tail, __ATOMIC_ACQUIRE) - head) &&
	       !(wait.revents & POLLHUP))
		if (poll(&wait, 1, -1) < 0 && errno != EINTR)
			die("cannot wait for records: %m");
	ready = smaller(ready, room);
	for (u32 i = 0; i < ready; i++)
		records[i] = *(struct halfsync_record *)entry_at(rings, cq, head + i);
	__atomic_store_n(&cq->head, head + ready, __ATOMIC_RELEASE);
	return ready;
}
