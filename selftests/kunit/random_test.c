// SPDX-License-Identifier: GPL-2.0
/*
 * Random operations on random queues, checked against the model in reference.h.
 *
 * The model predicts the result of each call, and each eviction and expiry. Of the order
 * it demands only what the API promises. Callbacks carry on with further operations, as
 * other CPUs would.
 */
#include <kunit/test.h>
#include <linux/hash.h>
#include <linux/moduleparam.h>

#include "reference.h"

#define ROUNDS		60
#define OPERATIONS	300
#define WORKERS		4

static unsigned int seed = 1;
module_param(seed, uint, 0444);
MODULE_PARM_DESC(seed, "seeds the random operations");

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

	/* A queue that is being disabled steps itself. */
	if (model->disabled)
		expire(model);
	REQUIRE(model, event->state == DOOMED && event->doom == why);
	model->stats.expired += why == -ETIMEDOUT;
	end(event, FREE, 0);
}

static void model_fetch(void *data, u32 shard, struct halfsync_batch *batch, u32 budget)
{
	struct model *model = data;

	REQUIRE(model, !model->disabled);
	while (budget-- && !list_empty(&model->device)) {
		struct event *event = list_first_entry(&model->device, struct event, link);

		if (halfsync_pushes_back(model->config.policy))
			admit(model, event);
		else if (offer(model, event))
			end(event, DOOMED, -EBUSY);
		halfsync_batch_add(batch, &event->item);
		model->fetched = true;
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
		if (model->config.ops.drop && !below(model, 4))
			event->item.deadline_ns = model->now_ns + below(model, 20);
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
		model->edge = true;
	}
}

static void submit_again(struct model *model)
{
	struct event *event = &model->events[below(model, EVENTS / 4)];

	if (event->state == WAITING || event->state == SUSPENDED)
		REQUIRE(model, halfsync_submit(model->queue, &event->item) == -EALREADY);
}

static void cancel(struct model *model)
{
	struct event *event = &model->events[below(model, EVENTS / 4)];
	bool waiting = event->state == WAITING;

	if (waiting) {
		end(event, FREE, 0);
		model->stats.cancelled++;
	}
	REQUIRE(model, halfsync_cancel(model->queue, &event->item) == waiting);
}

static void disable_or_enable(struct model *model)
{
	if (model->disabled && below(model, 4)) {
		model->disabled--;
		halfsync_enable(model->queue);
	} else if (model->disabled || !below(model, 8)) {
		model->disabled++;
		halfsync_disable(model->queue);
		REQUIRE(model, list_empty(&model->admitted));
	}
}

static void step(struct model *model)
{
	bool predicted;

	expire(model);
	predicted = has_work(model);
	REQUIRE(model, halfsync_step(model->queue, 0) == predicted);
}

/* A queue with no room cannot look in the device, and so must claim the interrupt. */
static void interrupt(struct model *model)
{
	bool blind = halfsync_pushes_back(model->config.policy) && !model->disabled &&
		     slots_used(model) >= model->config.depth;
	irqreturn_t result = halfsync_interrupt(model->queue, 0);

	REQUIRE(model, result == IRQ_RETVAL(model->fetched || blind));
	model->fetched = false;
	model->edge = false;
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
	REQUIRE(model, stats.cancelled == model->stats.cancelled);
	REQUIRE(model, stats.queued == count(model, WAITING, -1));
	REQUIRE(model, stats.queued_max <= model->config.depth);
	REQUIRE(model, !count(model, DOOMED, -1));
	REQUIRE(model, !stats.throttled || slots_used(model) > model->config.low_watermark);
	if (halfsync_pushes_back(model->config.policy) &&
	    stats.queued >= model->config.high_watermark)
		REQUIRE(model, stats.throttled);
	if (model->config.ops.mask)
		REQUIRE(model, model->masked == (stats.throttled || model->disabled));
	/* The device interrupts once for an event, so the queue must come back for the rest. */
	REQUIRE(model, list_empty(&model->device) || stats.throttled || model->disabled);
}

static void operate(struct model *model)
{
	u32 choice = below(model, 20);

	model->now_ns++;
	if (choice == 0)
		model->attributes = !model->attributes;
	else if (choice == 1)
		submit_again(model);
	else if (choice == 2)
		cancel(model);
	else if (choice < 5 && !model->busy_workers)
		disable_or_enable(model);
	else if (choice >= 5 && choice < 7 && model->config.ops.fetch)
		fill_device(model);
	else if (choice >= 5 && choice < 11)
		submit(model);
	else if (model->busy_workers < WORKERS)
		step(model);

	/* Now and then, another device on the line interrupts. */
	if (model->config.ops.fetch && ((model->edge && !model->masked) || !below(model, 8)))
		interrupt(model);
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
	if (!below(model, 4))
		config->ops.mask = NULL;
	if (halfsync_pushes_back(policy) && !below(model, 4))
		config->ops.drop = NULL;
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
		model->disabled++;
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
