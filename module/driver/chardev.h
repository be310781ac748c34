/* SPDX-License-Identifier: GPL-2.0 */
/* /dev/halfsync. */
#ifndef HALFSYNC_DRIVER_CHARDEV_H
#define HALFSYNC_DRIVER_CHARDEV_H

struct pipeline;

int chardev_register(struct pipeline *default_pipeline);
void chardev_unregister(void);

#endif /* HALFSYNC_DRIVER_CHARDEV_H */
