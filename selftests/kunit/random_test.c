// SPDX-License-Identifier: GPL-2.0
/*
 * Random operations on random queues, checked against a reference model: one list
 * of the admitted events, oldest first, which is searched for every answer.
 *
 * The model predicts each admission, eviction and expiry. Of the order it demands
 * only what the API promises. Callbacks carry on with further operations, as other
 * CPUs would.
 */
#include <kunit/test.h>
#include <linux/hash.h>
#include <linux/moduleparam.h>
#include <linux/prandom.h>

#include <halfsync.h>

#define ROUNDS		60
#define OPERATIONS	300
#define EVENTS		48
#define CHILDREN	3
#define WORKERS		4

static unsigned int seed = 1;
module_param(seed, uint, 0444);
MODULE_PARM_DESC(seed, "seeds the random operations");

enum state { FREE, IN_DEVICE, WAITING, RUNNING, SUSPENDED, RESUMING, DOOMED };

struct event;

struct child {
	struct halfsync_item item;
	struct event *parent;
	bool waiting;
};

struct event {
	struct halfsync_item item;
	struct list_head link;		/* in the model's device or admitted list */
	enum state state;
	int doom;			/* what the drop callback must say */
	u32 unfinished_children;
	struct child children[CHILDREN];
};

struct model {
	struct halfsync_queue_config config;
	struct halfsync_queue *queue;
	struct rnd_state random;
	const char *broken;		/* the first rule that the queue broke */
	bool attributes, masked, closed;
	u32 busy_workers, sample_turn;
	u64 now_ns;
	struct halfsync_queue_stats stats;
	struct list_head device, admitted;
	struct event events[EVENTS];
};

/* Some callbacks run where KUnit cannot report. */
#define REQUIRE(model, rule) require(model, rule, #rule)

static void require(struct model *model, bool holds, const char *rule)
{
	if (!holds && !model->broken)
		model->broken = rule;
}

static u32 below(struct model *model, u32 limit)
{
	return prandom_u32_state(&model->random) % limit;
}

static bool pushes_back(struct model *model)
{
	return model->config.policy == HALFSYNC_BACKPRESSURE ||
	       model->config.policy == HALFSYNC_CALLER_RUNS;
}

/* A negative @tenant is any. */
static u32 count(struct model *model, enum state state, int tenant)
{
	u32 found = 0;

	for (struct event *event = model->events; event < model->events + EVENTS; event++)
		found += event->state == state && (tenant < 0 || event->item.tenant == tenant);
	return found;
}

static u32 slots_used(struct model *model)
{
	return count(model, WAITING, -1) + count(model, SUSPENDED, -1) + count(model, RESUMING, -1);
}

static void admit(struct model *model, struct event *event)
{
	event->state = WAITING;
	list_move_tail(&event->link, &model->admitted);
	model->stats.admitted++;
}

static void end(struct event *event, enum state state, int doom)
{
	list_del_init(&event->link);
	event->state = state;
	event->doom = doom;
}

static void evict_oldest(struct model *model, u8 tenant)
{
	struct event *event;

	list_for_each_entry(event, &model->admitted, link) {
		if (event->state == WAITING && event->item.tenant == tenant) {
			end(event, DOOMED, -ENOBUFS);
			model->stats.evicted++;
			return;
		}
	}
}

/* Applies the policy, and returns what a submission must. */
static int offer(struct model *model, struct event *event)
{
	const struct halfsync_queue_config *config = &model->config;
	bool has_share = count(model, WAITING, event->item.tenant) < config->depth / config->tenants;
	bool fits = has_share && slots_used(model) < config->depth;

	if (model->closed)
		return -ESHUTDOWN;
	if (config->policy == HALFSYNC_DROP_OLDEST) {
		if (!has_share)
			evict_oldest(model, event->item.tenant);
		fits = true;
	} else if (config->policy == HALFSYNC_SAMPLE) {
		model->sample_turn = slots_used(model) < config->high_watermark ?
				     0 : model->sample_turn + 1;
		fits &= model->sample_turn % config->sample_every == 0;
	}
	if (fits) {
		admit(model, event);
		return 0;
	}
	model->stats.rejected += !pushes_back(model);
	return pushes_back(model) ? -EAGAIN : -ENOBUFS;
}

/* Events of one key go in order, as do unkeyed ones of one tenant and priority. */
static bool must_follow(struct event *event, struct event *earlier)
{
	if (event->item.flags & earlier->item.flags & HALFSYNC_KEYED)
		return event->item.key == earlier->item.key;
	return earlier->state == WAITING && event->item.flags == earlier->item.flags &&
	       event->item.tenant == earlier->item.tenant;
}

static bool may_start(struct model *model, struct event *event)
{
	struct event *earlier;

	if (event->state != WAITING)
		return false;
	list_for_each_entry(earlier, &model->admitted, link) {
		if (earlier == event || must_follow(event, earlier))
			break;
	}
	return earlier == event;
}

static bool has_nested_work(struct model *model)
{
	struct event *event;

	list_for_each_entry(event, &model->admitted, link) {
		if (event->state != SUSPENDED)
			continue;
		for (int i = 0; i < CHILDREN; i++) {
			if (event->children[i].waiting || !event->unfinished_children)
				return true;
		}
	}
	return false;
}

static bool has_work(struct model *model)
{
	struct event *event;

	list_for_each_entry(event, &model->admitted, link) {
		if (may_start(model, event))
			return true;
	}
	return has_nested_work(model);
}

static bool is_stale(struct model *model, struct event *event)
{
	return event->item.deadline_ns && event->item.deadline_ns < model->now_ns;
}

static void operate(struct model *model);

static void take_time(struct model *model)
{
	model->busy_workers++;
	while (!model->broken && !below(model, 3))
		operate(model);
	model->busy_workers--;
}

static void finish_or_spawn(struct model *model, struct event *event)
{
	struct halfsync_batch batch = {};

	take_time(model);
	if (model->broken || below(model, 6)) {
		end(event, FREE, 0);
		model->stats.handled++;
		return;
	}
	event->state = SUSPENDED;
	event->unfinished_children = 1 + below(model, CHILDREN);
	for (int i = 0; i < event->unfinished_children; i++) {
		event->children[i] = (struct child) { .parent = event, .waiting = true };
		halfsync_batch_add(&batch, &event->children[i].item);
	}
	REQUIRE(model, !halfsync_spawn(model->queue, &event->item, &batch));
}

static void model_run(void *data, struct halfsync_item *item)
{
	struct event *event = container_of(item, struct event, item);
	struct model *model = data;

	REQUIRE(model, may_start(model, event));
	REQUIRE(model, !is_stale(model, event));
	REQUIRE(model, !has_nested_work(model));
	event->state = RUNNING;
	finish_or_spawn(model, event);
}

static void model_child(void *data, struct halfsync_item *item)
{
	struct child *child = container_of(item, struct child, item);

	REQUIRE(data, child->waiting);
	child->waiting = false;
	take_time(data);
	child->parent->unfinished_children--;
}

static void model_resume(void *data, struct halfsync_item *item)
{
	struct event *event = container_of(item, struct event, item);

	REQUIRE(data, event->state == SUSPENDED && !event->unfinished_children);
	event->state = RESUMING;
	finish_or_spawn(data, event);
}

static void model_drop(void *data, struct halfsync_item *item, int why)
{
	struct event *event = container_of(item, struct event, item);
	struct model *model = data;

	if (why == -ETIMEDOUT) {
		REQUIRE(model, may_start(model, event) && is_stale(model, event));
		model->stats.expired++;
	} else {
		REQUIRE(model, event->state == DOOMED && event->doom == why);
	}
	end(event, FREE, 0);
}

static void model_fetch(void *data, u32 shard, struct halfsync_batch *batch, u32 budget)
{
	struct model *model = data;

	REQUIRE(model, !model->closed);
	while (budget-- && !list_empty(&model->device)) {
		struct event *event = list_first_entry(&model->device, struct event, link);

		if (pushes_back(model))
			admit(model, event);
		else if (offer(model, event))
			end(event, DOOMED, -EBUSY);
		halfsync_batch_add(batch, &event->item);
	}
}

static void model_mask(void *data, u32 shard, bool masked)
{
	struct model *model = data;

	REQUIRE(model, masked != model->masked);
	model->masked = masked;
}

static u64 model_clock(void *data)
{
	return ((struct model *)data)->now_ns;
}

static struct event *new_event(struct model *model)
{
	struct event *event = model->events;

	while (event->state != FREE) {
		if (++event == model->events + EVENTS)
			return NULL;
	}
	event->item = (struct halfsync_item) { .tenant = below(model, model->config.tenants) };
	INIT_LIST_HEAD(&event->link);
	if (model->attributes) {
		event->item.flags = below(model, 4);
		event->item.key = below(model, 4);
		event->item.deadline_ns = below(model, 4) ? 0 : model->now_ns + below(model, 20);
	}
	return event;
}

static void submit(struct model *model)
{
	struct event *event = new_event(model);
	int predicted;

	if (!event)
		return;
	predicted = offer(model, event);
	REQUIRE(model, halfsync_submit(model->queue, &event->item) == predicted);
}

static void fill_device(struct model *model)
{
	struct event *event;

	for (u32 n = below(model, 4); n && (event = new_event(model)); n--) {
		event->state = IN_DEVICE;
		list_add_tail(&event->link, &model->device);
	}
}

static void compare(struct model *model)
{
	struct halfsync_queue_stats stats;

	halfsync_read_stats(model->queue, 0, &stats);
	REQUIRE(model, stats.admitted == model->stats.admitted);
	REQUIRE(model, stats.handled == model->stats.handled);
	REQUIRE(model, stats.rejected == model->stats.rejected);
	REQUIRE(model, stats.evicted == model->stats.evicted);
	REQUIRE(model, stats.expired == model->stats.expired);
	REQUIRE(model, stats.queued == count(model, WAITING, -1));
	REQUIRE(model, stats.queued_max <= model->config.depth);
	REQUIRE(model, !count(model, DOOMED, -1));
	if (model->closed)
		return;
	REQUIRE(model, model->masked == stats.throttled);
	REQUIRE(model, !model->masked || slots_used(model) > model->config.low_watermark);
	if (pushes_back(model) && stats.queued >= model->config.high_watermark)
		REQUIRE(model, model->masked);
}

static void operate(struct model *model)
{
	u32 choice = below(model, 16);

	model->now_ns++;
	if (choice == 0) {
		model->attributes = !model->attributes;
	} else if (choice < 3 && model->config.ops.fetch) {
		fill_device(model);
	} else if (choice < 7) {
		submit(model);
	} else if (model->busy_workers < WORKERS) {
		bool predicted = has_work(model);

		REQUIRE(model, halfsync_step(model->queue, 0) == predicted);
	}
	if (!model->masked && !list_empty(&model->device))
		halfsync_interrupt(model->queue, 0);
	compare(model);
}

static void configure(struct model *model, enum halfsync_policy policy)
{
	struct halfsync_queue_config *config = &model->config;

	*config = HALFSYNC_QUEUE_DEFAULTS;
	config->name = "model";
	config->data = model;
	config->clock = model_clock;
	config->ops = (struct halfsync_ops) {
		.run = model_run, .drop = model_drop, .mask = model_mask,
		.child = model_child, .resume = model_resume,
		/* The API leaves open where a fetch restarts the count of one in N. */
		.fetch = policy == HALFSYNC_SAMPLE ? NULL : model_fetch,
	};
	config->policy = policy;
	config->shards = 1;
	config->max_workers = WORKERS;
	config->depth = 1 + below(model, 12);
	config->high_watermark = 1 + below(model, config->depth);
	config->low_watermark = below(model, config->high_watermark);
	config->sample_every = 1 + below(model, 3);
	config->tenants = below(model, 2) ? 1 : 1 + below(model, min(config->depth, 4U));
}

static void play(struct kunit *test, enum halfsync_policy policy)
{
	struct model *model = kunit_kmalloc(test, sizeof(*model), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, model);
	for (u32 round = 0; round < ROUNDS; round++) {
		memset(model, 0, sizeof(*model));
		INIT_LIST_HEAD(&model->device);
		INIT_LIST_HEAD(&model->admitted);
		prandom_seed_state(&model->random, hash_64((u64)seed * ROUNDS + round, 32));
		configure(model, policy);
		model->queue = halfsync_create(&model->config, NULL);
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, model->queue);

		for (u32 i = 0; i < OPERATIONS && !model->broken; i++)
			operate(model);
		model->closed = true;
		/* A queue that has lost count would never drain, so it is left behind. */
		if (!model->broken) {
			halfsync_destroy(model->queue);
			REQUIRE(model, list_empty(&model->admitted));
		}
		KUNIT_ASSERT_NULL_MSG(test, model->broken, "seed %u, round %u broke: %s",
				      seed, round, model->broken);
		cond_resched();
	}
}

static void backpressure(struct kunit *test)
{
	play(test, HALFSYNC_BACKPRESSURE);
}

static void reject(struct kunit *test)
{
	play(test, HALFSYNC_REJECT);
}

static void drop_oldest(struct kunit *test)
{
	play(test, HALFSYNC_DROP_OLDEST);
}

static void sample(struct kunit *test)
{
	play(test, HALFSYNC_SAMPLE);
}

static void caller_runs(struct kunit *test)
{
	play(test, HALFSYNC_CALLER_RUNS);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(backpressure),
	KUNIT_CASE(reject),
	KUNIT_CASE(drop_oldest),
	KUNIT_CASE(sample),
	KUNIT_CASE(caller_runs),
	{}
};

static struct kunit_suite random_suite = {
	.name = "halfsync_random",
	.test_cases = cases,
};
kunit_test_suite(random_suite);
