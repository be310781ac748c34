// SPDX-License-Identifier: GPL-2.0
/*
 * Commits one bug on loading, to show that the checker meant to catch it fails
 * the run. Without the parameter it does nothing. Never load it outside a guest.
 */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/timer.h>

static char *bug = "none";
module_param(bug, charp, 0);
MODULE_PARM_DESC(bug,
		 "warn, panic, lockdep, rawnest, atomic-sleep, kasan, ubsan, leak, debugobjects or race");

static DEFINE_SPINLOCK(first_lock);
static DEFINE_SPINLOCK(second_lock);
static DEFINE_RAW_SPINLOCK(raw_lock);

/* Results go here, so that the compiler keeps the faulty code. */
static unsigned long sink;

static void plant_nothing(void)
{
}

static void plant_warning(void)
{
	WARN(1, "planted warning\n");
}

static void plant_panic(void)
{
	panic("planted panic");
}

static void take_both(spinlock_t *outer, spinlock_t *inner)
{
	spin_lock(outer);
	spin_lock(inner);
	spin_unlock(inner);
	spin_unlock(outer);
}

static void plant_lock_inversion(void)
{
	take_both(&first_lock, &second_lock);
	take_both(&second_lock, &first_lock);
}

/* Works on a stock kernel, and sleeps with preemption off on PREEMPT_RT. */
static void plant_raw_nesting(void)
{
	raw_spin_lock(&raw_lock);
	spin_lock(&first_lock);
	spin_unlock(&first_lock);
	raw_spin_unlock(&raw_lock);
}

static void plant_atomic_sleep(void)
{
	preempt_disable();
	might_sleep();
	preempt_enable();
}

static void plant_use_after_free(void)
{
	unsigned long *object = kzalloc(sizeof(*object), GFP_KERNEL | __GFP_NOFAIL);
	unsigned long *stale = object;

	OPTIMIZER_HIDE_VAR(stale);
	kfree(object);
	WRITE_ONCE(sink, *stale);
}

static void plant_wide_shift(void)
{
	unsigned int bits = BITS_PER_LONG;

	OPTIMIZER_HIDE_VAR(bits);
	WRITE_ONCE(sink, 1UL << bits);
}

/* Several objects, since a stale pointer to any one may survive on a stack. */
static void plant_leak(void)
{
	for (int i = 0; i < 16; i++)
		WRITE_ONCE(sink, (unsigned long)kzalloc(200, GFP_KERNEL));
}

static void never_fires(struct timer_list *timer)
{
}

static void plant_freed_timer(void)
{
	struct timer_list *timer = kzalloc(sizeof(*timer), GFP_KERNEL | __GFP_NOFAIL);

	timer_setup(timer, never_fires, 0);
	mod_timer(timer, jiffies + 3600 * HZ);
	kfree(timer);
}

static int race(void *unused)
{
	while (!kthread_should_stop()) {
		sink++;
		cond_resched();
	}
	return 0;
}

static void plant_race(void)
{
	struct task_struct *racers[2];

	for (int i = 0; i < ARRAY_SIZE(racers); i++)
		racers[i] = kthread_run(race, NULL, "planted/%d", i);
	ssleep(3);
	for (int i = 0; i < ARRAY_SIZE(racers); i++) {
		if (!IS_ERR(racers[i]))
			kthread_stop(racers[i]);
	}
}

static const struct {
	const char *name;
	void (*plant)(void);
} bugs[] = {
	{ "none", plant_nothing },
	{ "warn", plant_warning },
	{ "panic", plant_panic },
	{ "lockdep", plant_lock_inversion },
	{ "rawnest", plant_raw_nesting },
	{ "atomic-sleep", plant_atomic_sleep },
	{ "kasan", plant_use_after_free },
	{ "ubsan", plant_wide_shift },
	{ "leak", plant_leak },
	{ "debugobjects", plant_freed_timer },
	{ "race", plant_race },
};

static int __init planted_init(void)
{
	for (int i = 0; i < ARRAY_SIZE(bugs); i++) {
		if (!strcmp(bug, bugs[i].name)) {
			bugs[i].plant();
			return 0;
		}
	}
	pr_err("unknown bug '%s'\n", bug);
	return -EINVAL;
}
module_init(planted_init);

static void __exit planted_exit(void)
{
}
module_exit(planted_exit);

MODULE_DESCRIPTION("Deliberate bugs for testing the kernel's checkers");
MODULE_LICENSE("GPL");
