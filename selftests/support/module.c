// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading halfsync.ko. */
#include <limits.h>
#include <sys/syscall.h>

#include "support.h"

int module_insert(const char *parameters)
{
	static int fd = -1;
	char path[PATH_MAX];

	if (fd < 0) {
		snprintf(path, sizeof(path), "%s/halfsync.ko",
			 getenv("HALFSYNC_MODULES") ?: "/root");
		fd = open(path, O_RDONLY);
		CHECK(fd >= 0);
	}
	return sys(syscall(SYS_finit_module, fd, parameters, 0));
}

int module_remove(void)
{
	return sys(syscall(SYS_delete_module, "halfsync", O_NONBLOCK));
}

/* Also checks the ledger of all that the module did. */
void module_unload(void)
{
	int fd;

	if (access(DEVICE, F_OK))
		return;
	set_context("the totals at unloading");
	fd = open_default(O_WRONLY);
	shut_down(fd);
	close(fd);
	/* io_uring closes its files in the background. */
	EVENTUALLY(!totals().in_flight);
	check_ledger(totals());
	EVENTUALLY(!module_remove());
}

void module_load(const char *parameters)
{
	module_unload();
	set_context("insmod %s", parameters);
	CHECK_EQ(module_insert(parameters), 0);
}
