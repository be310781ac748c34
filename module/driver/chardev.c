// SPDX-License-Identifier: GPL-2.0
/* /dev/halfsync, and the descriptors of private pipelines. docs/device.md is the contract. */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uio.h>

#include "chardev.h"
#include "config.h"
#include "lifecycle.h"
#include "pipeline.h"
#include "stats.h"
#include "submit.h"

static_assert(sizeof(struct halfsync_create) == 720);
static_assert(sizeof(struct halfsync_load) == 512);
static_assert(sizeof(struct halfsync_replay_event) == 24);
static_assert(sizeof(struct halfsync_stamp) == 16);
static_assert(sizeof(struct halfsync_event) == 32);
static_assert(sizeof(struct halfsync_submit) == 32);
static_assert(sizeof(struct halfsync_record) == 96);
static_assert(sizeof(struct halfsync_rings) == 384);
static_assert(sizeof(struct halfsync_stats) == 1328);
static_assert(sizeof(struct halfsync_latency) == 32);
static_assert(sizeof(struct halfsync_late_event) == 128);
static_assert(sizeof(struct halfsync_interval) == 48);
static_assert(sizeof(struct halfsync_worst) == 32);

/* An open file. */
struct client {
	struct pipeline *pipeline;
	bool reads;
	struct reader reader;
};

/* Set before the device is registered. Open files pin the module, and so this. */
static struct pipeline *default_pipeline;
static const struct file_operations chardev_fops;

/* NULL without memory. */
static struct client *new_client(struct pipeline *p, fmode_t mode)
{
	struct client *client = kzalloc(sizeof(*client), GFP_KERNEL);

	if (!client)
		return NULL;
	client->pipeline = p;
	client->reads = mode & FMODE_READ && p->records.rings.size;
	if (!client->reads || !records_attach(&p->records, &client->reader))
		return client;
	kfree(client);
	return NULL;
}

/* A private pipeline ends with its client. */
static void free_client(struct client *client)
{
	if (client->reads)
		records_detach(&client->pipeline->records);
	if (client->pipeline != default_pipeline)
		pipeline_destroy(client->pipeline);
	kfree(client);
}

static void set_up_file(struct file *file, struct client *client)
{
	file->private_data = client;
	/* Calls honour IOCB_NOWAIT, so io_uring polls instead of tying up a thread. */
	file->f_mode |= FMODE_NOWAIT;
	stream_open(file_inode(file), file);
}

static int chardev_open(struct inode *inode, struct file *file)
{
	struct client *client = new_client(default_pipeline, file->f_mode);

	if (!client)
		return -ENOMEM;
	set_up_file(file, client);
	return 0;
}

static int chardev_release(struct inode *inode, struct file *file)
{
	free_client(file->private_data);
	return 0;
}

/* Another thread may be in fcntl(). */
static bool is_nonblocking(const struct file *file)
{
	return READ_ONCE(file->f_flags) & O_NONBLOCK;
}

static bool is_nowait(const struct kiocb *iocb)
{
	return iocb->ki_flags & IOCB_NOWAIT || is_nonblocking(iocb->ki_filp);
}

static ssize_t read_records(struct pipeline *p, struct reader *reader, struct iov_iter *to,
			    bool nowait)
{
	ssize_t result;
	bool ended;

	if (iov_iter_count(to) < sizeof(struct halfsync_record))
		return -EINVAL;

	for (;;) {
		/* Before looking for records, or the last could slip in between. */
		ended = pipeline_has_ended(p);
		if (mutex_lock_interruptible(&reader->mutex))
			return -ERESTARTSYS;
		result = records_copy(&p->records, reader, to);
		mutex_unlock(&reader->mutex);
		records_refill(&p->records);
		if (result)
			return result;
		if (records_available(&p->records, reader))
			continue;
		if (ended)
			return 0;

		pipeline_fetch_written(p);
		if (nowait)
			return -EAGAIN;
		if (wait_event_interruptible(p->changed.queue,
					     records_available(&p->records, reader) ||
					     pipeline_has_ended(p)))
			return -ERESTARTSYS;
	}
}

static ssize_t chardev_read(struct kiocb *iocb, struct iov_iter *to)
{
	struct client *client = iocb->ki_filp->private_data;

	if (!client->reads)
		return -EINVAL;
	return read_records(client->pipeline, &client->reader, to, is_nowait(iocb));
}

static ssize_t chardev_write(struct kiocb *iocb, struct iov_iter *from)
{
	struct client *client = iocb->ki_filp->private_data;
	size_t stamp = schedule_stamp_bytes(&client->pipeline->schedule);
	size_t bytes = iov_iter_count(from);
	struct halfsync_event event = { .length = min_t(size_t, bytes - stamp, U16_MAX) };

	if (!bytes)
		return 0;
	if (bytes < stamp)
		return -EINVAL;
	return submit_event(client->pipeline, &event, (struct payload) { .user = from },
			    is_nowait(iocb) ? SUBMIT_NOWAIT : 0) ?: bytes;
}

static __poll_t chardev_poll(struct file *file, poll_table *wait)
{
	struct client *client = file->private_data;
	struct pipeline *p = client->pipeline;
	__poll_t wanted = poll_requested_events(wait), ready = 0;

	poll_wait(file, &p->changed.queue, wait);
	smp_mb();	/* pairs with waker_wake() */
	records_refill(&p->records);
	if (pipeline_has_ended(p))
		ready |= EPOLLHUP | (client->reads ? EPOLLIN | EPOLLRDNORM : 0);
	if (client->reads && records_available(&p->records, &client->reader))
		ready |= EPOLLIN | EPOLLRDNORM;
	if (wanted & (EPOLLOUT | EPOLLWRNORM) && !submit_would_wait(p))
		ready |= EPOLLOUT | EPOLLWRNORM;
	if (!(ready & wanted))
		pipeline_fetch_written(p);
	return ready;
}

static int chardev_fsync(struct file *file, loff_t start, loff_t end, int datasync)
{
	struct client *client = file->private_data;

	return pipeline_flush(client->pipeline);
}

static int chardev_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct client *client = file->private_data;

	return rings_mmap(&client->pipeline->records.rings, vma);
}

/* Takes over @p, even if it fails. */
static int install(struct pipeline *p)
{
	struct client *client = new_client(p, FMODE_READ);
	struct file *file;
	int fd;

	if (!client) {
		pipeline_destroy(p);
		return -ENOMEM;
	}
	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		goto err_free;
	file = anon_inode_getfile("[halfsync]", &chardev_fops, client, O_RDWR);
	if (IS_ERR(file)) {
		put_unused_fd(fd);
		fd = PTR_ERR(file);
		goto err_free;
	}
	set_up_file(file, client);
	fd_install(fd, file);
	return fd;

err_free:
	free_client(client);
	return fd;
}

static int ioctl_create(struct halfsync_create __user *arg)
{
	struct halfsync_create request;
	struct pipeline *p;

	if (copy_from_user(&request, arg, sizeof(request)))
		return -EFAULT;
	p = pipeline_create(&request, false);
	if (IS_ERR(p))
		return copy_to_user(arg->error, request.error, WHY_SIZE) ? -EFAULT : PTR_ERR(p);
	if (copy_to_user(arg, &request, sizeof(request))) {
		pipeline_destroy(p);
		return -EFAULT;
	}
	return install(p);
}

static int ioctl_submit(struct file *file, struct pipeline *p, struct halfsync_submit __user *arg)
{
	u32 flags = SUBMIT_BATCH | (is_nonblocking(file) ? SUBMIT_NOWAIT : 0);
	struct halfsync_submit batch;
	u32 accepted = 0;
	int err;

	if (copy_from_user(&batch, arg, sizeof(batch)))
		return -EFAULT;
	if (batch.flags & ~HALFSYNC_SUBMIT_RING || batch.count > INT_MAX ||
	    memchr_inv(batch.reserved, 0, sizeof(batch.reserved)) ||
	    (batch.flags & HALFSYNC_SUBMIT_RING && (batch.events || batch.count)))
		return -EINVAL;
	if (put_user(0, &arg->error))
		return -EFAULT;

	records_refill(&p->records);
	if (batch.flags & HALFSYNC_SUBMIT_RING)
		err = submit_ring(p, flags, &accepted);
	else
		err = submit_array(p, &batch, flags, &accepted);
	submit_raise_interrupts(p);

	/* Accepted events cannot be taken back, so their count outranks a fault here. */
	if (err && put_user(err == -ERESTARTSYS ? EINTR : -err, &arg->error))
		err = -EFAULT;
	return accepted ?: err;
}

/* The first pipeline from @id up. It stays valid while the caller holds the mutex. */
static struct pipeline *find_pipeline(struct pipeline *self, u32 id)
{
	struct pipeline *p;

	lockdep_assert_held(&pipelines_mutex);
	if (id == HALFSYNC_ID_SELF)
		return self;
	list_for_each_entry(p, &pipelines, link) {
		if (p->id >= id)
			return p;
	}
	return NULL;
}

static int read_stats(struct pipeline *self, struct halfsync_stats *stats)
{
	bool all = stats->shard == HALFSYNC_ALL_SHARDS;
	struct pipeline *p;
	int err = 0;

	if (memchr_inv(stats->reserved, 0, sizeof(stats->reserved)) ||
	    (stats->id == HALFSYNC_ID_TOTAL && !all))
		return -EINVAL;
	if (stats->id == HALFSYNC_ID_TOTAL) {
		stats_read_totals(stats);
		return 0;
	}

	mutex_lock(&pipelines_mutex);
	p = find_pipeline(self, stats->id);
	if (!p)
		err = -ENOENT;
	else if (!all && stats->shard >= p->config.shards)
		err = -EINVAL;
	else
		stats_read(p, stats->shard, stats);
	mutex_unlock(&pipelines_mutex);
	return err;
}

static int ioctl_stats(struct pipeline *self, struct halfsync_stats __user *arg)
{
	struct halfsync_stats *stats = memdup_user(arg, sizeof(*stats));
	int err;

	if (IS_ERR(stats))
		return PTR_ERR(stats);
	err = read_stats(self, stats);
	if (!err && copy_to_user(arg, stats, sizeof(*stats)))
		err = -EFAULT;
	kfree(stats);
	return err;
}

static int ioctl_latency(struct pipeline *self, struct halfsync_latency __user *arg)
{
	struct halfsync_histogram *histogram;
	struct halfsync_latency request;
	struct pipeline *p;
	int err = 0;

	if (copy_from_user(&request, arg, sizeof(request)))
		return -EFAULT;
	if (request.span >= HALFSYNC_SPANS ||
	    memchr_inv(request.reserved, 0, sizeof(request.reserved)))
		return -EINVAL;
	histogram = kvmalloc(sizeof(*histogram), GFP_KERNEL);
	if (!histogram)
		return -ENOMEM;

	mutex_lock(&pipelines_mutex);
	p = find_pipeline(self, request.id);
	if (p && (p->id == request.id || request.id == HALFSYNC_ID_SELF))
		stats_read_latency(p, request.span, histogram);
	else
		err = -ENOENT;
	mutex_unlock(&pipelines_mutex);

	if (!err && copy_to_user(u64_to_user_ptr(request.histogram), histogram, sizeof(*histogram)))
		err = -EFAULT;
	kvfree(histogram);
	return err;
}

static int ioctl_worst(struct pipeline *p, struct halfsync_worst __user *arg)
{
	struct halfsync_worst request;
	long intervals;
	size_t bytes;

	if (copy_from_user(&request, arg, sizeof(request)))
		return -EFAULT;
	if (!p->worst.count || memchr_inv(request.reserved, 0, sizeof(request.reserved)))
		return -EINVAL;
	if (!pipeline_has_ended(p))
		return -EBUSY;
	mutex_lock(&pipelines_mutex);
	history_stop(&p->history);
	mutex_unlock(&pipelines_mutex);

	intervals = history_copy(&p->history, u64_to_user_ptr(request.intervals),
				 request.interval_count);
	bytes = min(request.event_count, worst_slots(&p->worst)) * sizeof(*p->worst.events);
	if (intervals < 0 || copy_to_user(u64_to_user_ptr(request.events), p->worst.events, bytes))
		return -EFAULT;
	request.event_count = worst_slots(&p->worst);
	request.interval_count = intervals;
	return copy_to_user(arg, &request, sizeof(request)) ? -EFAULT : 0;
}

static long chardev_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	struct pipeline *p = ((struct client *)file->private_data)->pipeline;
	bool writable = file->f_mode & FMODE_WRITE;
	void __user *user = (void __user *)arg;

	switch (command) {
	case HALFSYNC_IOC_CREATE:
		return ioctl_create(user);
	case HALFSYNC_IOC_START:
		return p == default_pipeline ? -EPERM : pipeline_start(p);
	case HALFSYNC_IOC_SUBMIT:
		return writable ? ioctl_submit(file, p, user) : -EBADF;
	case HALFSYNC_IOC_SHUTDOWN:
		return writable ? pipeline_shutdown(p) : -EBADF;
	case HALFSYNC_IOC_STATS:
		return ioctl_stats(p, user);
	case HALFSYNC_IOC_LATENCY:
		return ioctl_latency(p, user);
	case HALFSYNC_IOC_WORST:
		return ioctl_worst(p, user);
	default:
		return -ENOTTY;
	}
}

static const struct file_operations chardev_fops = {
	.owner = THIS_MODULE,
	.open = chardev_open,
	.release = chardev_release,
	.read_iter = chardev_read,
	.write_iter = chardev_write,
	.poll = chardev_poll,
	.fsync = chardev_fsync,
	.mmap = chardev_mmap,
	.unlocked_ioctl = chardev_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice chardev = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "halfsync",
	.fops = &chardev_fops,
	.mode = 0600,
};

int chardev_register(struct pipeline *p)
{
	default_pipeline = p;
	return misc_register(&chardev);
}

void chardev_unregister(void)
{
	misc_deregister(&chardev);
}
