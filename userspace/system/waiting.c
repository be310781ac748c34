// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>

#include "waiting.h"

#define ECHO_NS	ABI_SECOND

struct latch interrupted, attention;

pthread_t spawn(const char *name, void *(*run)(void *), void *argument)
{
	sigset_t all, before;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	errno = pthread_create(&thread, NULL, run, argument);
	if (errno)
		die("cannot start a thread: %m");
	pthread_setname_np(thread, name);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return thread;
}

u64 now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * ABI_SECOND + now.tv_nsec;
}

void latch_open(struct latch *latch)
{
	__atomic_store_n(&latch->open, 1, __ATOMIC_SEQ_CST);
	syscall(SYS_futex, &latch->open, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void latch_close(struct latch *latch)
{
	__atomic_store_n(&latch->open, 0, __ATOMIC_SEQ_CST);
}

bool latch_is_open(const struct latch *latch)
{
	return __atomic_load_n(&latch->open, __ATOMIC_SEQ_CST);
}

bool latch_wait(struct latch *latch, u64 deadline_ns)
{
	struct timespec deadline = { deadline_ns / ABI_SECOND, deadline_ns % ABI_SECOND };

	while (!latch_is_open(latch))
		if (syscall(SYS_futex, &latch->open, FUTEX_WAIT_BITSET_PRIVATE, 0,
			    deadline_ns == NEVER ? NULL : &deadline, NULL,
			    FUTEX_BITSET_MATCH_ANY) && errno == ETIMEDOUT)
			return false;
	return true;
}

/*
 * One request to stop can arrive several times: timeout(1) signals the process and then
 * its group, and sudo(8) passes on what the terminal has sent already. A signal is a
 * second request if it comes much later, or if the terminal itself has sent two.
 */
static void on_interrupt(int number, siginfo_t *info, void *context)
{
	static unsigned int key_presses;
	static u64 first_ns;
	int saved = errno;
	u64 now = now_ns();

	(void)context;
	key_presses += number == SIGINT && info->si_code == SI_KERNEL;
	first_ns = first_ns ?: now;
	if (key_presses > 1 || (number != SIGHUP && now - first_ns > ECHO_NS)) {
		signal(number, SIG_DFL);
		raise(number);
	}
	latch_open(&interrupted);
	latch_open(&attention);
	errno = saved;
}

void catch_interrupts(void)
{
	/* With SA_RESTART a late signal cannot fail the write() of the report. */
	struct sigaction action = {
		.sa_sigaction = on_interrupt,
		.sa_flags = SA_SIGINFO | SA_RESTART,
	};
	struct sigaction hangup;

	sigfillset(&action.sa_mask);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	/* Under nohup(1) the run is meant to outlive its terminal. */
	sigaction(SIGHUP, NULL, &hangup);
	if (hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);
}
