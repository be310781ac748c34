// SPDX-License-Identifier: GPL-2.0
/* Calls on a pipeline's descriptor. */
#include "support.h"

int open_default(int flags)
{
	int fd = open(DEVICE, flags);

	CHECK(fd >= 0);
	return fd;
}

void set_nonblocking(int fd, bool nonblocking)
{
	CHECK(!fcntl(fd, F_SETFL, nonblocking ? O_NONBLOCK : 0));
}

/* What poll() reports. */
int ready(int fd, int events, int timeout_ms)
{
	struct pollfd entry = { .fd = fd, .events = events };

	CHECK(poll(&entry, 1, timeout_ms) >= 0);
	return entry.revents;
}

void start(int fd)
{
	CHECK_EQ(sys(ioctl(fd, HALFSYNC_IOC_START)), 0);
}

void shut_down(int fd)
{
	CHECK_EQ(sys(ioctl(fd, HALFSYNC_IOC_SHUTDOWN)), 0);
}

static struct halfsync_stats read_stats(int fd, __u32 id)
{
	struct halfsync_stats stats = { .id = id, .shard = HALFSYNC_ALL_SHARDS };

	CHECK_EQ(sys(ioctl(fd, HALFSYNC_IOC_STATS, &stats)), 0);
	return stats;
}

struct halfsync_stats stats_of(int fd)
{
	return read_stats(fd, HALFSYNC_ID_SELF);
}

struct halfsync_counters counters_of(int fd)
{
	return stats_of(fd).counters;
}

struct halfsync_counters totals(void)
{
	int control = open_default(O_WRONLY);
	struct halfsync_stats stats = read_stats(control, HALFSYNC_ID_TOTAL);

	close(control);
	return stats.counters;
}

/* The workers of all pipelines but "default", which must be idle. */
__u64 private_workers(void)
{
	int control = open_default(O_WRONLY);
	__u64 workers = totals().workers - counters_of(control).workers;

	close(control);
	return workers;
}

/* For counters taken at rest. Returns them. */
struct halfsync_counters check_ledger(struct halfsync_counters c)
{
	CHECK_EQ(c.in_flight, 0);
	CHECK_EQ(c.offered,
		 c.completed + c.overrun + c.rejected + c.evicted + c.expired + c.cancelled);
	CHECK_EQ(c.interrupts_in_hardirq, c.interrupts);
	return c;
}

static int call_submit(int fd, struct halfsync_submit batch, __u32 *error)
{
	int accepted = sys(ioctl(fd, HALFSYNC_IOC_SUBMIT, &batch));

	if (error)
		*error = accepted < 0 ? (__u32)-accepted : batch.error;
	return accepted;
}

/* Returns how many were accepted, or -errno if none was. */
int submit_batch(int fd, const struct halfsync_event *events, __u32 count, __u32 *error)
{
	struct halfsync_submit batch = { .events = (unsigned long)events, .count = count };

	return call_submit(fd, batch, error);
}

int submit(int fd, struct halfsync_event event)
{
	return submit_batch(fd, &event, 1, NULL);
}

int submit_ring(int fd, __u32 *error)
{
	return call_submit(fd, (struct halfsync_submit){ .flags = HALFSYNC_SUBMIT_RING }, error);
}

/* Writes until a writer would wait, and returns how many were accepted. */
int fill(int fd)
{
	int accepted = 0;

	set_nonblocking(fd, true);
	while (write(fd, "x", 1) == 1)
		accepted++;
	CHECK_EQ(errno, EAGAIN);
	set_nonblocking(fd, false);
	return accepted;
}

/* Occupies the workers of an idle pipeline whose handler sleeps. The tags count from 0. */
void hold_workers(int fd, unsigned int workers)
{
	for (unsigned int i = 0; i < workers; i++) {
		CHECK_EQ(submit(fd, (struct halfsync_event){ .tag = i }), 1);
		EVENTUALLY(stats_of(fd).stages[0].admitted > i && !counters_of(fd).queued);
	}
}

struct halfsync_record next_record(int fd)
{
	struct halfsync_record record;

	CHECK(ready(fd, POLLIN, PATIENCE_S * 1000) & POLLIN);
	CHECK_EQ(sys(read(fd, &record, sizeof(record))), sizeof(record));
	return record;
}

struct halfsync_rings *map_rings(int fd)
{
	void *rings = mmap(NULL, stats_of(fd).map_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	CHECK(rings != MAP_FAILED);
	return rings;
}

void *ring_entry(struct halfsync_rings *rings, const struct halfsync_ring *ring, __u32 index)
{
	return (char *)rings + ring->offset + (size_t)(index % ring->entries) * ring->entry_size;
}
