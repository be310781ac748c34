/* SPDX-License-Identifier: GPL-2.0 */
/* The text files. */
#ifndef HALFSYNC_DRIVER_DEBUGFS_H
#define HALFSYNC_DRIVER_DEBUGFS_H

struct pipeline;

/* A directory, and the device that owns its files' data. Either may have failed. */
struct debugfs_dir {
	struct dentry *dentry;
	struct platform_device *device;
};

void debugfs_add_root(void);
void debugfs_remove_root(void);
void debugfs_add_pipeline(struct pipeline *p);
void debugfs_remove_pipeline(struct pipeline *p);

#endif /* HALFSYNC_DRIVER_DEBUGFS_H */
