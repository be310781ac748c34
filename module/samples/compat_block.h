/* SPDX-License-Identifier: GPL-2.0 */
/* A disk's limits became an argument in Linux 6.9, and its write cache one of them in 6.11. */
#ifndef COMPAT_BLOCK_H
#define COMPAT_BLOCK_H

#include <linux/blk-mq.h>
#include <linux/version.h>

/* A disk with a write cache, whose requests are one segment of a page's size at most. */
static inline struct gendisk *alloc_one_segment_disk(struct blk_mq_tag_set *tags, void *data)
{
	struct queue_limits limits = { .max_hw_sectors = PAGE_SECTORS, .max_segments = 1 };
	struct gendisk *disk;

#ifdef BLK_FEAT_WRITE_CACHE
	limits.features = BLK_FEAT_WRITE_CACHE;
#endif
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 9, 0)
	disk = blk_mq_alloc_disk(tags, &limits, data);
#else
	disk = blk_mq_alloc_disk(tags, data);
	if (!IS_ERR(disk)) {
		blk_queue_max_hw_sectors(disk->queue, limits.max_hw_sectors);
		blk_queue_max_segments(disk->queue, limits.max_segments);
	}
#endif
#ifndef BLK_FEAT_WRITE_CACHE
	if (!IS_ERR(disk))
		blk_queue_write_cache(disk->queue, true, false);
#endif
	return disk;
}

#endif /* COMPAT_BLOCK_H */
