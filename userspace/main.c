// SPDX-License-Identifier: GPL-2.0
#include "commands/commands.h"
#include "system/machine.h"

#define VERSION	"1.0.0"

static const struct command *const commands[] = {
	&demo_command, &load_command, &timeline_command, &stat_command, &top_command,
	&watch_command, &compare_command, &size_command, &sweep_command, &plot_command,
	&diff_command, &bench_command,
};

static void print_help(FILE *to)
{
	fputs("usage: halfsync COMMAND [OPTION]...\n\n"
	      "Shows and measures how an interrupt hands work to a thread.\n\n", to);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		fprintf(to, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
	fputs("\n'halfsync COMMAND --help' lists the options. Values take units: 100k, 200us, 4KiB.\n"
	      "The exit status is 0 on success, 1 on a failed check and 2 on bad usage.\n\n"
	      "example: halfsync load --rate 5k --sleep 200us\n", to);
}

static int dispatch(const char *name, char **arguments)
{
	const char *names[COUNT_OF(commands) + 1] = { };
	const struct command *command;

	for (size_t i = 0; i < COUNT_OF(commands); i++)
		names[i] = commands[i]->name;
	command = commands[choose_word("command", name, names)];
	command_name = command->name;
	/* Refuses a bad HALFSYNC_CLOCK before a run, not in its report. */
	machine_clock();
	return command->run(arguments);
}

int main(int argc, char **argv)
{
	int status = EXIT_SUCCESS;

	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "help") && argc > 2)
		status = dispatch(argv[2], (char *[]){ strdupa("--help"), NULL });
	else if (!strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))
		print_help(stdout);
	else if (!strcmp(argv[1], "--version"))
		puts("halfsync " VERSION);
	else
		status = dispatch(argv[1], argv + 2);
	if (fflush(stdout) || ferror(stdout))
		die("cannot write the output: %m");
	return status;
}
