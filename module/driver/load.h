/* SPDX-License-Identifier: GPL-2.0 */
/* The part of a load that a request gives by address. */
#ifndef HALFSYNC_DRIVER_LOAD_H
#define HALFSYNC_DRIVER_LOAD_H

#include "common/schedule.h"

int load_import(struct schedule *schedule, struct halfsync_create *request);
void load_release(struct schedule *schedule);

#endif /* HALFSYNC_DRIVER_LOAD_H */
