/* SPDX-License-Identifier: GPL-2.0 */
/* Settings from insmod. */
#ifndef HALFSYNC_DRIVER_PARAMS_H
#define HALFSYNC_DRIVER_PARAMS_H

struct halfsync_create;

struct halfsync_create *params_request(void);

#endif /* HALFSYNC_DRIVER_PARAMS_H */
