// SPDX-License-Identifier: GPL-2.0
/*
 * The recipes of docs/driver-guide.md that the samples do not need, on QEMU's edu device,
 * with an embedded queue. As in the edu sample, each bit of the interrupt status is a
 * request, and finishing one raises it again.
 */
#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/module.h>
#include <linux/pci.h>

#include <halfsync.h>

#define EDU_IRQ_STATUS	0x24
#define EDU_IRQ_RAISE	0x60
#define EDU_IRQ_ACK	0x64
#define REQUESTS	8

static bool slow_bus;
module_param(slow_bus, bool, 0444);
MODULE_PARM_DESC(slow_bus, "put the device and its interrupt behind a bus that sleeps");
static bool fail_probe;
module_param(fail_probe, bool, 0444);
MODULE_PARM_DESC(fail_probe, "fail the probe once requests are under way");

struct chip {
	struct pci_dev *pdev;
	void __iomem *regs;
	struct halfsync_queue *queue;
	int irq;
	struct mutex bus;	/* held for each transfer on the slow bus */
	atomic_t to_raise, handled, refused, not_ours;
	struct halfsync_item requests[REQUESTS];
};

static void chip_raise(struct chip *chip, unsigned int bit)
{
	if (atomic_dec_if_positive(&chip->to_raise) >= 0)
		iowrite32(BIT(bit), chip->regs + EDU_IRQ_RAISE);
}

/* Acknowledges and returns at most @most of the pending requests. */
static unsigned long chip_take(struct chip *chip, u32 most)
{
	u32 pending = ioread32(chip->regs + EDU_IRQ_STATUS);

	while (hweight32(pending) > most)
		pending &= pending - 1;
	iowrite32(pending, chip->regs + EDU_IRQ_ACK);
	return pending;
}

static void chip_run(void *data, struct halfsync_item *item)
{
	struct chip *chip = data;

	fsleep(200);
	atomic_inc(&chip->handled);
	chip_raise(chip, item - chip->requests);
}

/* A device mask, on a shared line */

static void chip_fetch(void *data, u32 shard, struct halfsync_batch *batch, u32 budget)
{
	struct chip *chip = data;
	unsigned long taken = chip_take(chip, budget), bit;

	for_each_set_bit(bit, &taken, REQUESTS)
		halfsync_batch_add(batch, &chip->requests[bit]);
}

static void chip_mask(void *data, u32 shard, bool masked)
{
	struct chip *chip = data;
	u16 command;

	pci_read_config_word(chip->pdev, PCI_COMMAND, &command);
	command &= ~PCI_COMMAND_INTX_DISABLE;
	pci_write_config_word(chip->pdev, PCI_COMMAND,
			      command | (masked ? PCI_COMMAND_INTX_DISABLE : 0));
}

static irqreturn_t chip_interrupt(int irq, void *data)
{
	struct chip *chip = data;
	irqreturn_t result = halfsync_interrupt(chip->queue, 0);

	atomic_add(result == IRQ_NONE, &chip->not_ours);
	return result;
}

/* An ordinary driver that comes to the line later. */
static irqreturn_t neighbour_interrupt(int irq, void *data)
{
	return IRQ_NONE;
}

/* Runs once the queue is gone. What is left pending would hold the line at the next probe. */
static void chip_silence(void *data)
{
	chip_take(data, U32_MAX);
}

static int request_shared(struct chip *chip, struct device *dev)
{
	return devm_request_irq(dev, chip->irq, chip_interrupt, IRQF_SHARED, "recipes", chip);
}

/* A slow bus */

static unsigned long chip_take_over_bus(struct chip *chip)
{
	unsigned long taken;

	mutex_lock(&chip->bus);
	fsleep(100);
	taken = chip_take(chip, REQUESTS);
	mutex_unlock(&chip->bus);
	return taken;
}

static irqreturn_t chip_thread(int irq, void *data)
{
	struct chip *chip = data;
	unsigned long taken = chip_take_over_bus(chip), bit;

	for_each_set_bit(bit, &taken, REQUESTS) {
		if (halfsync_submit_wait(chip->queue, &chip->requests[bit]))
			atomic_inc(&chip->refused);
	}
	return IRQ_RETVAL(taken);
}

static int request_slow(struct chip *chip, struct device *dev)
{
	return devm_request_threaded_irq(dev, chip->irq, NULL, chip_thread, IRQF_ONESHOT,
					 "recipes", chip);
}

/* The interrupt controller on that bus, as an I2C expander is: a lock, and nested threads. */

static void expander_lock(struct irq_data *data)
{
	mutex_lock(irq_data_get_irq_chip_data(data));
}

static void expander_unlock(struct irq_data *data)
{
	mutex_unlock(irq_data_get_irq_chip_data(data));
}

static struct irq_chip expander = {
	.name = "expander", .irq_bus_lock = expander_lock, .irq_bus_sync_unlock = expander_unlock,
};

static irqreturn_t expander_thread(int irq, void *data)
{
	struct chip *chip = data;

	handle_nested_irq(chip->irq);
	return IRQ_HANDLED;
}

static int add_expander(struct chip *chip, struct device *dev)
{
	chip->irq = devm_irq_alloc_descs(dev, -1, 1, 1, NUMA_NO_NODE);
	if (chip->irq < 0)
		return chip->irq;
	irq_set_chip_data(chip->irq, &chip->bus);
	irq_set_chip_and_handler(chip->irq, &expander, handle_simple_irq);
	irq_set_nested_thread(chip->irq, true);
	irq_clear_status_flags(chip->irq, IRQ_NOREQUEST);
	return request_slow(chip, dev) ?:
	       devm_request_threaded_irq(dev, chip->pdev->irq, NULL, expander_thread, IRQF_ONESHOT,
					 "expander", chip);
}

/* The rest of the driver */

static void chip_start(struct chip *chip, int events)
{
	atomic_set(&chip->to_raise, events);
	for (unsigned int bit = 0; bit < REQUESTS; bit++)
		chip_raise(chip, bit);
}

static int chip_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct halfsync_queue_config config = HALFSYNC_QUEUE_DEFAULTS;
	struct device *dev = &pdev->dev;
	struct chip *chip = devm_kzalloc(dev, sizeof(*chip), GFP_KERNEL);
	int err;

	if (!chip)
		return -ENOMEM;
	if (pdev->vendor != 0x1234 || pdev->device != 0x11e8)
		return -ENODEV;
	err = pcim_enable_device(pdev) ?: pcim_iomap_regions(pdev, BIT(0), KBUILD_MODNAME);
	if (err)
		return err;
	chip->pdev = pdev;
	chip->irq = pdev->irq;
	chip->regs = pcim_iomap_table(pdev)[0];
	mutex_init(&chip->bus);
	pci_set_drvdata(pdev, chip);
	err = devm_add_action(dev, chip_silence, chip);
	if (err)
		return err;

	config.name = "recipes";
	config.data = chip;
	config.ops.run = chip_run;
	config.ops.fetch = slow_bus ? NULL : chip_fetch;
	config.ops.mask = slow_bus ? NULL : chip_mask;
	config.shards = 1;
	/* Less than the requests in flight, so that the queue has to push back. */
	config.depth = 2;
	config.max_workers = 2;
	chip->queue = devm_halfsync_create(dev, &config);
	if (IS_ERR(chip->queue))
		return PTR_ERR(chip->queue);

	if (slow_bus)
		err = add_expander(chip, dev);
	else
		err = request_shared(chip, dev) ?:
		      devm_request_irq(dev, chip->irq, neighbour_interrupt, IRQF_SHARED,
				       "neighbour", pdev);
	if (err || !fail_probe)
		return err;
	chip_start(chip, INT_MAX);
	while (atomic_read(&chip->handled) < 100)
		fsleep(1000);
	return -EIO;
}

/* Writing a number raises that many events, on a device that has none under way. */
static ssize_t events_store(struct device *dev, struct device_attribute *attr, const char *buf,
			    size_t size)
{
	int events, err = kstrtoint(buf, 0, &events);

	if (err)
		return err;
	chip_start(dev_get_drvdata(dev), events);
	return size;
}

static ssize_t events_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct chip *chip = dev_get_drvdata(dev);

	return sysfs_emit(buf, "handled %d\nrefused %d\nnot_ours %d\n", atomic_read(&chip->handled),
			  atomic_read(&chip->refused), atomic_read(&chip->not_ours));
}
static DEVICE_ATTR_RW(events);

static struct attribute *chip_attrs[] = { &dev_attr_events.attr, NULL };
ATTRIBUTE_GROUPS(chip);

/* It gets a device only through that device's driver_override. */
static struct pci_driver chip_driver = {
	.name = KBUILD_MODNAME,
	.probe = chip_probe,
	.dev_groups = chip_groups,
};
module_pci_driver(chip_driver);

MODULE_DESCRIPTION("The halfsync driver guide's recipes, for the selftests");
MODULE_LICENSE("GPL");
