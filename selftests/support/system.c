// SPDX-License-Identifier: GPL-2.0
/* Failure reports, time, seeded randomness, processes and module loading. */
#include <limits.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>

#include "support.h"

static char context[512];
static __thread __u64 random_state;

/* What a failure report adds, such as the settings that a loop has reached. */
void set_context(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(context, sizeof(context), format, args);
	va_end(args);
}

void fatal(const char *file, int line, const char *format, ...)
{
	int error = errno;
	va_list args;

	fprintf(stderr, "# %s:%d: ", file, line);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fprintf(stderr, "\n# last errno %d, seed %llu, with: %s\n", error,
		setting("HALFSYNC_SEED", 1), context);
	abort();
}

void check_equal(const char *file, int line, const char *text, long long a, long long b)
{
	if (a != b)
		fatal(file, line, "false: %s (%lld and %lld)", text, a, b);
}

void check_patience(const char *file, int line, const char *text, __u64 since_ns)
{
	if (now_ns() - since_ns > PATIENCE_S * SECOND)
		fatal(file, line, "never true: %s", text);
}

__u64 now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

void sleep_ns(__u64 ns)
{
	struct timespec left = { .tv_sec = ns / SECOND, .tv_nsec = ns % SECOND };

	while (nanosleep(&left, &left))
		;
}

__u64 setting(const char *variable, __u64 fallback)
{
	const char *value = getenv(variable);

	return value ? strtoull(value, NULL, 10) : fallback;
}

__u64 scaled(__u64 count)
{
	return (count * setting("HALFSYNC_SCALE", 100) + 99) / 100;
}

/* Starts this thread on one of the seed's many sequences. */
void random_seed(__u64 stream)
{
	random_state = setting("HALFSYNC_SEED", 1);
	random_state = random_u64() + stream;
}

/* SplitMix64. */
__u64 random_u64(void)
{
	__u64 z = random_state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

__u64 random_below(__u64 bound)
{
	return random_u64() % bound;
}

void pin_to_cpu(unsigned int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu % sysconf(_SC_NPROCESSORS_ONLN), &set);
	CHECK(!sched_setaffinity(0, sizeof(set), &set));
}

static void do_nothing(int signal)
{
	(void)signal;
}

/* Makes a signal end blocked calls with EINTR. */
void interrupt_on(int signal)
{
	CHECK(!sigaction(signal, &(struct sigaction){ .sa_handler = do_nothing }, NULL));
}

/* Repeats, so that it does not matter when the call blocks. 0 stops it. */
void interrupt_every(__u64 ns)
{
	struct timeval period = { .tv_usec = ns / US };

	interrupt_on(SIGALRM);
	CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){ period, period }, NULL));
}

/* The first byte of 128 KiB that fault, after as many that are usable. */
void *end_of_memory(void)
{
	size_t size = 128 << 10;
	char *memory = mmap(NULL, 2 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(memory != MAP_FAILED && !mprotect(memory, size, PROT_READ | PROT_WRITE));
	return memory + size;
}

int write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY), result;

	if (fd < 0)
		return -errno;
	result = sys(write(fd, text, strlen(text)));
	close(fd);
	return result < 0 ? result : 0;
}

pthread_t start_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, function, argument));
	return thread;
}

/* The child does not outlive a case that fails. */
pid_t fork_child(void)
{
	pid_t child = fork();

	CHECK(child >= 0);
	if (!child)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return child;
}

void reap(pid_t child)
{
	int status;

	CHECK_EQ(waitpid(child, &status, 0), child);
	CHECK_EQ(status, 0);
}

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
	if (access(DEVICE, F_OK))
		return;
	set_context("the totals at unloading");
	int fd = open_default(O_WRONLY);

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
