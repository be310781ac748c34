// SPDX-License-Identifier: GPL-2.0
#include "device/device.h"
#include "quiet.h"
#include "system/waiting.h"

#define QUIET_CPUS	0.03
#define GLANCE_NS	(100 * ABI_MS)
#define PATIENCE_NS	(3 * ABI_SECOND)

void wait_for_quiet(void)
{
	u64 give_up_ns = now_ns() + PATIENCE_NS;
	struct halfsync_stats before, now;
	int fd = device_open(O_WRONLY);
	double busy;

	device_stats(fd, HALFSYNC_ID_TOTAL, &now);
	do {
		before = now;
		latch_wait(&interrupted, now_ns() + GLANCE_NS);
		device_stats(fd, HALFSYNC_ID_TOTAL, &now);
		busy = quotient(excess(now.busy_ns, before.busy_ns), now.now_ns - before.now_ns);
	} while (busy > QUIET_CPUS && now.now_ns < give_up_ns && !latch_is_open(&interrupted));
	close(fd);
	if (busy > QUIET_CPUS && now.now_ns >= give_up_ns)
		complain("other work keeps %.2f CPUs busy, and may delay events", busy);
}
