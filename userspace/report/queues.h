/* SPDX-License-Identifier: GPL-2.0 */
/* Drivers' queues, which show themselves in debugfs and not through the device. */
#ifndef QUEUES_H
#define QUEUES_H

#include "document.h"

/*
 * An array with an object for each queue, as "stat --json" prints it. It leaves out
 * the queues of pipelines, and is empty without debugfs. The caller puts it.
 */
struct json_object *queues_read(void);
/* The device, or -1 if there are @queues to show and only embedded copies are loaded. */
int queues_open_device(json_object *queues);

/* A member of a queue, or of one of its parts; 0 or "" if there is none. */
u64 queue_number(json_object *part, const char *name);
const char *queue_text(json_object *part, const char *name);
/* True if @name is the queue's NAME or its MODULE/NAME. */
bool queue_is_called(json_object *queue, const char *name);

/* Its name and main settings, on one line. */
void report_queue_title(FILE *to, json_object *queue);
void report_queue(json_object *queue);

#define for_each_element(element, array) \
	for (size_t place = 0; ((element) = json_object_array_get_idx(array, place)); place++)

#endif /* QUEUES_H */
