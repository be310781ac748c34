// SPDX-License-Identifier: GPL-2.0
#include <curses.h>

#include "commands.h"
#include "report/overview.h"
#include "report/queues.h"
#include "system/waiting.h"

#define FIRST_INTERVAL_NS	(200 * ABI_MS)

struct view {
	u64 interval_ns;
	u64 count;
	int fd;
	struct snapshot *before, *now;
	int first_line;
};

static const struct cli_option options[] = {
	{ OPTION(struct view, interval_ns, "interval", "T", "time between updates (1s)"),
	  .unit = UNIT_TIME, .min = 10 * ABI_MS, .max = 3600 * ABI_SECOND },
	{ OPTION(struct view, count, "count", "N", "stop after N updates (1 when piped)"),
	  .min = 1, .max = NEVER },
	{ }
};

static void advance(struct view *view)
{
	snapshot_free(view->before);
	view->before = view->now;
	view->now = snapshot_take(view->fd);
}

static void draw(struct view *view)
{
	char *text, *rest;
	int lines = 0;
	size_t size;
	FILE *page = open_memstream(&text, &size);

	if (!page)
		die("out of memory");
	overview_write(page, COLS, view->fd, view->before, view->now);
	fclose(page);
	for (size_t i = 0; i < size; i++)
		lines += text[i] == '\n';
	view->first_line = smaller(view->first_line, excess(lines, LINES - 1));

	erase();
	rest = text;
	for (int row = -view->first_line; *rest && row < LINES - 1; row++) {
		const char *line = strsep(&rest, "\n");

		attrset(line[0] == ' ' ? A_NORMAL : A_BOLD);
		if (row >= 0)
			mvaddnstr(row, 0, line, COLS);
	}
	attrset(A_REVERSE);
	mvaddnstr(LINES - 1, 0, lines < LINES ? " q quits " : " q quits, arrows scroll ", COLS);
	refresh();
	free(text);
}

/* False to quit. */
static bool handle_keys(struct view *view, u64 until_ns)
{
	for (u64 now = now_ns(); now < until_ns; now = now_ns()) {
		int key;

		timeout((until_ns - now) / ABI_MS + 1);
		key = getch();
		if (key == 'q' || key == 'Q' || latch_is_open(&interrupted))
			return false;
		/* Without a keyboard, getch() returns at once. */
		if (key == ERR)
			latch_wait(&interrupted, smaller(until_ns, now + 100 * ABI_MS));
		if (key == KEY_DOWN || key == KEY_NPAGE)
			view->first_line += key == KEY_DOWN ? 1 : LINES - 1;
		if (key == KEY_UP || key == KEY_PPAGE)
			view->first_line = excess(view->first_line, key == KEY_UP ? 1 : LINES - 1);
		if (key != ERR)
			draw(view);
	}
	return true;
}

static void restore_terminal(void)
{
	endwin();
}

static void show_live(struct view *view)
{
	u64 wait_ns = smaller(view->interval_ns, FIRST_INTERVAL_NS);

	if (!newterm(NULL, stdout, stdin))
		die("cannot drive the terminal '%s': set TERM, or pipe the output",
		    getenv("TERM") ?: "");
	atexit(restore_terminal);
	cbreak();
	noecho();
	keypad(stdscr, TRUE);
	curs_set(0);
	latch_wait(&interrupted, now_ns() + wait_ns);
	for (u64 left = view->count ?: NEVER; left; left--) {
		advance(view);
		draw(view);
		if (!handle_keys(view, now_ns() + view->interval_ns))
			break;
	}
}

static void show_plain(struct view *view)
{
	for (u64 left = view->count ?: 1; left; left--) {
		if (latch_wait(&interrupted, now_ns() + view->interval_ns))
			break;
		advance(view);
		overview_write(stdout, 80, view->fd, view->before, view->now);
		if (left > 1)
			putchar('\n');
		fflush(stdout);
	}
}

static int run(char **arguments)
{
	struct view view = { .interval_ns = ABI_SECOND };
	const struct option_group groups[] = { { "Options", options, .values = &view }, { } };
	json_object *queues;

	options_parse(&top_command, arguments, groups);
	queues = queues_read();
	view.fd = queues_open_device(queues);
	json_object_put(queues);
	catch_interrupts();
	advance(&view);
	if (isatty(STDOUT_FILENO))
		show_live(&view);
	else
		show_plain(&view);
	snapshot_free(view.before);
	snapshot_free(view.now);
	if (view.fd >= 0)
		close(view.fd);
	return EXIT_SUCCESS;
}

const struct command top_command = {
	.name = "top",
	.summary = "Show rates, queues, workers, losses and latency, live",
	.example = "--interval 500ms",
	.run = run,
};
