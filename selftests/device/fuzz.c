// SPDX-License-Identifier: GPL-2.0
/*
 * Seeded fuzzing of the ioctl structures, of calls from several threads and of the
 * rings. Every error must be a documented one, and the ledger must stay exact.
 *
 * test-time: slow
 */
#include "support/harness.h"

#define THREADS	3

static void check_result(long result, const int *errors)
{
	while (result < 0 && *errors && *errors != -result)
		errors++;
	if (result < 0 && !*errors)
		fatal(__FILE__, __LINE__, "undocumented error: %s", strerror(-result));
}

#define CHECK_RESULT(result, ...)	check_result(result, (const int[]){ __VA_ARGS__, 0 })
#define WRITE_ERRORS	EMSGSIZE, EAGAIN, EINTR, ENOBUFS, ESHUTDOWN, EBUSY
#define SUBMIT_ERRORS	WRITE_ERRORS, EINVAL, EOPNOTSUPP

static __u64 awkward_number(void)
{
	if (random_below(4))
		return (random_below(2) ? 1ULL << random_below(64) : 0) + random_below(3) - 1;
	return random_u64() >> random_below(64);
}

static void mutate(void *memory, size_t size)
{
	for (int edits = random_below(3); edits; edits--) {
		size_t width = 1 << random_below(4);
		__u64 value = awkward_number();

		memcpy(memory + random_below(size / width) * width, &value, width);
	}
}

/* Mostly @good. The others fault, at once or part of the way. */
static __u64 awkward_pointer(void *good, void *end)
{
	const __u64 bad[] = { 0, (unsigned long)end - 8, (unsigned long)end, ~0ULL, 1ULL << 63 };

	return random_below(8) ? (unsigned long)good : bad[random_below(ARRAY_SIZE(bad))];
}

TEST(creation_requests)
{
	int accepted = 0, refused = 0;

	random_seed(0);
	for (__u64 round = 0; round < 100 + scaled(1500); round++) {
		struct halfsync_create request = request_of("shards=1 depth=4 max_write=8");
		const struct abi_field *field;
		int fd;

		set_context("round %llu", round);
		request.flags = random_below(4);
		for (int edits = 1 + random_below(4); edits; edits--) {
			field = &config_fields[random_below(ARRAY_SIZE(config_fields) - 1)];
			*abi_at(&request.config, field) =
				random_below(2) ? random_below(10) : awkward_number();
		}
		if (!random_below(4))
			mutate(&request, sizeof(request));

		fd = try_create(&request);
		CHECK_RESULT(fd, EINVAL, ENOSPC, request.load ? EFAULT : 0);
		if (fd < 0) {
			ASSERT_NE(0, request.error[0]);
			ASSERT_NE(NULL, memchr(request.error, 0, sizeof(request.error)));
			refused++;
			continue;
		}
		for (field = config_fields; field->name; field++) {
			ASSERT_GE(*abi_at(&request.config, field), field->min);
			ASSERT_LE(*abi_at(&request.config, field), field->max);
		}
		close(fd);
		accepted++;
	}
	EXPECT_GT(accepted, 0);
	EXPECT_GT(refused, 0);
}

static struct halfsync_event random_event(void)
{
	static const char payload[32];

	return (struct halfsync_event){
		.key = random_below(5),
		.payload = (unsigned long)payload,
		.length = random_below(18),
		.flags = random_below(2) ? 0 : random_below(4),
		.tenant = random_below(4) ? 0 : random_below(3),
	};
}

static void fuzz_submit(int fd, void *end)
{
	struct halfsync_event *events = (struct halfsync_event *)end - 8;
	struct halfsync_submit batch = { .count = random_below(9) };

	for (int i = 0; i < 8; i++)
		events[i] = random_event();
	mutate(events, 8 * sizeof(*events));
	mutate(&batch, sizeof(batch));
	batch.events = awkward_pointer(events, end);
	CHECK_RESULT(sys(ioctl(fd, HALFSYNC_IOC_SUBMIT, &batch)), SUBMIT_ERRORS, EFAULT);
}

static void fuzz_queries(int fd, void *end)
{
	struct halfsync_stats stats = { .id = HALFSYNC_ID_SELF, .shard = HALFSYNC_ALL_SHARDS };
	struct halfsync_latency latency = { .span = random_below(HALFSYNC_SPANS) };
	unsigned long command = _IOC(random_below(4), HALFSYNC_IOC_MAGIC, 0x80 + random_below(8),
				     1 + 2 * random_below(1000));

	mutate(&stats, offsetof(struct halfsync_stats, name));
	CHECK_RESULT(sys(ioctl(fd, HALFSYNC_IOC_STATS, awkward_pointer(&stats, end))),
		     EINVAL, ENOENT, EFAULT);
	mutate(&latency, sizeof(latency));
	latency.histogram = awkward_pointer(end - sizeof(struct halfsync_histogram), end);
	CHECK_RESULT(sys(ioctl(fd, HALFSYNC_IOC_LATENCY, &latency)), EINVAL, ENOENT, EFAULT);
	/* No real command has an odd size. */
	CHECK_EQ(sys(ioctl(fd, command, end - 4096)), -ENOTTY);
}

TEST(ioctl_structures)
{
	__u64 before = totals().completed;
	void *end = end_of_memory();

	for (__u64 round = 0; round < 5 + scaled(40); round++) {
		int fd;

		random_seed(round);
		fd = random_pipeline("");
		set_nonblocking(fd, true);
		for (int i = 0; i < 100; i++) {
			fuzz_submit(fd, end);
			fuzz_queries(fd, end);
		}
		shut_down(fd);
		check_ledger(counters_of(fd));
		close(fd);
	}
	EXPECT_GT(totals().completed, before);
}

struct session {
	int fd;
	__u64 seed;
	atomic_int running;
	atomic_long accepted, records, written_records;
	struct halfsync_rings *rings;
};

static long read_some(struct session *session)
{
	struct halfsync_record records[16];
	long size = sys(read(session->fd, records, sizeof(*records) * (1 + random_below(16))));

	CHECK_RESULT(size, EAGAIN, EINTR);
	for (long i = 0; i < size / (long)sizeof(*records); i++) {
		session->records++;
		session->written_records += !!(records[i].flags & HALFSYNC_WRITTEN);
	}
	return size;
}

static void random_call(struct session *session)
{
	struct halfsync_event events[] = { random_event(), random_event(), random_event() };
	int fd = session->fd, choice = random_below(400);
	long result;

	if (choice < 100) {
		result = sys(write(fd, events, 1 + random_below(17)));
		CHECK_RESULT(result, WRITE_ERRORS);
		session->accepted += result > 0;
	} else if (choice < 200) {
		result = submit_batch(fd, events, ARRAY_SIZE(events), NULL);
		CHECK_RESULT(result, SUBMIT_ERRORS);
		session->accepted += result > 0 ? result : 0;
	} else if (choice < 290) {
		read_some(session);
	} else if (choice < 320) {
		CHECK_RESULT(sys(poll(&(struct pollfd){ fd, POLLIN | POLLOUT, 0 }, 1, 1)), EINTR);
	} else if (choice < 340) {
		CHECK_RESULT(sys(fsync(fd)), EINTR);
	} else if (choice < 360) {
		set_nonblocking(fd, random_below(2));
	} else if (choice < 380) {
		CHECK(counters_of(fd).queued_max <= stats_of(fd).config.depth);
	} else if (choice < 390) {
		close(open_default(O_RDONLY));
	} else if (choice < 399) {
		CHECK_RESULT(sys(ioctl(fd, HALFSYNC_IOC_START)), EALREADY, ESHUTDOWN);
	} else {
		CHECK_RESULT(sys(ioctl(fd, HALFSYNC_IOC_SHUTDOWN)), EINTR);
	}
}

static void *make_calls(void *argument)
{
	static atomic_int threads;
	struct session *session = argument;

	random_seed(session->seed + threads++ % THREADS);
	for (int i = 0; i < 80; i++)
		random_call(session);
	session->running--;
	return NULL;
}

static __u64 accepted_by(int fd)
{
	struct halfsync_counters c = check_ledger(counters_of(fd));

	return c.completed + c.evicted + c.expired;
}

TEST(calls_from_several_threads)
{
	long accepted = 0;

	interrupt_on(SIGUSR1);
	for (__u64 round = 0; round < 20 + scaled(150); round++) {
		struct session session = { .running = THREADS };
		pthread_t threads[THREADS];

		random_seed(round);
		session.fd = random_pipeline("records");
		session.seed = random_u64();
		for (int i = 0; i < THREADS; i++)
			threads[i] = start_thread(make_calls, &session);
		while (session.running) {
			sleep_ns(random_below(2 * MS));
			pthread_kill(threads[random_below(THREADS)], SIGUSR1);
		}
		for (int i = 0; i < THREADS; i++)
			pthread_join(threads[i], NULL);

		shut_down(session.fd);
		while (read_some(&session))
			;
		CHECK_EQ(session.written_records, session.accepted);
		CHECK_EQ(session.records, accepted_by(session.fd));
		close(session.fd);
		accepted += session.accepted;
	}
	EXPECT_GT(accepted, 0);
}

/* Mixes plausible entries and indices, which get far, with noise over all of the mapping. */
static void *scribble(void *argument)
{
	struct session *session = argument;
	struct halfsync_rings *rings = session->rings, honest = *rings;
	size_t size = stats_of(session->fd).map_size;

	random_seed(session->seed);
	session->running++;
	for (int turn = 0; session->running; turn++) {
		struct halfsync_event *entry = ring_entry(rings, &honest.sq, random_u64());

		*entry = random_event();
		entry->payload = 0;
		mutate(entry, honest.sq.entry_size);
		mutate(rings, random_below(2) ? size : sizeof(*rings));
		rings->sq.tail = rings->sq.head + random_below(honest.sq.entries + 2);
		rings->cq.head = rings->cq.tail + 1 - random_below(honest.cq.entries + 3);
		if (turn % 64 == 0)
			sleep_ns(10 * US);
	}
	return NULL;
}

TEST(rings_rewritten_under_the_kernel)
{
	long accepted = 0;

	/* Whether an entry survives the scribbler is up to the scheduler, so keep trying. */
	for (__u64 round = 0; round < 8 + scaled(50) || (!accepted && round < 1000); round++) {
		struct session session = {};
		pthread_t scribbler;

		random_seed(round);
		session.fd = random_pipeline("rate=0 ring_entries=8 rings");
		session.seed = random_u64();
		session.rings = map_rings(session.fd);
		set_nonblocking(session.fd, true);
		scribbler = start_thread(scribble, &session);
		EVENTUALLY(session.running);
		for (int i = 0; i < 300; i++) {
			int result = submit_ring(session.fd, NULL);
			struct halfsync_record record;

			CHECK_RESULT(result, SUBMIT_ERRORS);
			CHECK(result <= 8);
			session.accepted += result > 0 ? result : 0;
			ready(session.fd, POLLIN | POLLOUT, 0);
			if (!random_below(8))
				CHECK_RESULT(sys(read(session.fd, &record, sizeof(record))),
					     EAGAIN, EINVAL);
			if (result <= 0)
				sleep_ns(10 * US);
		}
		shut_down(session.fd);
		session.running = 0;
		pthread_join(scribbler, NULL);
		CHECK_EQ(session.accepted, accepted_by(session.fd));
		munmap(session.rings, stats_of(session.fd).map_size);
		close(session.fd);
		accepted += session.accepted;
	}
	EXPECT_GT(accepted, 0);
}

TEST(random_loads)
{
	__u64 completed = 0;

	for (__u64 round = 0; round < 20 + scaled(100); round++) {
		struct traffic traffic = { .count = 100 };
		struct halfsync_config config;

		random_seed(round);
		traffic.fd = random_pipeline("count=2000 records");
		config = stats_of(traffic.fd).config;
		if (config.mechanism == HALFSYNC_MECH_HALFSYNC)
			traffic.keys = random_below(4);
		if (config.mechanism == HALFSYNC_MECH_HALFSYNC || !config.rate)
			traffic.writers = 1 + random_below(MAX_WRITERS);
		start(traffic.fd);
		traffic_start(&traffic);
		sleep_ns(random_below(20 * MS));
		completed += traffic_finish(&traffic).completed;
	}
	EXPECT_GT(completed, 0U);
}
