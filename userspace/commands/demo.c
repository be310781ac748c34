// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <sys/syscall.h>

#include "commands.h"
#include "device/advice.h"
#include "report/report.h"

static __printf(1, 2) void say(const char *format, ...)
{
	va_list arguments;
	char text[600];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	putchar('\n');
	print_wrapped("", text);
}

/* Prints a command line and runs it, so that the reader can repeat it and vary it. */
static void show(const struct command *command, const char *options)
{
	char *words[LIST_MAX];
	int status;

	printf("\n$ halfsync %s %s\n", command->name, options);
	fflush(stdout);
	split_words(strdupa(options), words);
	status = command->run(words);
	if (status || latch_is_open(&interrupted))
		exit(status);
}

/* The story would be false without its measurement, so a failure or Ctrl-C ends it. */
static struct result *measure(struct load load)
{
	struct result *result = run_load(&load);

	if (result->interrupted)
		report_result(result, NULL);
	report_faults(result);
	if (!result_ok(result) || result->interrupted)
		exit(result_ok(result) ? EXIT_SUCCESS : EXIT_FAILURE);
	return result;
}

static void timeline(void)
{
	say("An interrupt's handler, the top half, may not sleep, and holds up its CPU while it runs. So it only queues the event and wakes a thread. That is the bottom half, and it does the work. Here is one event, with time running from left to right:");
	show(&timeline_command, "--count 1 --work 20us");
}

static void sleeping(void)
{
	say("Now each handler sleeps. A threaded interrupt, 'oneshot', has one thread, so the other events wait in the device. halfsync replaces a worker that sleeps.");
	show(&timeline_command, "--rate 500 --count 3 --sleep 5ms --mechanisms oneshot,halfsync");
}

#define OVERLOAD	"--source write --rate 2k --sleep 2ms --workers 1 --depth 16"

static void overload(void)
{
	static const char *const effects[] = {
		[HALFSYNC_BACKPRESSURE] = "the writer waits",
		[HALFSYNC_REJECT] = "the newest is refused",
		[HALFSYNC_DROP_OLDEST] = "the oldest is dropped",
		[HALFSYNC_SAMPLE] = "one in ten gets in",
		[HALFSYNC_CALLER_RUNS] = "the writer helps out",
	};
	struct load load = load_from(OVERLOAD);

	say("A writer offers four times what the one worker can serve. The queue is bounded, so something must give, and --policy chooses what. Each row sums up a run of 'halfsync load " OVERLOAD " --policy P'.");
	printf("\n  %-13s %7s %5s %8s %7s %8s\n", "policy", "offered", "done", "rejected",
	       "evicted", "p50 wait");
	for (u64 policy = 0; policy < COUNT_OF(effects); policy++) {
		const struct halfsync_counters *n;
		struct result *result;

		load.config.policy = policy;
		result = measure(load);
		n = &result->stats.counters;
		printf("  %-13s %7llu %5llu %8llu %7llu %8s  %s\n", policy_names[policy],
		       n->offered, n->completed, n->rejected, n->evicted,
		       show_time(result_latency(result, HALFSYNC_SPAN_START, P50)).s,
		       effects[policy]);
		fflush(stdout);
		free(result);
	}
	say("In every row the outcomes add up to the offers: nothing is lost silently.");
}

static void mechanisms(void)
{
	say("Linux has several ways to defer work. Here each gets the same events, and one in a hundred sleeps. Where one thread serves them all, p99 shows the events stuck behind the sleeper.");
	show(&compare_command, "--rate 2k --sleep 20ms@1% --shards 1 --warmup 100ms");
}

static void run_parents(struct load load)
{
	struct result *result = measure(load);
	const struct halfsync_counters *n = &result->stats.counters;

	printf("\n  %llu of %llu parents completed and %llu gave up, in %s\n", n->completed,
	       n->offered, n->expired, show_time(result->elapsed_ns).s);
	free(result);
}

#define PARENTS	"--count 8 --burst 8 --children 2 --sleep 1ms --shards 1 --workers 4"

static void deadlock(void)
{
	say("Eight events arrive at a pool of four workers. Each queues two children on the same pool and waits for them. Soon every worker is waiting, and none is left to run a child. A real service would hang for good; these parents give up after a second. The load is 'halfsync load " PARENTS " --child-mode block'.");
	run_parents(load_from(PARENTS " --child-mode block"));
	say("With --child-mode continue, a parent gives its worker back, and is resumed when its last child ends. The load and the pool are the same.");
	run_parents(load_from(PARENTS " --child-mode continue"));
}

/* The whole story is every chapter but the last. */
static const struct chapter {
	const char *name;
	const char *title;
	void (*tell)(void);
} chapters[] = {
	{ "timeline", "From an interrupt to a thread", timeline },
	{ "sleep", "Handlers may sleep", sleeping },
	{ "overload", "When the queue is full", overload },
	{ "mechanisms", "The mechanisms side by side", mechanisms },
	{ "deadlock", "A pool that waits for itself", deadlock },
};

static void tell(const struct chapter *chapter)
{
	printf("\n== %s ==\n", chapter->title);
	chapter->tell();
}

static void unload_module(void)
{
	if (syscall(SYS_delete_module, "halfsync", O_NONBLOCK))
		complain("the module stays loaded: %m");
}

/* Borrows the module in the working directory if none is loaded. */
static void ensure_module(void)
{
	int fd = module_is_loaded() ? -1 : open(LOCAL_MODULE, O_RDONLY | O_CLOEXEC);

	if (fd >= 0) {
		if (syscall(SYS_finit_module, fd, "", 0))
			explain_load_failure(errno);
		close(fd);
		atexit(unload_module);
		puts("Loaded " LOCAL_MODULE " for this demo.");
	}
	close(device_open(O_WRONLY));
}

static int run(char **arguments)
{
	const char *name = *options_parse(&demo_command, arguments, &(struct option_group){ });
	const char *names[COUNT_OF(chapters) + 1] = { };
	const struct chapter *chosen;

	for (size_t i = 0; i < COUNT_OF(chapters); i++)
		names[i] = chapters[i].name;
	chosen = name ? &chapters[choose_word("chapter", name, names)] : NULL;
	catch_interrupts();
	ensure_module();
	if (chosen) {
		tell(chosen);
		return EXIT_SUCCESS;
	}
	for (size_t i = 0; i < COUNT_OF(chapters) - 1; i++)
		tell(&chapters[i]);
	say("Next: 'halfsync demo deadlock', or a load of your own: 'halfsync load --help'.");
	return EXIT_SUCCESS;
}

const struct command demo_command = {
	.name = "demo",
	.operand = "[timeline|sleep|overload|mechanisms|deadlock]",
	.summary = "Tell the story of a hand-off, from live measurements",
	.example = "deadlock",
	.run = run,
};
