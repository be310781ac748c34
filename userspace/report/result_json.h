/* SPDX-License-Identifier: GPL-2.0 */
/* All that a run measured, as JSON. */
#ifndef RESULT_JSON_H
#define RESULT_JSON_H

#include "document.h"

void put_result(struct json_object *to, const struct result *result,
		const struct list *percentiles);

#endif /* RESULT_JSON_H */
