// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdint.h>

#include "idle.h"

#define REQUEST	"/dev/cpu_dma_latency"

static bool decided, held;
static int error;

void idle_allow_deep(void)
{
	decided = true;
}

/* The kernel honours the request for as long as its descriptor stays open. */
bool idle_hold(void)
{
	const int32_t longest_wake_us = 0;
	int fd;

	if (decided)
		return held;
	decided = true;
	fd = open(REQUEST, O_WRONLY | O_CLOEXEC);
	held = fd >= 0 && write(fd, &longest_wake_us, sizeof(longest_wake_us)) > 0;
	error = held ? 0 : errno;
	return held;
}

void idle_print(void)
{
	if (idle_hold())
		puts("deep idle: off, by holding " REQUEST " at 0");
	else if (error)
		printf("deep idle: allowed, for want of " REQUEST ": %s\n", strerror(error));
	else
		puts("deep idle: allowed, as asked");
}
