// SPDX-License-Identifier: GPL-2.0
/*
 * The memory that userspace may map.
 *
 * The geometry in the header is for userspace alone. The kernel reads back only two
 * indices, which it bounds, and entries, which it copies before it looks at them.
 */
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "common/schedule.h"
#include "rings.h"

static size_t sq_offset(const struct rings *rings)
{
	return sizeof(*rings->shared) + rings->entries * sizeof(*rings->cq);
}

/* Returns the bytes that rings_alloc() will need. */
size_t rings_plan(struct rings *rings, const struct schedule *schedule, u32 entries, bool mapped)
{
	rings->entries = entries;
	if (mapped)
		rings->sq_entry_size = sizeof(struct halfsync_event) +
				       schedule_stamp_bytes(schedule) +
				       ALIGN(schedule->config.max_write, 8);
	rings->size = PAGE_ALIGN(sq_offset(rings) + (size_t)entries * rings->sq_entry_size);
	return rings->size;
}

static void describe(struct halfsync_ring *ring, u32 entries, u32 entry_size, u32 offset)
{
	ring->head = RINGS_FIRST_INDEX;
	ring->tail = RINGS_FIRST_INDEX;
	ring->entries = entries;
	ring->entry_size = entry_size;
	ring->offset = offset;
}

int rings_alloc(struct rings *rings)
{
	rings->shared = vmalloc_user(rings->size);
	if (!rings->shared)
		return -ENOMEM;

	rings->cq = (void *)(rings->shared + 1);
	describe(&rings->shared->cq, rings->entries, sizeof(*rings->cq), sizeof(*rings->shared));
	if (rings->sq_entry_size) {
		rings->sq = (void *)rings->shared + sq_offset(rings);
		describe(&rings->shared->sq, rings->entries, rings->sq_entry_size,
			 sq_offset(rings));
		mutex_init(&rings->sq_mutex);
		rings->sq_head = RINGS_FIRST_INDEX;
	}
	return 0;
}

void rings_free(struct rings *rings)
{
	vfree(rings->shared);
	rings->shared = NULL;
}

/* A mapping holds its file, and so the pipeline. */
int rings_mmap(struct rings *rings, struct vm_area_struct *vma)
{
	if (!rings->sq)
		return -ENODEV;
	if (vma->vm_pgoff || !(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	return remap_vmalloc_range(vma, rings->shared, 0);
}
