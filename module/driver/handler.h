/* SPDX-License-Identifier: GPL-2.0 */
/* What happens to an event in the end. */
#ifndef HALFSYNC_DRIVER_HANDLER_H
#define HALFSYNC_DRIVER_HANDLER_H

#include "mechanisms/mechanism.h"

struct pipeline;

extern const struct mech_handler event_handler;
u64 handler_burn_speed(void);
void handler_set_timing(struct pipeline *p, bool every_event);

#endif /* HALFSYNC_DRIVER_HANDLER_H */
