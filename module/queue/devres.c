// SPDX-License-Identifier: GPL-2.0
/*
 * A queue as a managed resource.
 *
 * Those are released in reverse order. The queue is made before its interrupt is
 * requested, and so is destroyed after that is freed, which is right. But it must also
 * be drained before then, or a worker might unmask a line that is gone. So the drain is
 * a second resource, which is added last of all, as the driver is about to be unbound.
 */
#include <halfsync.h>
#include <linux/device.h>

struct managed_queue {
	struct halfsync_queue *queue;
	struct device *dev;
	struct notifier_block notifier;
	struct halfsync_queue **drain;	/* the second resource, until it is added */
};

static void drain(struct device *dev, void *resource)
{
	/* Unlike halfsync_drain(), this waits whatever signals arrive. */
	halfsync_disable(*(struct halfsync_queue **)resource);
}

static int bus_event(struct notifier_block *notifier, unsigned long event, void *dev)
{
	struct managed_queue *managed = container_of(notifier, struct managed_queue, notifier);

	if (dev == managed->dev && managed->drain &&
	    (event == BUS_NOTIFY_UNBIND_DRIVER || event == BUS_NOTIFY_DRIVER_NOT_BOUND)) {
		devres_add(dev, managed->drain);
		managed->drain = NULL;
	}
	return NOTIFY_DONE;
}

static void destroy(void *data)
{
	struct managed_queue *managed = data;

	if (managed->dev->bus)
		bus_unregister_notifier(managed->dev->bus, &managed->notifier);
	devres_free(managed->drain);
	halfsync_destroy(managed->queue);
}

struct halfsync_queue *devm_halfsync_create(struct device *dev,
					    const struct halfsync_queue_config *config)
{
	struct managed_queue *managed = devm_kzalloc(dev, sizeof(*managed), GFP_KERNEL);
	int err;

	if (!managed)
		return ERR_PTR(-ENOMEM);
	managed->dev = dev;
	managed->notifier.notifier_call = bus_event;
	managed->queue = halfsync_create(config, NULL);
	if (IS_ERR(managed->queue))
		return managed->queue;
	err = devm_add_action_or_reset(dev, destroy, managed);
	if (err)
		return ERR_PTR(err);

	managed->drain = devres_alloc(drain, sizeof(*managed->drain), GFP_KERNEL);
	if (!managed->drain)
		return ERR_PTR(-ENOMEM);
	*managed->drain = managed->queue;
	err = dev->bus ? bus_register_notifier(dev->bus, &managed->notifier) : 0;
	return err ? ERR_PTR(err) : managed->queue;
}
