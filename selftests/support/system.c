// SPDX-License-Identifier: GPL-2.0
/* Wrappers for the system calls that have nothing to do with the module. */
#include <sched.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>

#include "support.h"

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
