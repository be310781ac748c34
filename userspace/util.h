/* SPDX-License-Identifier: GPL-2.0 */
/* What every file of the tool needs: the ABI, errors, memory, time and Ctrl-C. */
#ifndef UTIL_H
#define UTIL_H

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <common/abi_tables.h>

typedef __u64 u64;
typedef __u32 u32;

#define __printf(format_at, first)	__attribute__((__format__(printf, format_at, first)))
#define __noreturn			__attribute__((__noreturn__))

#define COUNT_OF(array)	(sizeof(array) / sizeof(*(array)))
#define EXIT_USAGE	2
#define NEVER		(~0ULL)
#define MICROSECOND	1000ULL

static inline u64 smaller(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 larger(u64 a, u64 b)
{
	return a > b ? a : b;
}

static inline u64 excess(u64 a, u64 b)
{
	return a > b ? a - b : 0;
}

static inline int compare_u64(const void *a, const void *b)
{
	return (*(u64 *)a > *(u64 *)b) - (*(u64 *)a < *(u64 *)b);
}

static inline const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

static inline double quotient(double a, double b)
{
	return b ? a / b : 0;
}

/* The subcommand being run, for messages. */
extern const char *command_name;

__printf(1, 2) void complain(const char *format, ...);
__printf(1, 2) __noreturn void die(const char *format, ...);
__printf(1, 2) __noreturn void usage_error(const char *format, ...);
/* Rewrites one line of standard error, if that is a terminal. */
__printf(1, 2) void progress(const char *format, ...);
void progress_clear(void);
/* Prints @text folded to 80 columns, after @lead and then under its end. */
void print_wrapped(const char *lead, const char *text);

void *zalloc(size_t count, size_t size);
/* Starts a thread that leaves signals to the main one. */
pthread_t spawn(void *(*run)(void *), void *argument);

u64 now_ns(void);

/* A flag that threads can sleep on. Opening it is safe in a signal handler. */
struct latch {
	u32 open;
};

void latch_open(struct latch *latch);
void latch_close(struct latch *latch);
bool latch_is_open(const struct latch *latch);
/* Returns true once the latch is open, or false at @deadline_ns. */
bool latch_wait(struct latch *latch, u64 deadline_ns);

/* The first SIGINT or SIGTERM sets @interrupted and opens @attention; the second kills. */
extern struct latch interrupted, attention;
void catch_interrupts(void);

#endif /* UTIL_H */
