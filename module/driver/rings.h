/* SPDX-License-Identifier: GPL-2.0 */
/* The memory that userspace maps. */
#ifndef HALFSYNC_DRIVER_RINGS_H
#define HALFSYNC_DRIVER_RINGS_H

#include <linux/mutex.h>
#include <uapi/halfsync.h>

struct schedule;
struct vm_area_struct;

/* Just short of wrapping, so that every run shows whether a consumer copes. */
#define RINGS_FIRST_INDEX	(U32_MAX - 99)

/**
 * struct rings - memory for the records, and for submissions if it can be mapped
 * @shared: its start, or NULL while there is no reader. Userspace may write any of it at any time.
 * @size: its bytes
 * @entries: in each ring
 * @cq: the records
 * @sq: the submissions, or NULL
 * @sq_entry_size: bytes from one to the next
 * @sq_mutex: guards @sq_head
 * @sq_head: the true head of @sq
 */
struct rings {
	struct halfsync_rings *shared;
	size_t size;
	u32 entries;
	struct halfsync_record *cq;
	void *sq;
	u32 sq_entry_size;
	struct mutex sq_mutex;
	u32 sq_head;
};

size_t rings_plan(struct rings *rings, const struct schedule *schedule, u32 entries, bool mapped);
int rings_alloc(struct rings *rings);
void rings_free(struct rings *rings);
int rings_mmap(struct rings *rings, struct vm_area_struct *vma);

#endif /* HALFSYNC_DRIVER_RINGS_H */
