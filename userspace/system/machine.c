// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <sys/utsname.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "cli/words.h"
#include "idle.h"
#include "machine.h"

const char *const clock_names[] = {
	[CLOCK_WALL] = "wall",
	[CLOCK_EMULATED] = "emulated",
	[CLOCK_INSTRUCTIONS] = "instructions",
	[3] = NULL,
};

static bool cpu_is_emulated(void)
{
#ifdef __x86_64__
	unsigned int leaves, vendor[3];

	__cpuid(0x40000000, leaves, vendor[0], vendor[1], vendor[2]);
	return !memcmp(vendor, "TCGTCGTCGTCG", sizeof(vendor));
#else
	return false;
#endif
}

/* A guest cannot tell that its clock counts instructions, so scripts/vm says. */
enum clock_kind machine_clock(void)
{
	const char *told = getenv("HALFSYNC_CLOCK");

	if (told && *told)
		return choose_word("HALFSYNC_CLOCK", told, clock_names);
	return cpu_is_emulated() ? CLOCK_EMULATED : CLOCK_WALL;
}

const char *machine_kernel(void)
{
	static struct utsname names;

	uname(&names);
	return names.release;
}

static const cpu_set_t *allowed_cpus(void)
{
	static cpu_set_t allowed;

	if (!CPU_COUNT(&allowed) && sched_getaffinity(0, sizeof(allowed), &allowed))
		die("cannot list the CPUs: %m");
	return &allowed;
}

unsigned int machine_cpus(void)
{
	return CPU_COUNT(allowed_cpus());
}

unsigned int machine_cpu(unsigned int nth)
{
	unsigned int cpu = 0;

	for (nth %= machine_cpus(); !CPU_ISSET(cpu, allowed_cpus()) || nth--; cpu++)
		;
	return cpu;
}

/* Failure means that the CPU has gone offline, and then any other will do. */
void machine_pin_thread(unsigned int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
}

u64 machine_context_switches(void)
{
	FILE *file = fopen("/proc/stat", "re");
	char line[256];
	u64 count = 0;

	if (!file)
		return 0;
	while (fgets(line, sizeof(line), file) && sscanf(line, "ctxt %llu", &count) != 1)
		;
	fclose(file);
	return count;
}

const char *machine_file(const char *path)
{
	FILE *file = fopen(path, "re");
	static char line[256];

	if (!file || !fgets(line, sizeof(line), file))
		line[0] = '\0';
	if (file)
		fclose(file);
	line[strcspn(line, "\n")] = '\0';
	return line;
}

void machine_print(void)
{
	static const char *const meanings[] = {
		[CLOCK_WALL] = "wall clock",
		[CLOCK_EMULATED] = "emulated: hardware is much faster",
		[CLOCK_INSTRUCTIONS] = "emulated: 1ns is one instruction",
	};

	printf("Linux %s, %u CPU%s, %s\n", machine_kernel(), machine_cpus(),
	       plural(machine_cpus()), meanings[machine_clock()]);
	idle_print();
}
