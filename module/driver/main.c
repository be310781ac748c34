// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading. */
#include <linux/module.h>
#include <linux/suspend.h>

#include "chardev.h"
#include "common/budget.h"
#include "common/meter.h"
#include "debugfs.h"
#include "lifecycle.h"
#include "params.h"
#include "pipeline.h"

static struct pipeline *default_pipeline;

/* Suspend disables our lines but not our timers, and a busy generator would keep them going. */
static int power_changed(struct notifier_block *block, unsigned long action, void *unused)
{
	pipelines_pause(action == PM_SUSPEND_PREPARE || action == PM_HIBERNATION_PREPARE ||
			action == PM_RESTORE_PREPARE);
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = { .notifier_call = power_changed };

static int __init halfsync_init(void)
{
	struct halfsync_create *request = params_request();
	int err;

	budget_init();
	pace_init();
	err = sim_module_init();
	if (err)
		return err;
	debugfs_add_root();

	default_pipeline = pipeline_create(request, true);
	if (IS_ERR(default_pipeline)) {
		pr_err("%s\n", request->error);
		err = PTR_ERR(default_pipeline);
		goto err_remove_root;
	}
	err = register_pm_notifier(&power_notifier);
	if (err)
		goto err_destroy_default;
	/* Last of all that can fail: from here on, anybody may open it. */
	err = chardev_register(default_pipeline);
	if (err)
		goto err_unregister_notifier;
	pipeline_start(default_pipeline);
	return 0;

err_unregister_notifier:
	unregister_pm_notifier(&power_notifier);
err_destroy_default:
	pipeline_destroy(default_pipeline);
err_remove_root:
	debugfs_remove_root();
	sim_module_exit();
	pace_exit();
	return err;
}

/* Open files and other drivers' queues pin the module, so only "default" is left. */
static void __exit halfsync_exit(void)
{
	chardev_unregister();
	unregister_pm_notifier(&power_notifier);
	pipeline_destroy(default_pipeline);
	debugfs_remove_root();
	meter_exit();
	sim_module_exit();
	pace_exit();
}

module_init(halfsync_init);
module_exit(halfsync_exit);

MODULE_DESCRIPTION("A bounded queue from hard interrupts to threads, and a device to measure it");
MODULE_LICENSE("GPL");
MODULE_VERSION("1.0.0");
