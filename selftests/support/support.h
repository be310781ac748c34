/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the test programs share. A helper that meets a failure aborts, which fails
 * the case from any thread, so its callers need check nothing.
 */
#ifndef SELFTESTS_SUPPORT_H
#define SELFTESTS_SUPPORT_H

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <common/abi_tables.h>

#define DEVICE		"/dev/halfsync"
#define DEBUGFS		"/sys/kernel/debug/halfsync"
#define US		1000ULL
#define MS		ABI_MS
#define SECOND		ABI_SECOND
/* How long to wait for something that should be prompt, on a host that may be busy. */
#define PATIENCE_S	60

#define __printf(a, b)	__attribute__((__format__(__printf__, a, b)))

/* check.c */
_Noreturn __printf(3, 4) void fatal(const char *file, int line, const char *format, ...);
__printf(1, 2) void set_context(const char *format, ...);

#define CHECK(condition) \
	((condition) ? (void)0 : fatal(__FILE__, __LINE__, "false: %s", #condition))
#define CHECK_EQ(a, b)	check_equal(__FILE__, __LINE__, #a " == " #b, a, b)
#define EVENTUALLY(condition) \
	for (__u64 since = now_ns(); !(condition); sleep_ns(MS)) \
		check_patience(__FILE__, __LINE__, #condition, since)

void check_equal(const char *file, int line, const char *text, long long a, long long b);
void check_patience(const char *file, int line, const char *text, __u64 since_ns);

/* run.c */
__u64 setting(const char *variable, __u64 fallback);
__u64 scaled(__u64 count);
void random_seed(__u64 stream);
__u64 random_u64(void);
__u64 random_below(__u64 bound);

/* system.c */

/* A system call's result, with -errno for a failure. */
static inline long sys(long result)
{
	return result < 0 ? -errno : result;
}

__u64 now_ns(void);
void sleep_ns(__u64 ns);
void pin_to_cpu(unsigned int cpu);
void interrupt_on(int signal);
void interrupt_every(__u64 ns);
void *end_of_memory(void);
int write_file(const char *path, const char *text);
pthread_t start_thread(void *(*function)(void *), void *argument);
pid_t fork_child(void);
void reap(pid_t child);

/* module.c */
int module_insert(const char *parameters);
int module_remove(void);
void module_load(const char *parameters);
void module_unload(void);

/* pipeline.c */
struct halfsync_create request_of(const char *settings);
int try_create(struct halfsync_create *request);
__printf(1, 2) int pipeline(const char *format, ...);
bool mechanism_is_built(unsigned int mechanism);
int random_pipeline(const char *fixed_settings);

/* device.c */
int open_default(int flags);
void set_nonblocking(int fd, bool nonblocking);
int ready(int fd, int events, int timeout_ms);
void start(int fd);
void shut_down(int fd);
struct halfsync_stats stats_of(int fd);
struct halfsync_counters counters_of(int fd);
struct halfsync_counters totals(void);
__u64 private_workers(void);
struct halfsync_counters check_ledger(struct halfsync_counters counters);
int submit_batch(int fd, const struct halfsync_event *events, __u32 count, __u32 *error);
int submit(int fd, struct halfsync_event event);
int submit_ring(int fd, __u32 *error);
int fill(int fd);
void hold_workers(int fd, unsigned int workers);
struct halfsync_record next_record(int fd);
struct halfsync_rings *map_rings(int fd);
void *ring_entry(struct halfsync_rings *rings, const struct halfsync_ring *ring, __u32 index);

/* traffic.c */
#define MAX_WRITERS	4

/*
 * Writers and a reader that audit a pipeline with records. Each writer offers @count
 * events, or fewer if the pipeline is shut down, over @keys keys of its own.
 */
struct traffic {
	int fd;
	unsigned int writers;
	unsigned int count;
	unsigned int keys;

	pthread_t reader;
	__u64 ended[ECANCELED + 1];
	__u64 generated;
	struct writer {
		struct traffic *traffic;
		pthread_t thread;
		__u64 seed;
		__u64 refused;
		bool *accepted;
		bool *recorded;
		struct halfsync_record *last_of_key;
	} writer[MAX_WRITERS];
};

void traffic_start(struct traffic *traffic);
struct halfsync_counters traffic_finish(struct traffic *traffic);

#endif /* SELFTESTS_SUPPORT_H */
