// SPDX-License-Identifier: GPL-2.0
/*
 * Most kernels charge an interrupt to the task that it interrupted, so a loop's
 * CPU time would include part of the load. Each loop times its own laps instead:
 * what a lap takes beyond the usual went to somebody else.
 *
 * The loops are processes, since the CPU cost of a load includes this one's threads.
 */
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "background.h"
#include "device/device.h"
#include "system/machine.h"
#include "system/waiting.h"

#define LAP_STEPS	1000
#define TRIAL_LAPS	32
/* No interrupt is over sooner, so a lap that is less late was merely slow. */
#define INTERRUPT_NS	500

struct loop {
	pid_t pid;
	unsigned int cpu;
	u64 kept_ns;		/* written by the loop, and read by the tool */
} __attribute__((__aligned__(64)));

/* In memory that the processes share. */
struct background {
	unsigned int count;
	struct loop loops[HALFSYNC_MAX_SHARDS];
};

/* Runs a lap. Returns the time since @last_ns, and moves that on. */
static u64 run_lap(u64 *last_ns)
{
	u64 began_ns = *last_ns;

	for (int step = 0; step < LAP_STEPS; step++)
		asm volatile("" : "+r"(step));
	*last_ns = now_ns();
	return *last_ns - began_ns;
}

/* It ends by SIGKILL: from background_stop(), or because the tool has gone. */
static __noreturn void run_loop(struct loop *loop, pid_t tool)
{
	u64 last_ns = 0, usual_ns = NEVER;
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	prctl(PR_SET_NAME, "background");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != tool)
		_exit(EXIT_SUCCESS);
	machine_pin_thread(loop->cpu);
	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ });
	setpriority(PRIO_PROCESS, 0, 0);
	for (int lap = 0; lap < TRIAL_LAPS; lap++)
		usual_ns = smaller(usual_ns, run_lap(&last_ns));
	/* This lets go of the pipeline, and tells add_loop() that we are running. */
	closefrom(0);
	for (;;) {
		u64 lap_ns = run_lap(&last_ns);

		if (lap_ns > usual_ns + larger(usual_ns / 4, INTERRUPT_NS))
			lap_ns = usual_ns;
		__atomic_store_n(&loop->kept_ns, loop->kept_ns + lap_ns, __ATOMIC_RELAXED);
	}
}

static void add_loop(struct background *background, unsigned int cpu)
{
	pid_t tool = getpid(), pid;
	struct loop *loop;
	int running[2];

	for (loop = background->loops; loop < background->loops + background->count; loop++)
		if (loop->cpu == cpu)
			return;
	loop->cpu = cpu;
	pid = pipe(running) ?: fork();
	if (pid < 0)
		die("cannot start the loop of --background: %m");
	if (!pid)
		run_loop(loop, tool);
	loop->pid = pid;
	background->count++;
	close(running[1]);
	TEMP_FAILURE_RETRY(read(running[0], &(char){ 0 }, 1));
	close(running[0]);
}

struct background *background_start(int fd)
{
	struct background *background = mmap(NULL, sizeof(*background), PROT_READ | PROT_WRITE,
					     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct halfsync_stats whole, shard;

	if (background == MAP_FAILED)
		die("out of memory");
	device_stats(fd, HALFSYNC_ID_SELF, &whole);
	for (u32 i = 0; i < whole.config.shards && device_shard(fd, &whole, i, &shard); i++)
		add_loop(background, shard.cpu);
	return background;
}

unsigned int background_loops(const struct background *background)
{
	return background->count;
}

u64 background_kept_ns(const struct background *background)
{
	u64 kept_ns = 0;

	for (unsigned int i = 0; i < background->count; i++)
		kept_ns += __atomic_load_n(&background->loops[i].kept_ns, __ATOMIC_RELAXED);
	return kept_ns;
}

void background_stop(struct background *background)
{
	for (unsigned int i = 0; i < background->count; i++) {
		kill(background->loops[i].pid, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(background->loops[i].pid, NULL, 0));
	}
	munmap(background, sizeof(*background));
}
