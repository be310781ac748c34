// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <sys/ioctl.h>

#include "advice.h"
#include "device.h"

int device_open(int flags)
{
	int fd = open(DEVICE_PATH, flags | O_CLOEXEC);

	if (fd < 0)
		explain_open_failure(errno);
	return fd;
}

/* False if the call failed with @expected. */
static bool call(int fd, unsigned long request, void *argument, int expected, const char *what)
{
	if (TEMP_FAILURE_RETRY(ioctl(fd, request, argument)) >= 0)
		return true;
	if (errno == ENOTTY)
		die("the module and this tool are of different versions: rebuild both");
	if (errno != expected)
		die("cannot %s: %m", what);
	return false;
}

int device_create(struct halfsync_create *request)
{
	int control = device_open(O_WRONLY);
	int fd = TEMP_FAILURE_RETRY(ioctl(control, HALFSYNC_IOC_CREATE, request));

	if (fd < 0)
		fd = -errno;
	if (fd < 0 && !request->error[0])
		snprintf(request->error, sizeof(request->error), "cannot create a pipeline: %m");
	close(control);
	return fd;
}

void device_start(int fd)
{
	call(fd, HALFSYNC_IOC_START, NULL, 0, "start the pipeline");
}

void device_drain(int fd)
{
	call(fd, HALFSYNC_IOC_SHUTDOWN, NULL, 0, "drain the pipeline");
}

bool device_stats(int fd, u32 id, struct halfsync_stats *stats)
{
	*stats = (struct halfsync_stats){ .id = id, .shard = HALFSYNC_ALL_SHARDS };
	return call(fd, HALFSYNC_IOC_STATS, stats, ENOENT, "read the counters");
}

/* Once the pipeline has ended the call finds the next, which may have fewer shards. */
bool device_shard(int fd, const struct halfsync_stats *whole, u32 shard,
		  struct halfsync_stats *stats)
{
	*stats = (struct halfsync_stats){ .id = whole->id, .shard = shard };
	return !ioctl(fd, HALFSYNC_IOC_STATS, stats) && stats->id == whole->id;
}

bool device_latency(int fd, u32 id, struct halfsync_histogram spans[HALFSYNC_SPANS])
{
	for (u32 span = 0; span < HALFSYNC_SPANS; span++) {
		struct halfsync_latency request = {
			.histogram = (uintptr_t)&spans[span], .id = id, .span = span
		};

		if (!call(fd, HALFSYNC_IOC_LATENCY, &request, ENOENT, "read the latencies"))
			return false;
	}
	return true;
}

static int worst_first(const void *a, const void *b)
{
	const struct halfsync_late_event *x = a, *y = b;

	return order_of(y->latency_ns, x->latency_ns) ?:
	       order_of(x->record.due_ns, y->record.due_ns);
}

static int by_end(const void *a, const void *b)
{
	return order_of(((struct halfsync_interval *)a)->to_ns,
			((struct halfsync_interval *)b)->to_ns);
}

struct history device_worst(int fd)
{
	struct halfsync_worst request = { };
	struct history h = { };

	/* The first call only gives the sizes. */
	call(fd, HALFSYNC_IOC_WORST, &request, 0, "read the worst events");
	h.events.at = zalloc(request.event_count, sizeof(*h.events.at));
	h.intervals.at = zalloc(request.interval_count, sizeof(*h.intervals.at));
	request.events = (uintptr_t)h.events.at;
	request.intervals = (uintptr_t)h.intervals.at;
	call(fd, HALFSYNC_IOC_WORST, &request, 0, "read the worst events");

	h.events.count = request.event_count;
	h.intervals.count = request.interval_count;
	history_sort_events(&h);
	array_sort(&h.intervals, by_end);
	while (h.events.count && !h.events.at[h.events.count - 1].latency_ns)
		h.events.count--;
	return h;
}

void history_sort_events(struct history *history)
{
	array_sort(&history->events, worst_first);
}

void history_free(struct history *history)
{
	free(history->events.at);
	free(history->intervals.at);
}

unsigned int device_submit(int fd, struct halfsync_submit *batch, int *error)
{
	int accepted = ioctl(fd, HALFSYNC_IOC_SUBMIT, batch);

	*error = accepted < 0 ? errno : (int)batch->error;
	return accepted < 0 ? 0 : accepted;
}

size_t device_read(int fd, struct halfsync_record *records, size_t room)
{
	ssize_t bytes = read(fd, records, room * sizeof(*records));

	if (bytes < 0 && errno != EINTR)
		die("cannot read records: %m");
	return bytes < 0 ? 0 : bytes / sizeof(*records);
}
