// SPDX-License-Identifier: GPL-2.0
/*
 * Lets an emulated x86 guest with several CPUs survive a change to its running kernel.
 *
 * The kernel switches a tracepoint or a preempt notifier on by patching its own code,
 * with an int3 in the place meanwhile. If another emulated CPU translates that code just
 * then, QEMU can keep the int3 in its translation after it is gone from memory, and the
 * guest would die of it. Guests with one CPU, or with KVM, do without this module.
 */
#include <linux/interrupt.h>
#include <linux/kdebug.h>
#include <linux/module.h>
#include <linux/tracepoint.h>
#include <linux/version.h>

#ifdef CONFIG_X86
#include <asm/text-patching.h>

static unsigned int mended;	/* any CPU adds to it; a lost count does no harm */
module_param(mended, uint, 0444);
MODULE_PARM_DESC(mended, "stale translations dropped so far");

/* Any write makes QEMU translate afresh. This one changes nothing. Interrupts are off. */
static void touch_code(u8 *code)
{
	unsigned long cr0 = read_cr0();

	asm volatile("mov %1, %%cr0; lock orb $0, %0; mov %2, %%cr0"
		     : "+m" (*code) : "r" (cr0 & ~X86_CR0_WP), "r" (cr0) : "memory", "cc");
}

static int drop_stale_int3(struct notifier_block *block, unsigned long cause, void *data)
{
	struct pt_regs *regs = ((struct die_args *)data)->regs;
	u8 *code;

	if (cause != DIE_INT3 || user_mode(regs))
		return NOTIFY_DONE;
	code = (u8 *)regs->ip - INT3_INSN_SIZE;
	if (READ_ONCE(*code) == INT3_INSN_OPCODE)
		return NOTIFY_DONE;
	touch_code(code);
	regs->ip = (unsigned long)code;
	data_race(mended++);	/* see above */
	return NOTIFY_STOP;
}

/* A tracepoint is patched for its first probe and its second, but not for a third. */
static void __init __maybe_unused add_two_probes(struct tracepoint *tracepoint, void *unused)
{
	static const char *const names[] = {
		"sched_switch", "sched_waking", "hrtimer_expire_entry", "hrtimer_expire_exit",
		"softirq_entry", "softirq_exit", "irq_handler_entry", "irq_handler_exit",
	};

	if (match_string(names, ARRAY_SIZE(names), tracepoint->name) < 0)
		return;
	tracepoint_probe_register(tracepoint, no_action, NULL);
	tracepoint_probe_register(tracepoint, no_action, tracepoint);
}

static int __init stale_int3_init(void)
{
	static struct notifier_block block = { .notifier_call = drop_stale_int3 };

	/*
	 * In Linux 6.1 the kprobes code sees a stale int3 first, and retries it for ever. So
	 * make the changes that halfsync.ko needs now, while little else runs, and keep them.
	 */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0) && defined(CONFIG_TRACEPOINTS)
	for_each_kernel_tracepoint(add_two_probes, NULL);
#ifdef CONFIG_PREEMPT_NOTIFIERS
	preempt_notifier_inc();
#endif
#endif
	return register_die_notifier(&block);
}
module_init(stale_int3_init);
#endif

MODULE_DESCRIPTION("Works around QEMU keeping an int3 that the kernel has removed");
MODULE_LICENSE("GPL");
