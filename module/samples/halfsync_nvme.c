// SPDX-License-Identifier: GPL-2.0
/*
 * A block driver for QEMU's NVMe device, with a halfsync queue embedded in it.
 * docs/driver-guide.md explains it.
 *
 * Each interrupt vector has a pair of rings, a blk-mq hardware queue and a shard, all
 * of one index. To stay short, the driver serves only the first namespace, moves a page
 * at most with each request, and never times one out.
 */
#include <linux/interrupt.h>
#include <linux/io-64-nonatomic-lo-hi.h>
#include <linux/iopoll.h>
#include <linux/module.h>
#include <linux/pci.h>

#include <halfsync.h>

#include "compat_block.h"
#include "halfsync_nvme.h"

#define MAX_VECTORS	16
#define RING_ENTRIES	64
#define TIMEOUT_US	(60 * USEC_PER_SEC)

static bool threaded;
module_param(threaded, bool, 0444);
MODULE_PARM_DESC(threaded, "use plain threaded interrupts instead of the queue");
static bool managed = true;
module_param(managed, bool, 0444);
MODULE_PARM_DESC(managed, "the kernel places the vectors, and smp_affinity cannot move them");
static unsigned int sleep_us;
module_param(sleep_us, uint, 0644);
MODULE_PARM_DESC(sleep_us, "how long the completion handler sleeps");

/* A submission ring and its completion ring. nvme_reset_rings() runs while both are unused. */
struct nvme_rings {
	struct nvme *nvme;
	int index;			/* of the vector; -1 for the admin rings */
	struct nvme_sqe *sq;
	struct nvme_cqe *cq;
	dma_addr_t sq_dma, cq_dma;
	void __iomem *sq_doorbell, *cq_doorbell;
	spinlock_t sq_lock;		/* guards sq_tail and the entry there */
	u32 sq_tail;
	u32 cq_taken;			/* only for the ring's one reader */
} ____cacheline_aligned;

struct nvme {
	struct pci_dev *pdev;
	void __iomem *regs;
	struct halfsync_queue *queue;
	struct blk_mq_tag_set tags;
	struct gendisk *disk;
	int vectors;
	bool dead;			/* changes only while the disk is quiesced */
	bool paused;			/* the interrupt threads must leave the rings alone */
	struct nvme_rings admin, io[MAX_VECTORS];
};

/* Follows each struct request, and starts out zeroed. */
struct nvme_request {
	struct halfsync_item item;
	dma_addr_t dma;
	u16 error;
};

/* The rings */

static int nvme_alloc_rings(struct nvme *nvme, struct nvme_rings *rings, int index)
{
	u32 stride = 4 << (readl(nvme->regs + NVME_CAP_HIGH) & 0xf);
	struct device *dev = &nvme->pdev->dev;

	rings->nvme = nvme;
	rings->index = index;
	rings->sq_doorbell = nvme->regs + NVME_DOORBELLS + 2 * (index + 1) * stride;
	rings->cq_doorbell = rings->sq_doorbell + stride;
	spin_lock_init(&rings->sq_lock);
	rings->sq = dmam_alloc_coherent(dev, PAGE_SIZE, &rings->sq_dma, GFP_KERNEL);
	rings->cq = dmam_alloc_coherent(dev, PAGE_SIZE, &rings->cq_dma, GFP_KERNEL);
	return rings->sq && rings->cq ? 0 : -ENOMEM;
}

static void nvme_reset_rings(struct nvme_rings *rings)
{
	rings->sq_tail = 0;
	rings->cq_taken = 0;
	memset(rings->cq, 0, PAGE_SIZE);
}

/* There is always room, since there are fewer tags than entries. */
static void nvme_submit(struct nvme_rings *rings, const struct nvme_sqe *sqe)
{
	spin_lock(&rings->sq_lock);
	rings->sq[rings->sq_tail] = *sqe;
	rings->sq_tail = (rings->sq_tail + 1) % RING_ENTRIES;
	writel(rings->sq_tail, rings->sq_doorbell);
	spin_unlock(&rings->sq_lock);
}

/* The next completion, or NULL. It stays valid until nvme_acknowledge(). */
static struct nvme_cqe *nvme_take(struct nvme_rings *rings)
{
	struct nvme_cqe *cqe = &rings->cq[rings->cq_taken % RING_ENTRIES];
	u32 lap = rings->cq_taken / RING_ENTRIES;

	if ((le16_to_cpu(READ_ONCE(cqe->status)) & 1) == (lap & 1))
		return NULL;
	dma_rmb();	/* pairs with the device, which flips that bit last */
	rings->cq_taken++;
	return cqe;
}

static void nvme_acknowledge(struct nvme_rings *rings)
{
	writel(rings->cq_taken % RING_ENTRIES, rings->cq_doorbell);
}

/* The controller */

/* Runs an admin command, by polling. Returns the low 16 bits of its result, or an error. */
static int nvme_admin(struct nvme *nvme, u8 opcode, dma_addr_t page, u32 arg0, u32 arg1)
{
	struct nvme_sqe sqe = {
		.opcode = opcode,
		.namespace = cpu_to_le32(opcode == ADMIN_IDENTIFY),
		.pages = { cpu_to_le64(page) },
		.args = { cpu_to_le32(arg0), cpu_to_le32(arg1) },
	};
	struct nvme_cqe *cqe;
	int result;

	nvme_submit(&nvme->admin, &sqe);
	if (read_poll_timeout(nvme_take, cqe, cqe, 100, TIMEOUT_US, false, &nvme->admin))
		return -ETIMEDOUT;
	result = le16_to_cpu(cqe->status) >> 1 ? -EIO : le32_to_cpu(cqe->result) & 0xffff;
	nvme_acknowledge(&nvme->admin);
	return result;
}

/* Writes the configuration, and waits for the status bits in @mask to become @wanted. */
static int nvme_configure(struct nvme *nvme, u32 cc, u32 mask, u32 wanted)
{
	u32 csts;

	writel(cc | CC_ENTRY_SIZES | CC_PAGE_SHIFT(PAGE_SHIFT), nvme->regs + NVME_CC);
	return readl_poll_timeout(nvme->regs + NVME_CSTS, csts, (csts & mask) == wanted, 100,
				  TIMEOUT_US);
}

/* Resets and enables the controller. Returns how many I/O rings it allows, or an error. */
static int nvme_enable(struct nvme *nvme)
{
	int err = nvme_configure(nvme, 0, CSTS_READY, 0);

	if (err)
		return err;
	nvme_reset_rings(&nvme->admin);
	writel((RING_ENTRIES - 1) * 0x10001, nvme->regs + NVME_AQA);
	lo_hi_writeq(nvme->admin.sq_dma, nvme->regs + NVME_ASQ);
	lo_hi_writeq(nvme->admin.cq_dma, nvme->regs + NVME_ACQ);
	pci_set_master(nvme->pdev);
	/* The specification counts from zero, and wants that for each kind of ring. */
	err = nvme_configure(nvme, CC_ENABLE, CSTS_READY, CSTS_READY) ?:
	      nvme_admin(nvme, ADMIN_SET_FEATURES, 0, FEATURE_QUEUE_COUNT,
			 (MAX_VECTORS - 1) * 0x10001);
	return err < 0 ? err : min(err + 1, MAX_VECTORS);
}

static int nvme_create_rings(struct nvme *nvme)
{
	int err = 0;

	for (int i = 0; i < nvme->vectors && err >= 0; i++) {
		u32 id = i + 1, size_and_id = (RING_ENTRIES - 1) << 16 | id;

		err = nvme_admin(nvme, ADMIN_CREATE_CQ, nvme->io[i].cq_dma, size_and_id,
				 i << 16 | RING_INTERRUPTS | RING_CONTIGUOUS);
		if (err >= 0)
			err = nvme_admin(nvme, ADMIN_CREATE_SQ, nvme->io[i].sq_dma, size_and_id,
					 id << 16 | RING_CONTIGUOUS);
	}
	return min(err, 0);
}

/* Saves the write cache, and forgets every ring and command. No DMA follows. */
static void nvme_stop(struct nvme *nvme)
{
	if (readl(nvme->regs + NVME_CSTS) & CSTS_READY)
		nvme_configure(nvme, CC_ENABLE | CC_SHUT_DOWN_ABRUPTLY, CSTS_SHUT_DOWN,
			       CSTS_SHUT_DOWN);
	nvme_configure(nvme, 0, CSTS_READY, 0);
	pci_clear_master(nvme->pdev);
}

/* Requests */

static blk_status_t nvme_queue_rq(struct blk_mq_hw_ctx *hctx, const struct blk_mq_queue_data *bd)
{
	struct nvme_request *request = blk_mq_rq_to_pdu(bd->rq);
	struct nvme *nvme = hctx->queue->queuedata;
	struct request *rq = bd->rq;
	struct nvme_sqe sqe = {
		.opcode = IO_FLUSH, .id = cpu_to_le16(rq->tag), .namespace = cpu_to_le32(1),
	};

	if (nvme->dead)
		return BLK_STS_IOERR;
	if (req_op(rq) == REQ_OP_READ || req_op(rq) == REQ_OP_WRITE) {
		struct bio_vec start = req_bvec(rq);

		request->dma = dma_map_page(&nvme->pdev->dev, start.bv_page, start.bv_offset,
					    blk_rq_bytes(rq), rq_dma_dir(rq));
		if (dma_mapping_error(&nvme->pdev->dev, request->dma))
			return BLK_STS_RESOURCE;
		sqe.opcode = req_op(rq) == REQ_OP_READ ? IO_READ : IO_WRITE;
		sqe.pages[0] = cpu_to_le64(request->dma);
		sqe.pages[1] = cpu_to_le64(ALIGN(request->dma + 1, PAGE_SIZE));
		sqe.args[0] = cpu_to_le32(lower_32_bits(blk_rq_pos(rq)));
		sqe.args[1] = cpu_to_le32(upper_32_bits(blk_rq_pos(rq)));
		sqe.args[2] = cpu_to_le32(blk_rq_sectors(rq) - 1);
	} else if (req_op(rq) != REQ_OP_FLUSH) {
		return BLK_STS_NOTSUPP;
	}
	blk_mq_start_request(rq);
	nvme_submit(&nvme->io[hctx->queue_num], &sqe);
	return BLK_STS_OK;
}

static void nvme_unmap(struct nvme *nvme, struct request *rq)
{
	struct nvme_request *request = blk_mq_rq_to_pdu(rq);

	if (req_op(rq) != REQ_OP_FLUSH)
		dma_unmap_page(&nvme->pdev->dev, request->dma, blk_rq_bytes(rq), rq_dma_dir(rq));
}

/* The next request that the device has finished, or NULL. */
static struct nvme_request *nvme_next(struct nvme_rings *rings)
{
	struct nvme_cqe *cqe = nvme_take(rings);
	struct nvme_request *request;
	struct request *rq;

	if (!cqe)
		return NULL;
	rq = blk_mq_tag_to_rq(rings->nvme->tags.tags[rings->index], le16_to_cpu(cqe->id));
	if (WARN_ON_ONCE(!rq))
		return NULL;
	request = blk_mq_rq_to_pdu(rq);
	request->error = le16_to_cpu(cqe->status) >> 1;
	return request;
}

/* The completion handler. Its sleep stands for a real one's: for a key, a lock or a bus. */
static void nvme_complete(struct nvme *nvme, struct nvme_request *request)
{
	struct request *rq = blk_mq_rq_from_pdu(request);
	unsigned int us = READ_ONCE(sleep_us);

	if (us)
		usleep_range(us, us + 1);
	if (WARN_ONCE(blk_mq_rq_state(rq) != MQ_RQ_IN_FLIGHT, "a request completed twice\n"))
		return;
	blk_mq_set_request_complete(rq);
	nvme_unmap(nvme, rq);
	blk_mq_end_request(rq, request->error ? BLK_STS_IOERR : BLK_STS_OK);
}

/* Completion through the queue. It has no mask callback, since the vectors are managed. */

static irqreturn_t nvme_interrupt(int irq, void *data)
{
	struct nvme_rings *rings = data;

	return halfsync_interrupt(rings->nvme->queue, rings->index);
}

static void nvme_fetch(void *data, u32 shard, struct halfsync_batch *batch, u32 budget)
{
	struct nvme *nvme = data;
	struct nvme_request *request;

	while (batch->count < budget && (request = nvme_next(&nvme->io[shard])))
		halfsync_batch_add(batch, &request->item);
	if (batch->count)
		nvme_acknowledge(&nvme->io[shard]);
}

static void nvme_run(void *data, struct halfsync_item *item)
{
	nvme_complete(data, container_of(item, struct nvme_request, item));
}

static int nvme_start_queue(struct nvme *nvme, struct device *dev)
{
	struct halfsync_queue_config config = HALFSYNC_QUEUE_DEFAULTS;
	int err;

	config.name = "nvme";
	config.data = nvme;
	config.ops = (struct halfsync_ops) { .run = nvme_run, .fetch = nvme_fetch };
	config.shards = nvme->vectors;
	nvme->queue = devm_halfsync_create(dev, &config);
	err = PTR_ERR_OR_ZERO(nvme->queue);
	for (int i = 0; i < nvme->vectors && !err; i++)
		err = devm_request_irq(dev, pci_irq_vector(nvme->pdev, i), nvme_interrupt,
				       IRQF_NO_THREAD, KBUILD_MODNAME, &nvme->io[i]);
	return err;
}

/* Completion in threaded interrupts, for comparison. */

static irqreturn_t nvme_thread(int irq, void *data)
{
	struct nvme_rings *rings = data;
	struct nvme_request *request;
	u32 count = 0;

	while (!READ_ONCE(rings->nvme->paused) && (request = nvme_next(rings))) {
		nvme_complete(rings->nvme, request);
		count++;
	}
	if (count)
		nvme_acknowledge(rings);
	return IRQ_RETVAL(count);
}

static void nvme_pause_threads(struct nvme *nvme, bool paused)
{
	WRITE_ONCE(nvme->paused, paused);
	for (int i = 0; i < nvme->vectors; i++)
		synchronize_irq(pci_irq_vector(nvme->pdev, i));
}

static int nvme_start_threads(struct nvme *nvme, struct device *dev)
{
	int err = 0;

	for (int i = 0; i < nvme->vectors && !err; i++)
		err = devm_request_threaded_irq(dev, pci_irq_vector(nvme->pdev, i), NULL,
						nvme_thread, IRQF_ONESHOT, KBUILD_MODNAME,
						&nvme->io[i]);
	return err;
}

/* Reset and suspend. The device's lock keeps these apart, and from probe and remove. */

static bool nvme_requeue(struct request *rq, void *nvme)
{
	if (blk_mq_rq_state(rq) == MQ_RQ_IN_FLIGHT) {
		nvme_unmap(nvme, rq);
		blk_mq_requeue_request(rq, true);
	}
	return true;
}

static int nvme_pause(struct device *dev)
{
	struct nvme *nvme = dev_get_drvdata(dev);

	blk_mq_quiesce_queue(nvme->disk->queue);
	if (threaded)
		nvme_pause_threads(nvme, true);
	else
		halfsync_disable(nvme->queue);
	/* What was fetched has ended. Whatever else is in flight is ours to send again. */
	nvme_stop(nvme);
	blk_mq_tagset_busy_iter(&nvme->tags, nvme_requeue, nvme);
	return 0;
}

static int nvme_resume(struct device *dev)
{
	struct nvme *nvme = dev_get_drvdata(dev);
	int err;

	for (int i = 0; i < nvme->vectors; i++)
		nvme_reset_rings(&nvme->io[i]);
	err = nvme_enable(nvme);
	err = err < 0 ? err : nvme_create_rings(nvme);
	nvme->dead = err;
	if (err)
		dev_err(dev, "the controller did not restart (%d): all I/O will fail\n", err);
	if (threaded)
		nvme_pause_threads(nvme, false);
	else
		halfsync_enable(nvme->queue);
	blk_mq_unquiesce_queue(nvme->disk->queue);
	return err;
}

static void nvme_reset_prepare(struct pci_dev *pdev)
{
	nvme_pause(&pdev->dev);
}

static void nvme_reset_done(struct pci_dev *pdev)
{
	nvme_resume(&pdev->dev);
}

/* Probe and remove */

/* Each CPU submits to the rings whose vector it takes. */
static void nvme_map_queues(struct blk_mq_tag_set *tags)
{
	struct nvme *nvme = container_of(tags, struct nvme, tags);
	int cpu;

	blk_mq_map_queues(&tags->map[0]);
	for (int i = 0; i < nvme->vectors && managed; i++)
		for_each_cpu(cpu, pci_irq_get_affinity(nvme->pdev, i) ?: cpu_none_mask)
			tags->map[0].mq_map[cpu] = i;
}

static void nvme_free_tags(void *tags)
{
	blk_mq_free_tag_set(tags);
}

static int nvme_alloc_tags(struct nvme *nvme)
{
	static const struct blk_mq_ops ops = {
		.queue_rq = nvme_queue_rq, .map_queues = nvme_map_queues,
	};

	nvme->tags.ops = &ops;
	nvme->tags.nr_hw_queues = nvme->vectors;
	nvme->tags.queue_depth = RING_ENTRIES - 1;
	nvme->tags.cmd_size = sizeof(struct nvme_request);
	nvme->tags.numa_node = dev_to_node(&nvme->pdev->dev);
	return blk_mq_alloc_tag_set(&nvme->tags) ?:
	       devm_add_action_or_reset(&nvme->pdev->dev, nvme_free_tags, &nvme->tags);
}

static int nvme_alloc_vectors(struct nvme *nvme, int most)
{
	int err = 0;

	nvme->vectors = pci_alloc_irq_vectors(nvme->pdev, 1, min_t(int, most, num_possible_cpus()),
					      PCI_IRQ_MSIX | (managed ? PCI_IRQ_AFFINITY : 0));
	for (int i = 0; i < nvme->vectors && !err; i++)
		err = nvme_alloc_rings(nvme, &nvme->io[i], i);
	return err ?: min(nvme->vectors, 0);
}

static int nvme_add_disk(struct nvme *nvme, struct nvme_namespace *namespace)
{
	static const struct block_device_operations ops = { .owner = THIS_MODULE };
	static atomic_t disks;
	struct device *dev = &nvme->pdev->dev;
	u8 format = namespace->format & 0xf;
	int err;

	if (namespace->formats[format].block_shift != SECTOR_SHIFT ||
	    namespace->formats[format].metadata_size)
		return dev_err_probe(dev, -EINVAL,
				     "needs a first namespace of 512-byte blocks without metadata\n");
	nvme->disk = alloc_one_segment_disk(&nvme->tags, nvme);
	if (IS_ERR(nvme->disk))
		return PTR_ERR(nvme->disk);
	nvme->disk->fops = &ops;
	snprintf(nvme->disk->disk_name, DISK_NAME_LEN, "hsnvme%d", atomic_fetch_inc(&disks));
	set_capacity(nvme->disk, le64_to_cpu(namespace->blocks));
	err = device_add_disk(dev, nvme->disk, NULL);
	if (err)
		put_disk(nvme->disk);
	return err;
}

static int nvme_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct device *dev = &pdev->dev;
	struct nvme_namespace *namespace;
	dma_addr_t namespace_dma;
	struct nvme *nvme;
	int err;

	if (pdev->vendor != PCI_VENDOR_ID_REDHAT || pdev->device != 0x0010)
		return dev_err_probe(dev, -EINVAL, "this is not QEMU's NVMe device\n");
	err = pcim_enable_device(pdev) ?: pcim_iomap_regions(pdev, BIT(0), KBUILD_MODNAME) ?:
	      dma_set_mask_and_coherent(dev, DMA_BIT_MASK(64));
	if (err)
		return err;
	nvme = devm_kzalloc(dev, sizeof(*nvme), GFP_KERNEL);
	namespace = dmam_alloc_coherent(dev, PAGE_SIZE, &namespace_dma, GFP_KERNEL);
	if (!nvme || !namespace)
		return -ENOMEM;
	nvme->pdev = pdev;
	nvme->regs = pcim_iomap_table(pdev)[0];
	pci_set_drvdata(pdev, nvme);

	err = nvme_alloc_rings(nvme, &nvme->admin, -1) ?: nvme_enable(nvme);
	if (err > 0)
		err = nvme_alloc_vectors(nvme, err) ?: nvme_alloc_tags(nvme) ?:
		      (threaded ? nvme_start_threads(nvme, dev) : nvme_start_queue(nvme, dev)) ?:
		      nvme_create_rings(nvme) ?: nvme_admin(nvme, ADMIN_IDENTIFY, namespace_dma, 0, 0);
	if (err >= 0)
		err = nvme_add_disk(nvme, namespace);
	if (err)
		nvme_stop(nvme);
	return err;
}

/* The disk is no managed resource: the queue would be drained before its last requests end. */
static void nvme_remove(struct pci_dev *pdev)
{
	struct nvme *nvme = pci_get_drvdata(pdev);

	del_gendisk(nvme->disk);
	put_disk(nvme->disk);
	nvme_stop(nvme);
}

static DEFINE_SIMPLE_DEV_PM_OPS(nvme_pm, nvme_pause, nvme_resume);

static const struct pci_error_handlers nvme_reset_handlers = {
	.reset_prepare = nvme_reset_prepare,
	.reset_done = nvme_reset_done,
};

/* With no table of IDs, it gets a device only through that device's driver_override. */
static struct pci_driver nvme_driver = {
	.name = KBUILD_MODNAME,
	.probe = nvme_probe,
	.remove = nvme_remove,
	.err_handler = &nvme_reset_handlers,
	.driver.pm = pm_sleep_ptr(&nvme_pm),
};
module_pci_driver(nvme_driver);

MODULE_DESCRIPTION("Sample driver with an embedded halfsync queue: QEMU's NVMe device");
MODULE_LICENSE("GPL");
