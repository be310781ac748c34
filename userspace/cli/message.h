/* SPDX-License-Identifier: GPL-2.0 */
/* Errors, progress and folded text. */
#ifndef MESSAGE_H
#define MESSAGE_H

#define __printf(format_at, first)	__attribute__((__format__(printf, format_at, first)))
#define __noreturn			__attribute__((__noreturn__))

#define EXIT_USAGE	2

/* The subcommand being run, for messages. */
extern const char *command_name;

/* Ends a line of standard error with @text, whose control characters cannot reach a terminal. */
void put_visibly(const char *text);
__printf(1, 2) void complain(const char *format, ...);
__printf(1, 2) __noreturn void die(const char *format, ...);
__printf(1, 2) __noreturn void usage_error(const char *format, ...);
/* As sprintf(), into memory that the caller frees. */
__printf(1, 2) char *formatted(const char *format, ...);
/* Rewrites one line of standard error, if that is a terminal. */
__printf(1, 2) void progress(const char *format, ...);
void progress_clear(void);
/* Prints @text folded to 80 columns, after @lead and then under its end. */
void print_wrapped(const char *lead, const char *text);

#endif /* MESSAGE_H */
