/* SPDX-License-Identifier: GPL-2.0 */
/* What the readers share: a file's lines in, its events out, and the way to refuse it. */
#ifndef INPUT_H
#define INPUT_H

#include "events.h"

/**
 * struct input - a file that is being read
 * @name: for messages
 * @text: all of it, with a null after it and none in it
 * @next: the start of the next line
 * @line: the number of the line before that, from 1
 * @replay: the events so far, with the file's own times
 * @room: how many fit in its array
 */
struct input {
	const char *name;
	char *text;
	char *next;
	size_t line;
	struct replay replay;
	size_t room;
};

/* Reads all of @path, which must be text. The caller frees &input.text. */
struct input input_open(const char *path);
/* Goes back to the first line, and forgets the events. */
void input_rewind(struct input *input);
/* Returns the next line, or NULL. @length leaves out its ending: LF, CR LF or CR. */
char *input_line(struct input *input, size_t *length);
void input_add(struct input *input, struct replay_event event);
/* Exits with a usage error that names the file and, unless it is 0, the @line. */
__printf(3, 4) __noreturn void input_refuse(const struct input *input, size_t line,
					    const char *format, ...);
/*
 * Reads a time, to the nearest nanosecond. A number without a unit counts in
 * @bare_ns. Returns NULL or the mistake.
 */
const char *input_time(const char *text, u64 bare_ns, u64 *ns);

#endif /* INPUT_H */
