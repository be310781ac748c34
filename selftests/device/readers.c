// SPDX-License-Identifier: GPL-2.0
/* Who may read the module, and what they get to see. */
#include <glob.h>
#include <sys/stat.h>

#include "support/harness.h"

#define BACKLOG	4096
#define NOBODY	65534

static void write_events(int fd, int count)
{
	while (count--)
		CHECK_EQ(sys(write(fd, "x", 1)), 1);
	CHECK(!fsync(fd));
}

TEST(each_reader_has_a_copy_from_its_open_on)
{
	int writer, early, late;

	module_load("shards=1 workers=1 max_write=8");
	writer = open_default(O_WRONLY);
	write_events(writer, 1);
	early = open_default(O_RDONLY);
	write_events(writer, 1);
	late = open_default(O_RDONLY);
	write_events(writer, 1);

	EXPECT_EQ(1U, next_record(early).seq);
	EXPECT_EQ(2U, next_record(early).seq);
	EXPECT_EQ(2U, next_record(late).seq);
	EXPECT_EQ(0, ready(early, POLLIN, 0));
	EXPECT_EQ(0, ready(late, POLLIN, 0));
}

TEST(stalled_reader_is_told_what_it_missed)
{
	struct halfsync_record record;
	int fd;

	module_load("shards=1 workers=1 max_write=8");
	fd = open_default(O_RDWR);
	write_events(fd, BACKLOG + 100);
	EXPECT_EQ(-EFAULT, sys(read(fd, end_of_memory(), sizeof(record))));
	for (__u64 seq = 100; seq < BACKLOG + 100; seq++) {
		record = next_record(fd);
		ASSERT_EQ(seq, record.seq);
		ASSERT_EQ(seq == 100 ? 100U : 0, record.missed);
	}
	EXPECT_EQ(0, ready(fd, POLLIN, 0));
}

TEST(overtaken_reader_never_goes_back)
{
	struct halfsync_record record;
	__u64 next;
	int fd;

	module_load("shards=1 workers=1 max_write=8 rate=50k");
	fd = open_default(O_RDONLY);
	record = next_record(fd);
	next = record.seq + 1;
	for (int reads = 0, overtaken = 0; overtaken < 3; overtaken += !!record.missed) {
		__u64 completed = counters_of(fd).completed;

		ASSERT_LT(reads++, 20);
		EVENTUALLY(counters_of(fd).completed > completed + BACKLOG / 2);
		record = next_record(fd);
		ASSERT_GE(record.seq, next + record.missed);
		next = record.seq + 1;
	}
}

TEST(read_only_descriptor_changes_nothing)
{
	int fd;

	module_load("");
	fd = open_default(O_RDONLY);
	EXPECT_EQ(-EBADF, sys(write(fd, "x", 1)));
	EXPECT_EQ(-EBADF, submit(fd, (struct halfsync_event){}));
	EXPECT_EQ(-EBADF, sys(ioctl(fd, HALFSYNC_IOC_SHUTDOWN)));
	EXPECT_EQ(0U, stats_of(fd).state & HALFSYNC_STATE_SHUT_DOWN);
}

static glob_t debugfs_files(void)
{
	glob_t files;

	CHECK(!glob(DEBUGFS "/stats", 0, NULL, &files));
	CHECK(!glob(DEBUGFS "/*/*", GLOB_APPEND, NULL, &files));
	return files;
}

TEST(unprivileged_user_opens_nothing)
{
	glob_t files = debugfs_files();
	struct stat status;

	ASSERT_EQ(0, stat(DEVICE, &status));
	EXPECT_EQ(S_IFCHR | 0600U, status.st_mode);
	/* Debugfs itself may be mounted for everybody. */
	ASSERT_EQ(0, stat(DEBUGFS, &status));
	EXPECT_EQ(S_IFDIR | 0700U, status.st_mode);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		ASSERT_EQ(0, stat(files.gl_pathv[i], &status));
		EXPECT_EQ(0U, status.st_mode & 0222);
	}

	ASSERT_EQ(0, setresgid(NOBODY, NOBODY, NOBODY));
	ASSERT_EQ(0, setresuid(NOBODY, NOBODY, NOBODY));
	EXPECT_EQ(-EACCES, sys(open(DEVICE, O_RDONLY)));
	EXPECT_EQ(-EACCES, sys(open(DEVICE, O_WRONLY)));
	for (size_t i = 0; i < files.gl_pathc; i++)
		EXPECT_EQ(-EACCES, sys(open(files.gl_pathv[i], O_RDONLY)));
}

static bool is_zero(const void *memory, size_t size)
{
	const char *bytes = memory;

	return !size || (!*bytes && !memcmp(bytes, bytes + 1, size - 1));
}

/*
 * No honest value here has its top byte set, but kernel addresses do, and so do the
 * patterns that this test and the kernel's debugging leave in unwritten memory.
 */
static bool is_clean(const void *memory, size_t size)
{
	const __u64 *words = memory;

	for (size_t i = 0; i < size / sizeof(*words); i++)
		if (words[i] >> 56)
			return false;
	return true;
}

static void check_record(int fd)
{
	struct halfsync_record record;

	memset(&record, 0xa5, sizeof(record));
	CHECK_EQ(sys(read(fd, &record, sizeof(record))), sizeof(record));
	CHECK(is_clean(&record, offsetof(struct halfsync_record, status)));
	CHECK(is_zero(record.reserved, sizeof(record.reserved)));
	CHECK(!record.key && !record.tag && !record.tenant);
	CHECK(record.irq_cpu < HALFSYNC_MAX_CPUS && record.cpu < HALFSYNC_MAX_CPUS);
}

TEST(records_leak_nothing)
{
	int fd;

	module_load("rate=1000");
	check_record(open_default(O_RDONLY));
	for (int mechanism = 0; mechanism_names[mechanism]; mechanism++) {
		if (!mechanism_is_built(mechanism))
			continue;
		fd = pipeline("mechanism=%d depth=8 rate=2000 count=20 records", mechanism);
		start(fd);
		check_record(fd);
		close(fd);
	}

	/* Some of these end before a handler has filled anything in. */
	fd = pipeline("shards=1 depth=1 workers=1 policy=drop-oldest sleep_ns=1s records");
	write_events(fd, 4);
	for (int i = 0; i < 4; i++)
		check_record(fd);
	EXPECT_GT(counters_of(fd).evicted, 0U);
}

TEST(replies_leak_nothing)
{
	struct halfsync_create request = request_of("depth=8 rings");
	struct halfsync_stats stats = { .id = HALFSYNC_ID_SELF, .shard = HALFSYNC_ALL_SHARDS };
	size_t output = offsetof(struct halfsync_stats, name), length;
	int fd = try_create(&request);
	struct halfsync_rings *rings;

	ASSERT_GE(fd, 0);
	EXPECT_TRUE(is_clean(&request, sizeof(request)));
	memset((char *)&stats + output, 0xa5, sizeof(stats) - output);
	ASSERT_EQ(0, ioctl(fd, HALFSYNC_IOC_STATS, &stats));
	EXPECT_TRUE(is_clean(&stats.name, sizeof(stats) - output));
	EXPECT_TRUE(is_zero(stats.counters.reserved, sizeof(stats.counters.reserved)));
	length = strlen(stats.name);
	EXPECT_TRUE(is_zero(stats.name + length, sizeof(stats.name) - length));

	rings = map_rings(fd);
	EXPECT_TRUE(is_zero(rings + 1, stats.map_size - sizeof(*rings)));
	EXPECT_TRUE(is_zero(rings->cq.reserved, sizeof(rings->cq.reserved)));

	request = request_of("depth=0");
	ASSERT_EQ(-EINVAL, try_create(&request));
	length = strlen(request.error);
	EXPECT_TRUE(is_zero(request.error + length, sizeof(request.error) - length));
}

TEST(debugfs_has_only_names_and_plain_values)
{
	glob_t files = debugfs_files();
	char line[256], name[128], value[128], extra;

	EXPECT_EQ(5U, files.gl_pathc);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		FILE *file = fopen(files.gl_pathv[i], "r");

		ASSERT_NE(NULL, file);
		while (fgets(line, sizeof(line), file)) {
			int words = sscanf(line, "%127s %127s %c", name, value, &extra);

			ASSERT_EQ(2, words);
			/* An address takes 16 characters in hexadecimal, and more in decimal. */
			EXPECT_LT(strlen(value), 16U);
		}
		EXPECT_GT(ftell(file), 0);
		fclose(file);
	}
}
