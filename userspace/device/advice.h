/* SPDX-License-Identifier: GPL-2.0 */
/* What to do when the module cannot be reached. */
#ifndef ADVICE_H
#define ADVICE_H

#include "cli/util.h"

#define DEVICE_PATH	"/dev/halfsync"
#define LOCAL_MODULE	"./halfsync.ko"

bool module_is_loaded(void);
/* Each takes the errno of the failure: of opening the device, of loading LOCAL_MODULE. */
__noreturn void explain_open_failure(int error);
__noreturn void explain_load_failure(int error);

#endif /* ADVICE_H */
