// SPDX-License-Identifier: GPL-2.0
/*
 * A driver for QEMU's "edu" PCI device that defers its interrupts to a halfsync
 * queue. docs/driver-guide.md explains it.
 *
 * Each bit of the device's interrupt status stands for one request. Finishing a
 * request raises its bit again, until the wanted number of events has been raised.
 */
#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/module.h>
#include <linux/pci.h>

#include <halfsync.h>

#define EDU_IRQ_STATUS	0x24
#define EDU_IRQ_RAISE	0x60
#define EDU_IRQ_ACK	0x64
#define EDU_REQUESTS	32

static bool msi;
module_param(msi, bool, 0444);
MODULE_PARM_DESC(msi, "use MSI instead of INTx");
static unsigned long events = 100000;
module_param(events, ulong, 0444);
MODULE_PARM_DESC(events, "how many events to raise");
static unsigned int window = EDU_REQUESTS;
module_param(window, uint, 0444);
MODULE_PARM_DESC(window, "requests in flight, 1 to 32");
static unsigned int sleep_us;
module_param(sleep_us, uint, 0444);
MODULE_PARM_DESC(sleep_us, "how long the handler sleeps");
static bool moderate;
module_param(moderate, bool, 0444);
MODULE_PARM_DESC(moderate, "hold interrupts back for up to 85 us, where that pays");

struct edu {
	void __iomem *regs;
	struct halfsync_queue *queue;
	unsigned int irq;
	atomic_long_t tickets, raised, interrupts, handled;
	struct halfsync_item requests[EDU_REQUESTS];
};

static void edu_raise(struct edu *edu, unsigned int bit)
{
	if (atomic_long_inc_return(&edu->tickets) > events)
		return;
	atomic_long_inc(&edu->raised);
	iowrite32(BIT(bit), edu->regs + EDU_IRQ_RAISE);
}

/* The top half: hardirq context, on PREEMPT_RT too. */
static irqreturn_t edu_interrupt(int irq, void *data)
{
	struct edu *edu = data;

	atomic_long_inc(&edu->interrupts);
	return halfsync_interrupt(edu->queue, 0);
}

/* Acknowledges only what fits. The rest stays in the device for a later call. */
static void edu_fetch(void *data, u32 shard, struct halfsync_batch *batch, u32 budget)
{
	struct edu *edu = data;
	u32 pending = ioread32(edu->regs + EDU_IRQ_STATUS), taken = 0;

	for (; pending && batch->count < budget; pending &= pending - 1) {
		taken |= BIT(__ffs(pending));
		halfsync_batch_add(batch, &edu->requests[__ffs(pending)]);
	}
	if (taken)
		iowrite32(taken, edu->regs + EDU_IRQ_ACK);
}

/* This masks the line, so that must be neither shared, managed nor behind a slow bus. */
static void edu_mask(void *data, u32 shard, bool masked)
{
	struct edu *edu = data;

	if (masked)
		disable_irq_nosync(edu->irq);
	else
		enable_irq(edu->irq);
}

/* The bottom half: a thread, which may sleep. */
static void edu_run(void *data, struct halfsync_item *item)
{
	struct edu *edu = data;

	if (sleep_us)
		fsleep(sleep_us);
	atomic_long_inc(&edu->handled);
	edu_raise(edu, item - edu->requests);
}

static int edu_start_queue(struct edu *edu, struct device *dev)
{
	struct halfsync_queue_config config = HALFSYNC_QUEUE_DEFAULTS;

	config.name = "edu";
	config.data = edu;
	config.ops = (struct halfsync_ops) { .run = edu_run, .fetch = edu_fetch, .mask = edu_mask };
	config.shards = 1;
	config.depth = EDU_REQUESTS / 2;
	config.moderation_ns = moderate ? 85 * NSEC_PER_USEC : 0;
	edu->queue = devm_halfsync_create(dev, &config);
	if (IS_ERR(edu->queue))
		return PTR_ERR(edu->queue);
	return devm_request_irq(dev, edu->irq, edu_interrupt, IRQF_NO_THREAD, KBUILD_MODNAME, edu);
}

/* Runs once the queue is gone. Requests that it never fetched are still in the device. */
static void edu_stop(void *data)
{
	struct pci_dev *pdev = data;
	struct edu *edu = pci_get_drvdata(pdev);
	unsigned int left = hweight32(ioread32(edu->regs + EDU_IRQ_STATUS));

	iowrite32(~0U, edu->regs + EDU_IRQ_ACK);
	pci_info(pdev, "raised %ld handled %ld left %u\n",
		 atomic_long_read(&edu->raised), atomic_long_read(&edu->handled), left);
}

static int edu_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct edu *edu = devm_kzalloc(&pdev->dev, sizeof(*edu), GFP_KERNEL);
	int err;

	if (!edu)
		return -ENOMEM;
	if (!window || window > EDU_REQUESTS)
		return dev_err_probe(&pdev->dev, -EINVAL, "window must be 1 to 32\n");
	err = pcim_enable_device(pdev);
	if (err)
		return err;
	edu->regs = pcim_iomap(pdev, 0, 0);
	if (!edu->regs)
		return -ENOMEM;
	iowrite32(~0U, edu->regs + EDU_IRQ_ACK);
	pci_set_master(pdev);
	pci_set_drvdata(pdev, edu);
	err = msi ? pci_alloc_irq_vectors(pdev, 1, 1, PCI_IRQ_MSI) : 0;
	if (err < 0)
		return dev_err_probe(&pdev->dev, err, "no MSI\n");
	edu->irq = pci_irq_vector(pdev, 0);

	err = devm_add_action(&pdev->dev, edu_stop, pdev) ?: edu_start_queue(edu, &pdev->dev);
	if (err)
		return err;
	for (unsigned int bit = 0; bit < window; bit++)
		edu_raise(edu, bit);
	return 0;
}

static ssize_t counters_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct edu *edu = dev_get_drvdata(dev);
	struct halfsync_queue_stats stats;

	halfsync_read_stats(edu->queue, 0, &stats);
	return sysfs_emit(buf, "raised %ld\ninterrupts %ld\nhandled %ld\nthrottles %llu\n",
			  atomic_long_read(&edu->raised), atomic_long_read(&edu->interrupts),
			  atomic_long_read(&edu->handled), stats.throttles);
}
static DEVICE_ATTR_RO(counters);

static struct attribute *edu_attrs[] = { &dev_attr_counters.attr, NULL };
ATTRIBUTE_GROUPS(edu);

static const struct pci_device_id edu_ids[] = { { PCI_DEVICE(0x1234, 0x11e8) }, {} };
MODULE_DEVICE_TABLE(pci, edu_ids);

static struct pci_driver edu_driver = {
	.name = KBUILD_MODNAME,
	.id_table = edu_ids,
	.probe = edu_probe,
	.dev_groups = edu_groups,
};
module_pci_driver(edu_driver);

MODULE_DESCRIPTION("Sample driver for the halfsync queue: QEMU's edu device");
MODULE_LICENSE("GPL");
