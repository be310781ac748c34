// SPDX-License-Identifier: GPL-2.0
/* Failure reports. */
#include <stdarg.h>

#include "support.h"

static char context[512];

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
