// SPDX-License-Identifier: GPL-2.0
/* replay_dump FILE [IRQ]: prints each event as the tool reads it, with "-" for a missing column. */
#include "replay/replay.h"

static void print_column(bool present, u64 value)
{
	if (present)
		printf(" %llu", value);
	else
		fputs(" -", stdout);
}

int main(int argc, char **argv)
{
	struct replay replay = replay_read(argv[1], argc > 2 ? argv[2] : NULL);

	for (struct replay_event *e = replay.events; e < replay.events + replay.count; e++) {
		printf("%llu", e->time_ns);
		print_column(replay.has_work, e->work_ns);
		print_column(replay.has_sleep, e->sleep_ns);
		print_column(replay.keys, e->key);
		putchar('\n');
	}
	free(replay.events);
	return 0;
}
