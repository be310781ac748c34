// SPDX-License-Identifier: GPL-2.0
/* Making pipelines, and calling the device. */
#include <stdarg.h>

#include "support.h"

static void apply_setting(struct halfsync_create *request, const char *name, const char *value)
{
	const struct abi_field *field = config_fields;
	__u64 number;
	char *unit;

	while (field->name && strcmp(field->name, name))
		field++;
	CHECK(field->name);

	number = strtoull(value, &unit, 10);
	if (unit == value) {
		while (strcmp(field->words[number], value))
			number++;
	} else if (*unit) {
		number *= *unit == 'u' ? US : *unit == 'm' ? MS : SECOND;
	}
	*abi_at(&request->config, field) = number;
}

/*
 * Parses words such as "policy=reject sleep_ns=5ms". Beside the fields' names
 * there are "workers=N" and the flags "records" and "rings".
 */
struct halfsync_create request_of(const char *settings)
{
	struct halfsync_create request = {};
	char *copy = strdupa(settings), *word;

	set_context("%s", settings);
	memset(&request.config, 0xff, sizeof(request.config));
	while ((word = strsep(&copy, " "))) {
		const char *name = strsep(&word, "=");

		if (!strcmp(name, "records")) {
			request.flags |= HALFSYNC_CREATE_RECORDS;
		} else if (!strcmp(name, "rings")) {
			request.flags |= HALFSYNC_CREATE_RINGS;
		} else if (!strcmp(name, "workers")) {
			apply_setting(&request, "min_workers", word);
			apply_setting(&request, "max_workers", word);
		} else if (*name) {
			apply_setting(&request, name, word);
		}
	}
	return request;
}

int open_default(int flags)
{
	int fd = open(DEVICE, flags);

	CHECK(fd >= 0);
	return fd;
}

/* Returns the descriptor or -errno. */
int try_create(struct halfsync_create *request)
{
	int control = open_default(O_WRONLY);
	int fd = sys(ioctl(control, HALFSYNC_IOC_CREATE, request));

	close(control);
	return fd;
}

int pipeline(const char *format, ...)
{
	struct halfsync_create request;
	char settings[512];
	va_list args;
	int fd;

	va_start(args, format);
	vsnprintf(settings, sizeof(settings), format, args);
	va_end(args);
	request = request_of(settings);
	fd = try_create(&request);
	if (fd < 0)
		fatal(__FILE__, __LINE__, "%s: %s", strerror(-fd), request.error);
	return fd;
}

/* Small and quick to drain. Draws again until the validator accepts the mixture. */
int random_pipeline(const char *fixed_settings)
{
	static const int depths[] = { 1, 2, 3, 16, 64 };
	const struct { const char *name; __u64 values[3]; } choices[] = {
		{ "min_workers", { 1, 2, 4 } },
		{ "max_workers", { 1, 4, 16 } },
		{ "sched", { HALFSYNC_SCHED_OTHER, HALFSYNC_SCHED_OTHER, HALFSYNC_SCHED_RR } },
		{ "moderation_ns", { 0, 10 * US, MS } },
		{ "poll_ns", { 0, 0, 20 * US } },
		{ "deadline_ns", { 50 * US, MS, SECOND } },
		{ "tenants", { 2, 3, 16 } },
		{ "stages", { 2, 2, 3 } },
		{ "children", { 1, 3, 8 } },
		{ "child_mode", { HALFSYNC_CHILD_POOL } },
		{ "rate", { 1000, 5000, 10000000 } },
		{ "arrival", { HALFSYNC_BURST, HALFSYNC_POISSON, HALFSYNC_POISSON } },
		{ "keys", { 1, 5, 1000 } },
		{ "urgent_every", { 1, 2, 7 } },
		{ "payload", { 1, 100, HALFSYNC_MAX_PAYLOAD } },
		{ "first_seq", { 0xfffffff0, -16, 1 } },
		{ "work_ns", { US, 5 * US, 20 * US } },
		{ "sleep_ns", { 1, 50 * US, 500 * US } },
		{ "sleep_every", { 2, 3, 10 } },
	};
	/* Drawn once, or the mechanisms that refuse most options would hardly ever run. */
	const char *mechanism = mechanism_names[random_below(2) ? 0 : random_below(10)];

	for (;;) {
		struct halfsync_create request;
		char settings[512], *end = settings;
		int fd;

		end += sprintf(end, "mechanism=%s max_write=16 shards=%llu", mechanism,
			       1 + random_below(3));
		end += sprintf(end, " depth=%d", depths[random_below(5)]);
		end += sprintf(end, " policy=%s", policy_names[random_below(5)]);
		for (size_t i = 0; i < sizeof(choices) / sizeof(*choices); i++)
			if (!random_below(4))
				end += sprintf(end, " %s=%llu", choices[i].name,
					       choices[i].values[random_below(3)]);
		sprintf(end, " %s", fixed_settings);
		request = request_of(settings);
		fd = try_create(&request);
		if (fd >= 0)
			return fd;
		CHECK_EQ(fd, -EINVAL);
	}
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
