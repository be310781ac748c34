// SPDX-License-Identifier: GPL-2.0
/*
 * The NVMe sample beside its threaded twin: the table in docs/driver-guide.md.
 *
 * The cost of a read is all the time that the CPU was not idle. Linux 7 no longer lists
 * its idle time in /proc/timer_list, and is told apart by its preemption.
 *
 * test-guest: --icount --null-drive --device nvme,addr=6,drive=drive0,serial=1
 * test-config: BLOCK !KASAN !PREEMPT_RT !PREEMPT_LAZY
 * test-kernels: 6.12
 * test-time: slow
 */
#include <fcntl.h>
#include <liburing.h>

#include "kselftest.h"

#define BLOCK		4096
#define MAX_IN_FLIGHT	32
#define SLEEP_US	2000
#define RUNS		5

struct figures {
	double cost_ns;
	double per_s;
};

static void must(bool done, const char *what)
{
	if (!done)
		ksft_exit_fail_msg("cannot %s\n", what);
}

static void read_clocks(double *now_ns, double *idle_ns)
{
	FILE *file = fopen("/proc/timer_list", "r");
	char line[256];
	int found = 0;
	double ns;

	must(file, "open /proc/timer_list");
	*idle_ns = 0;
	while (fgets(line, sizeof(line), file)) {
		found += sscanf(line, "now at %lf", now_ns) == 1;
		if (sscanf(line, " .idle_sleeptime : %lf", &ns) == 1 ||
		    sscanf(line, " .iowait_sleeptime : %lf", &ns) == 1) {
			*idle_ns += ns;
			found++;
		}
	}
	fclose(file);
	must(found == 3, "read the idle time of one CPU");
}

/* Makes @count reads, and starts the next as soon as one ends. */
static void read_disk(struct io_uring *ring, int disk, int in_flight, int count)
{
	static char buffer[BLOCK] __attribute__((aligned(BLOCK)));
	struct io_uring_cqe *cqe;
	int started = 0;

	for (int ended = 0; ended < count; ended++) {
		for (; started < count && started - ended < in_flight; started++) {
			io_uring_prep_read(io_uring_get_sqe(ring), disk, buffer, BLOCK,
					   2 * BLOCK * started);
			must(io_uring_submit(ring) == 1, "submit");
		}
		must(!io_uring_wait_cqe(ring, &cqe) && cqe->res == BLOCK, "read");
		io_uring_cqe_seen(ring, cqe);
	}
}

static struct figures measure(bool threaded, int sleep_us, int in_flight)
{
	double began_ns, ended_ns, idle_before_ns, idle_after_ns;
	int count = sleep_us ? 200 + 50 * in_flight : 2000, disk;
	struct io_uring ring;
	char command[256];

	snprintf(command, sizeof(command),
		 "echo halfsync_nvme >/sys/bus/pci/devices/0000:00:06.0/driver_override && insmod %s/halfsync_nvme.ko threaded=%d sleep_us=%d",
		 getenv("HALFSYNC_MODULES") ?: "/root", threaded, sleep_us);
	must(!system(command), "load the driver");
	must(!system("echo none >/sys/block/hsnvme0/queue/scheduler"), "remove the I/O scheduler");
	disk = open("/dev/hsnvme0", O_RDONLY | O_DIRECT);
	must(disk >= 0 && !io_uring_queue_init(MAX_IN_FLIGHT, &ring, 0), "open the disk");

	/* The pool grows to its size meanwhile. */
	read_disk(&ring, disk, in_flight, count / 4);
	read_clocks(&began_ns, &idle_before_ns);
	read_disk(&ring, disk, in_flight, count);
	read_clocks(&ended_ns, &idle_after_ns);

	io_uring_queue_exit(&ring);
	close(disk);
	must(!system("until rmmod halfsync_nvme; do sleep 0.1; done"), "unload the driver");
	return (struct figures) {
		.cost_ns = (ended_ns - began_ns - (idle_after_ns - idle_before_ns)) / count,
		.per_s = count * 1e9 / (ended_ns - began_ns),
	};
}

static int by_cost_ratio(const void *a, const void *b)
{
	const struct figures *x = a, *y = b;

	return x[0].cost_ns / x[1].cost_ns > y[0].cost_ns / y[1].cost_ns ? 1 : -1;
}

/* How many reads QEMU completes at once depends on the host, so this takes the middle pair. */
static void measure_both(int sleep_us, int in_flight, struct figures *queue, struct figures *twin)
{
	struct figures pairs[RUNS][2];
	int count = sleep_us ? 1 : RUNS;

	for (int run = 0; run < count; run++)
		for (int threaded = 0; threaded < 2; threaded++)
			pairs[run][threaded] = measure(threaded, sleep_us, in_flight);
	qsort(pairs, count, sizeof(*pairs), by_cost_ratio);
	*queue = pairs[count / 2][false];
	*twin = pairs[count / 2][true];
}

int main(void)
{
	static const int depths[] = { 1, 4, MAX_IN_FLIGHT };

	ksft_print_header();
	ksft_set_plan(4);
	for (int sleep_us = 0; sleep_us <= SLEEP_US; sleep_us += SLEEP_US) {
		for (size_t i = 0; i < ARRAY_SIZE(depths); i++) {
			struct figures queue, twin;

			measure_both(sleep_us, depths[i], &queue, &twin);
			ksft_print_msg("sleep %d us, %d in flight: queue %.0f ns, %.0f/s; twin %.0f ns, %.0f/s\n",
				       sleep_us, depths[i], queue.cost_ns, queue.per_s,
				       twin.cost_ns, twin.per_s);
			if (!sleep_us)
				ksft_test_result(queue.cost_ns < 1.2 * twin.cost_ns,
						 "with %d in flight a read costs about the same\n",
						 depths[i]);
			else if (depths[i] == MAX_IN_FLIGHT)
				ksft_test_result(queue.per_s > 10 * twin.per_s,
						 "sleeping handlers reach ten times the twin's rate\n");
		}
	}
	ksft_finished();
}
