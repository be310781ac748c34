// SPDX-License-Identifier: GPL-2.0
/*
 * Turns the scheduler's preempt notifiers on for the life of an emulated guest, and
 * the tracepoints that the CPU meter uses.
 *
 * Otherwise halfsync.ko patches the running scheduler for every load. When
 * one emulated CPU patches code that another is translating, QEMU can keep the
 * temporary breakpoint in its translation, and the guest dies of an int3. Guests
 * with one CPU, or with KVM, do without this.
 */
#include <linux/interrupt.h>
#include <linux/module.h>
#include <linux/preempt.h>
#include <linux/string.h>
#include <linux/tracepoint.h>

/* A tracepoint is patched for its first probe and its second, but not for a third. */
static void __init __maybe_unused add_two_probes(struct tracepoint *tracepoint, void *unused)
{
	static const char *const names[] = {
		"sched_switch", "hrtimer_expire_entry", "hrtimer_expire_exit", "softirq_entry",
		"softirq_exit",
	};

	if (match_string(names, ARRAY_SIZE(names), tracepoint->name) < 0)
		return;
	/* This function of the kernel's does nothing, and outlives us. insmod may try twice. */
	tracepoint_probe_register_may_exist(tracepoint, no_action, NULL);
	tracepoint_probe_register_may_exist(tracepoint, no_action, tracepoint);
}

static int __init patch_once_init(void)
{
#ifdef CONFIG_PREEMPT_NOTIFIERS
	preempt_notifier_inc();
#endif
#ifdef CONFIG_TRACEPOINTS
	for_each_kernel_tracepoint(add_two_probes, NULL);
#endif
	/* There is nothing to stay loaded for. */
	return -ECANCELED;
}
module_init(patch_once_init);

MODULE_DESCRIPTION("Spares an emulated guest from patching its scheduler again");
MODULE_LICENSE("GPL");
