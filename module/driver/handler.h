/* SPDX-License-Identifier: GPL-2.0 */
/* What happens to an event in the end. */
#ifndef HALFSYNC_DRIVER_HANDLER_H
#define HALFSYNC_DRIVER_HANDLER_H

#include "mechanisms/mechanism.h"

extern const struct mech_handler event_handler;
u64 handler_burn_speed(void);

#endif /* HALFSYNC_DRIVER_HANDLER_H */
