// SPDX-License-Identifier: GPL-2.0
#include "replay.h"
#include "table.h"
#include "trace.h"

/* Events of equal time keep their order, which is that of their addresses. */
static int compare_events(const void *a, const void *b)
{
	const struct replay_event *first = *(void **)a, *second = *(void **)b;

	return compare_u64(&first->time_ns, &second->time_ns) ?:
	       (first > second) - (first < second);
}

static bool in_time_order(const struct replay *replay)
{
	for (size_t i = 1; i < replay->count; i++)
		if (replay->events[i].time_ns < replay->events[i - 1].time_ns)
			return false;
	return true;
}

static void sort_by_time(struct replay *replay)
{
	struct replay_event **order = zalloc(replay->count, sizeof(*order));
	struct replay_event *sorted = zalloc(replay->count, sizeof(*sorted));

	for (size_t i = 0; i < replay->count; i++)
		order[i] = &replay->events[i];
	qsort(order, replay->count, sizeof(*order), compare_events);
	for (size_t i = 0; i < replay->count; i++)
		sorted[i] = *order[i];
	free(order);
	free(replay->events);
	replay->events = sorted;
}

struct replay replay_read(const char *path, const char *irq)
{
	struct input input = input_open(path);
	struct replay *replay = &input.replay;
	u64 first_ns, length_ns;

	if (is_trace(input.text))
		trace_read(&input, irq);
	else if (irq)
		input_refuse(&input, 0, "has no irq_handler_entry event, and a CSV takes no --irq");
	else
		table_read(&input);
	free(input.text);

	/* Say so, because a column of the gaps between events would look like this too. */
	if (!in_time_order(replay)) {
		complain("%s is not in time order, so its events were sorted", input.name);
		sort_by_time(replay);
	}
	first_ns = replay->events[0].time_ns;
	length_ns = replay->events[replay->count - 1].time_ns - first_ns;
	if (length_ns > ABI_YEAR)
		input_refuse(&input, 0, "lasts more than a year. " BARE_TIMES);
	for (size_t i = 0; i < replay->count; i++)
		replay->events[i].time_ns -= first_ns;
	return *replay;
}
