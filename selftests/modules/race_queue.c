// SPDX-License-Identifier: GPL-2.0
/*
 * Every call of the queue races every other, on random queues with an edge-triggered
 * device and handlers that sleep, run long and spawn. Loading the module runs the test.
 *
 * After each round nobody prods the queue, and it must come to rest by itself: with the
 * device empty, the line unmasked, and every item handed back once for each admission.
 */
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/jhash.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include <halfsync.h>

#define THREADS		4
#define OPERATIONS	150
#define SHARDS		2
#define KEYS		4
#define JOBS		128
/* Any thread may submit these at any time. The others are taken first, and may change. */
#define SHARED_JOBS	8
#define PATIENCE	(60 * HZ)

static unsigned int seed = 1;
module_param(seed, uint, 0444);
MODULE_PARM_DESC(seed, "seeds the random operations");
static unsigned int rounds = 10;
module_param(rounds, uint, 0444);
MODULE_PARM_DESC(rounds, "queues to try");

struct job {
	struct halfsync_item item;
	struct halfsync_item children[2];
	struct list_head link;		/* in a line's device, under its lock */
	atomic_t taken, admitted, returned, cancelling;
};

struct line {
	raw_spinlock_t lock;		/* guards the next three */
	struct list_head device;
	bool masked, edge;
	struct irq_work interrupt;
};

/* One round. */
static struct race {
	struct halfsync_queue_config config;
	struct halfsync_queue *queue;
	struct line lines[SHARDS];
	struct job jobs[JOBS];
	struct work_struct threads[THREADS];
	atomic_t paused, in_key[KEYS], handled, dropped, cancelled;
} *race;

static atomic_t draws, failures;

#define REQUIRE(rule) \
	atomic_add(WARN_ONCE(!(rule), "seed %u broke: %s\n", seed, #rule), &failures)

static u32 below(u32 limit)
{
	return jhash_1word(atomic_inc_return_relaxed(&draws), seed) % limit;
}

static struct job *job_of(struct halfsync_item *item)
{
	return container_of(item, struct job, item);
}

static struct job *take_job(void)
{
	struct job *job = &race->jobs[SHARED_JOBS + below(JOBS - SHARED_JOBS)];

	if (atomic_xchg(&job->taken, 1))
		return NULL;
	job->item.deadline_ns = below(4) ? 0 : ktime_get_ns() + below(2 * NSEC_PER_MSEC);
	return job;
}

static void hand_back(struct job *job, atomic_t *counter)
{
	atomic_inc(counter);
	atomic_inc(&job->returned);
	atomic_set_release(&job->taken, 0);
}

static void take_time(void *data, struct halfsync_item *item)
{
	u32 choice = below(64);

	if (choice < 8)
		usleep_range(20 << choice / 2, 400);
	for (int i = 0; choice == 8 && i < 150; i++) {
		udelay(10);
		cond_resched();
	}
	REQUIRE(!atomic_read(&race->paused));
}

static void resume(void *data, struct halfsync_item *item)
{
	REQUIRE(!atomic_read(&race->paused));
	if (item->flags & HALFSYNC_KEYED)
		atomic_dec(&race->in_key[item->key]);
	hand_back(job_of(item), &race->handled);
}

static void run(void *data, struct halfsync_item *item)
{
	struct halfsync_batch children = {};
	struct job *job = job_of(item);

	if (item->flags & HALFSYNC_KEYED)
		REQUIRE(atomic_inc_return(&race->in_key[item->key]) == 1);
	take_time(data, item);
	if (job < race->jobs + SHARED_JOBS || below(8))
		return resume(data, item);
	halfsync_batch_add(&children, &job->children[0]);
	halfsync_batch_add(&children, &job->children[1]);
	REQUIRE(!halfsync_spawn(race->queue, item, &children));
}

static void drop(void *data, struct halfsync_item *item, int why)
{
	static atomic_t refused;

	REQUIRE(!atomic_read(&race->paused));
	REQUIRE(why != -ETIMEDOUT || (item->deadline_ns && item->deadline_ns < ktime_get_ns()));
	hand_back(job_of(item), why == -EBUSY ? &refused : &race->dropped);
}

static void fetch(void *data, u32 shard, struct halfsync_batch *batch, u32 budget)
{
	struct line *line = &race->lines[shard];

	REQUIRE(!atomic_read(&race->paused));
	raw_spin_lock(&line->lock);
	while (budget-- && !list_empty(&line->device)) {
		struct job *job = list_first_entry(&line->device, struct job, link);

		list_del(&job->link);
		atomic_inc(&job->admitted);
		halfsync_batch_add(batch, &job->item);
	}
	raw_spin_unlock(&line->lock);
}

static void deliver_edge(struct line *line)
{
	if (line->edge && !line->masked) {
		line->edge = false;
		irq_work_queue(&line->interrupt);
	}
}

static void mask(void *data, u32 shard, bool masked)
{
	struct line *line = &race->lines[shard];

	REQUIRE(!atomic_read(&race->paused));
	raw_spin_lock(&line->lock);
	REQUIRE(masked != line->masked);
	line->masked = masked;
	deliver_edge(line);
	raw_spin_unlock(&line->lock);
}

static void interrupt(struct irq_work *work)
{
	halfsync_interrupt(race->queue, container_of(work, struct line, interrupt) - race->lines);
}

/* Some bursts are more than one fetch can take. */
static void raise_events(void)
{
	for (u32 count = below(16) ? 1 + below(3) : 2 * JOBS; count; count--) {
		struct job *job = take_job();
		struct line *line;

		if (!job)
			continue;
		line = &race->lines[halfsync_shard_of_key(job->item.key, race->config.shards)];
		raw_spin_lock_irq(&line->lock);
		list_add_tail(&job->link, &line->device);
		line->edge = true;
		raw_spin_unlock_irq(&line->lock);
	}
	for (struct line *line = race->lines; line < race->lines + SHARDS; line++) {
		raw_spin_lock_irq(&line->lock);
		deliver_edge(line);
		raw_spin_unlock_irq(&line->lock);
	}
}

static void submit(void)
{
	bool shared = below(2);
	struct job *job = shared ? &race->jobs[below(SHARED_JOBS)] : take_job();
	int err;

	if (!job)
		return;
	err = (below(4) ? halfsync_submit : halfsync_submit_wait)(race->queue, &job->item);
	REQUIRE(!err || err == -EAGAIN || err == -ENOBUFS || err == -ESHUTDOWN ||
		(err == -EALREADY && shared));
	if (err)
		atomic_set_release(&job->taken, 0);
	else
		atomic_inc(&job->admitted);
}

static void cancel(void)
{
	struct job *job = &race->jobs[below(below(2) ? SHARED_JOBS : JOBS)];

	atomic_inc(&job->cancelling);
	if (halfsync_cancel(race->queue, &job->item))
		hand_back(job, &race->cancelled);
	atomic_dec_return(&job->cancelling);
}

static void flush(void)
{
	int admitted[JOBS];

	for (int i = 0; i < JOBS; i++)
		admitted[i] = atomic_read(&race->jobs[i].admitted);
	REQUIRE(!halfsync_flush(race->queue));
	for (int i = 0; i < JOBS; i++) {
		/* A cancelled job is back before cancel() has counted it. */
		int cancelling = atomic_read_acquire(&race->jobs[i].cancelling);

		REQUIRE(atomic_read(&race->jobs[i].returned) + cancelling >= admitted[i]);
	}
}

static void pause(void)
{
	halfsync_disable(race->queue);
	atomic_inc(&race->paused);
	REQUIRE(halfsync_submit(race->queue, &race->jobs[below(SHARED_JOBS)].item) == -ESHUTDOWN);
	usleep_range(10, 100);
	atomic_dec(&race->paused);
	halfsync_enable(race->queue);
}

static void operate(struct work_struct *work)
{
	for (int i = 0; i < OPERATIONS; i++) {
		u32 choice = below(100);

		if (choice < 1)
			pause();
		else if (choice < 4)
			flush();
		else if (choice < 6)
			REQUIRE(!halfsync_set_moderation(race->queue, below(3) * NSEC_PER_MSEC));
		else if (choice < 8)
			halfsync_poll(race->queue, below(race->config.shards));
		else if (choice < 20)
			usleep_range(10, 200);
		else if (choice < 35)
			cancel();
		else if (choice < 65)
			raise_events();
		else
			submit();
		cond_resched();
	}
}

static bool is_at_rest(void)
{
	u64 handled = 0, dropped = 0, cancelled = 0, admitted = 0;
	struct halfsync_queue_stats stats;

	for (struct job *job = race->jobs; job < race->jobs + JOBS; job++) {
		if (atomic_read(&job->taken) ||
		    atomic_read(&job->admitted) != atomic_read(&job->returned))
			return false;
	}
	for (u32 shard = 0; shard < race->config.shards; shard++) {
		halfsync_read_stats(race->queue, shard, &stats);
		if (stats.masked || stats.queued)
			return false;
		admitted += stats.admitted;
		handled += stats.handled;
		dropped += stats.evicted + stats.expired;
		cancelled += stats.cancelled;
	}
	return handled == atomic_read(&race->handled) && dropped == atomic_read(&race->dropped) &&
	       cancelled == atomic_read(&race->cancelled) &&
	       admitted == handled + dropped + cancelled;
}

static void configure(struct halfsync_queue_config *config)
{
	*config = HALFSYNC_QUEUE_DEFAULTS;
	config->name = "race";
	config->ops = (struct halfsync_ops) {
		.run = run, .drop = drop, .fetch = fetch, .mask = below(4) ? mask : NULL,
		.child = take_time, .resume = resume,
	};
	config->policy = below(HALFSYNC_CALLER_RUNS + 1);
	config->sched = below(HALFSYNC_SCHED_RR + 1);
	config->shards = 1 + below(SHARDS);
	config->depth = 2 << below(8);
	config->tenants = 1 + below(2);
	config->min_workers = 1 + below(2);
	config->max_workers = config->min_workers + below(3) * 3;
	config->spread = !below(3);
	config->poll_ns = below(8) ? 0 : 100 * NSEC_PER_USEC;

	for (struct job *job = race->jobs; job < race->jobs + JOBS; job++) {
		job->item.flags = below(2) ? 0 : below(4);
		job->item.key = below(KEYS);
		job->item.tenant = below(config->tenants);
	}
	for (struct line *line = race->lines; line < race->lines + SHARDS; line++) {
		raw_spin_lock_init(&line->lock);
		INIT_LIST_HEAD(&line->device);
		line->interrupt = IRQ_WORK_INIT_HARD(interrupt);
	}
}

static int play(struct workqueue_struct *threads)
{
	unsigned long deadline;

	memset(race, 0, sizeof(*race));
	configure(&race->config);
	race->queue = halfsync_create(&race->config, NULL);
	if (IS_ERR(race->queue))
		return PTR_ERR(race->queue);
	for (int i = 0; i < THREADS; i++) {
		INIT_WORK(&race->threads[i], operate);
		queue_work(threads, &race->threads[i]);
	}
	flush_workqueue(threads);

	for (deadline = jiffies + PATIENCE; !is_at_rest();) {
		REQUIRE(time_before(jiffies, deadline));
		if (atomic_read(&failures))
			break;
		usleep_range(500, 1000);
	}
	halfsync_disable(race->queue);
	for (int i = 0; i < SHARDS; i++)
		irq_work_sync(&race->lines[i].interrupt);
	halfsync_destroy(race->queue);
	return atomic_read(&failures) ? -EIO : 0;
}

static int __init race_init(void)
{
	struct workqueue_struct *threads = alloc_workqueue("race", WQ_UNBOUND, THREADS);
	int err;

	if (!threads)
		return -ENOMEM;
	race = kvmalloc(sizeof(*race), GFP_KERNEL);
	err = race ? 0 : -ENOMEM;
	for (u32 round = 0; round < rounds && !err; round++)
		err = play(threads);
	kvfree(race);
	destroy_workqueue(threads);
	return err;
}
module_init(race_init);

static void __exit race_exit(void)
{
}
module_exit(race_exit);

MODULE_DESCRIPTION("Races the calls of the halfsync queue against each other");
MODULE_LICENSE("GPL");
