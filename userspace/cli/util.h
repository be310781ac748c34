/* SPDX-License-Identifier: GPL-2.0 */
/* What every file of the tool needs: the ABI, messages and small helpers. */
#ifndef UTIL_H
#define UTIL_H

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <common/abi_tables.h>

#include "message.h"

typedef __u64 u64;
typedef __u32 u32;

#define COUNT_OF(array)	(sizeof(array) / sizeof(*(array)))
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

/* For sorting: negative, zero or positive as @a is below, at or above @b. */
static inline int order_of(u64 a, u64 b)
{
	return (a > b) - (a < b);
}

static inline int compare_u64(const void *a, const void *b)
{
	return order_of(*(u64 *)a, *(u64 *)b);
}

static inline const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

static inline double quotient(double a, double b)
{
	return b ? a / b : 0;
}

static inline bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static inline void *allocated(void *memory)
{
	if (!memory)
		die("out of memory");
	return memory;
}

static inline void *zalloc(size_t count, size_t size)
{
	return allocated(calloc(count ?: 1, size));
}

static inline void *resize(void *memory, size_t count, size_t size)
{
	return allocated(reallocarray(memory, count, size));
}

/* An array that grows. All zeros is an empty one, and its owner frees .at. */
#define DECLARE_ARRAY(type, name)	struct { typeof(type) (*at); size_t count, room; } name

#define array_add(array, ...) do {						\
	typeof(array) _a = (array);						\
	if (_a->count == _a->room) {						\
		_a->room = 2 * _a->room + 8;					\
		_a->at = resize(_a->at, _a->room, sizeof(*_a->at));		\
	}									\
	_a->at[_a->count++] = __VA_ARGS__;					\
} while (0)

#define for_each(item, array) \
	for (__auto_type item = (array)->at;			\
	     item && item < (array)->at + (array)->count; item++)

/* qsort() may not be given a null pointer, even with nothing to sort. */
#define array_sort(array, compare) \
	qsort((array)->at ?: (void *)(array), (array)->count, sizeof(*(array)->at), compare)

#endif /* UTIL_H */
