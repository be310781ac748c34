/* SPDX-License-Identifier: GPL-2.0 */
/* Creating and destroying a pipeline. Both sleep. */
#ifndef HALFSYNC_DRIVER_LIFECYCLE_H
#define HALFSYNC_DRIVER_LIFECYCLE_H

#include "pipeline.h"

struct pipeline *pipeline_create(struct halfsync_create *request, bool is_default);
void pipeline_destroy(struct pipeline *p);

#endif /* HALFSYNC_DRIVER_LIFECYCLE_H */
