// SPDX-License-Identifier: GPL-2.0
/*
 * Turns the scheduler's preempt notifiers on for the life of an emulated guest.
 *
 * Otherwise each load and unload of halfsync.ko patches the running scheduler. When
 * one emulated CPU patches code that another is translating, QEMU can keep the
 * temporary breakpoint in its translation, and the guest dies of an int3. Guests
 * with one CPU, or with KVM, do without this.
 */
#include <linux/module.h>
#include <linux/preempt.h>

static int __init patch_once_init(void)
{
#ifdef CONFIG_PREEMPT_NOTIFIERS
	preempt_notifier_inc();
#endif
	/* There is nothing to stay loaded for. */
	return -ECANCELED;
}
module_init(patch_once_init);

MODULE_DESCRIPTION("Spares an emulated guest from patching its scheduler again");
MODULE_LICENSE("GPL");
