// SPDX-License-Identifier: GPL-2.0
/* HALFSYNC_IOC_WORST, against the records of the same events. */
#include "support/harness.h"

#define KEPT	5
#define EVENTS	600

static int create(__u32 worst, __u32 spans)
{
	const char *settings =
		"shards=2 rate=20000 arrival=poisson count=600 sleep_ns=1ms sleep_every=7 records";
	struct halfsync_create request = request_of(settings);

	request.worst = worst;
	request.worst_spans = spans;
	return try_create(&request);
}

static int descending(const void *a, const void *b)
{
	return (*(__u64 *)a < *(__u64 *)b) - (*(__u64 *)a > *(__u64 *)b);
}

TEST(bad_requests_are_refused)
{
	struct halfsync_worst request = { };
	int fd = create(1, 1 << HALFSYNC_SPAN_TOTAL);

	EXPECT_EQ(-EINVAL, create(HALFSYNC_MAX_WORST + 1, 1));
	EXPECT_EQ(-EINVAL, create(1, 0));
	EXPECT_EQ(-EINVAL, create(0, 1));
	EXPECT_EQ(-EINVAL, create(1, 1 << HALFSYNC_SPANS));

	EXPECT_EQ(-EBUSY, sys(ioctl(fd, HALFSYNC_IOC_WORST, &request)));
	shut_down(fd);
	request.reserved[1] = 1;
	EXPECT_EQ(-EINVAL, sys(ioctl(fd, HALFSYNC_IOC_WORST, &request)));
	request = (struct halfsync_worst) { (unsigned long)end_of_memory() - 8, .event_count = 1 };
	EXPECT_EQ(-EFAULT, sys(ioctl(fd, HALFSYNC_IOC_WORST, &request)));
}

TEST(they_are_the_worst_of_the_records)
{
	static const enum halfsync_span spans[] = { HALFSYNC_SPAN_START, HALFSYNC_SPAN_TOTAL };
	int fd = create(KEPT, 1 << spans[0] | 1 << spans[1]), handlers = 0;
	struct halfsync_late_event events[2 * KEPT];
	struct halfsync_worst request = { };
	struct halfsync_interval *intervals;
	__u64 all[2][EVENTS];

	start(fd);
	for (int i = 0; i < EVENTS; i++) {
		struct halfsync_record record = next_record(fd);

		for (int s = 0; s < 2; s++)
			all[s][i] = record_span_ns(&record, spans[s]);
	}
	shut_down(fd);

	ASSERT_EQ(0, sys(ioctl(fd, HALFSYNC_IOC_WORST, &request)));
	ASSERT_EQ(2U * KEPT, request.event_count);
	intervals = calloc(request.interval_count, sizeof(*intervals));
	request.events = (unsigned long)events;
	request.intervals = (unsigned long)intervals;
	ASSERT_EQ(0, sys(ioctl(fd, HALFSYNC_IOC_WORST, &request)));

	for (int s = 0; s < 2; s++) {
		__u64 kept[2 * KEPT] = { };

		for (int i = 0; i < 2 * KEPT; i++)
			kept[i] = events[i].span == spans[s] ? events[i].latency_ns : 0;
		qsort(kept, 2 * KEPT, sizeof(*kept), descending);
		qsort(all[s], EVENTS, sizeof(*all[s]), descending);
		EXPECT_EQ(0, memcmp(kept, all[s], KEPT * sizeof(*kept)));
	}
	for (__u32 n = 0; n < request.interval_count; n++) {
		const struct halfsync_interval *it = &intervals[n];

		EXPECT_LE(it->from_ns, it->to_ns);
		for (int i = 0; i < 2 * KEPT; i++)
			handlers += it->kind == HALFSYNC_HANDLER &&
				    it->seq == events[i].record.seq &&
				    it->shard == events[i].record.shard &&
				    it->to_ns == events[i].record.done_ns;
	}
	EXPECT_EQ(2 * KEPT, handlers);
	free(intervals);
}
