/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the JSON that the tool has saved. A mistake in it is a usage error. */
#ifndef SAVED_H
#define SAVED_H

#include "report/document.h"
#include "report/requirement.h"

/* A document or a part of one, with the file that messages should name. */
struct saved {
	json_object *json;
	const char *file;
};

struct documents {
	struct saved *at;
	size_t count, room;
};

/* Adds every document in @file, which is "-" for standard input. */
void saved_read(const char *file, struct documents *documents);
void documents_free(struct documents *documents);

/* @path is a JSON pointer, such as "/config/rate". A null member counts as absent. */
bool saved_has(struct saved in, const char *path);
struct saved saved_member(struct saved in, const char *path, json_type type);
double saved_number(struct saved in, const char *path);
const char *saved_string(struct saved in, const char *path);
bool saved_is(struct saved in, const char *path, const char *text);
/* Of an array. */
size_t saved_length(struct saved array);
struct saved saved_at(struct saved array, size_t index);

/* A load as far as its "config" tells: a replay has a count and a mean, but no events. */
struct saved_load {
	struct load load;
	struct replay replay;
	u64 replay_crc;
};

void saved_load(struct saved run, struct saved_load *out);
struct requirement saved_requirement(struct saved run);

#endif /* SAVED_H */
