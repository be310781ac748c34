/* SPDX-License-Identifier: GPL-2.0 */
/* Pictures of the JSON that "load" and "sweep" print. */
#ifndef PLOT_H
#define PLOT_H

#include "document.h"

/* @title and @path may be NULL. A document that it cannot draw is a usage error. */
void plot_document(struct json_object *document, const char *title, const char *path);

#endif /* PLOT_H */
