/* SPDX-License-Identifier: GPL-2.0 */
/* The text files. */
#ifndef HALFSYNC_DRIVER_DEBUGFS_H
#define HALFSYNC_DRIVER_DEBUGFS_H

struct pipeline;

void debugfs_add_root(void);
void debugfs_remove_root(void);
void debugfs_add_pipeline(struct pipeline *p);
void debugfs_remove_pipeline(struct pipeline *p);

#endif /* HALFSYNC_DRIVER_DEBUGFS_H */
