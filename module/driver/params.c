// SPDX-License-Identifier: GPL-2.0
/* The module parameters, which are the settings of the pipeline "default". */
#include <linux/moduleparam.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "common/values.h"
#include "config.h"
#include "params.h"

/* Written only while the module loads. */
static struct halfsync_create default_request;

/* Which settings a parameter gave. The others take their defaults. */
static u64 given;

/* Every setting is a u64, and config_fields lists them in order. */
#define FIELD(name)	(&config_fields[offsetof(struct halfsync_config, name) / sizeof(u64)])

struct parameter {
	const struct abi_field *field;
	enum unit unit;
};

/* The parameters that are times count in microseconds, as their names say. */
static u64 scale_of(const struct parameter *parameter)
{
	return parameter->unit == UNIT_TIME ? NSEC_PER_USEC : 1;
}

/* Returns NULL or the mistake. A word that is not a choice gives a value out of range. */
static const char *parse(const struct parameter *parameter, const char *text, u64 *value)
{
	const char *mistake;

	if (parameter->field->words) {
		*value = word_index(text, parameter->field->words);
		return NULL;
	}
	/* A time may also have a unit of its own, as in sleep_us=2ms. */
	if (parameter->unit != UNIT_TIME || strpbrk(text, "sS"))
		return parse_value(parameter->unit, text, value);
	mistake = parse_multiple(UNIT_COUNT, text, scale_of(parameter), value);
	if (mistake == unit_syntax[UNIT_COUNT].fraction)
		return unit_syntax[UNIT_TIME].fraction;
	return mistake;
}

/* Stores @text in @field, or logs why not. */
static int store(const char *text, const struct kernel_param *kp, const struct abi_field *field)
{
	const char *mistake;
	char why[WHY_SIZE];
	u64 value;

	mistake = parse(kp->arg, text, &value);
	if (mistake) {
		pr_err("%s '%s': %s\n", kp->name, text, mistake);
		return -EINVAL;
	}
	if (value < field->min || value > field->max) {
		config_explain(field, kp->name, scale_of(kp->arg), why);
		pr_err("%s\n", why);
		return -EINVAL;
	}
	*abi_at(&default_request.config, field) = value;
	given |= BIT_ULL(field - config_fields);
	return 0;
}

static int set_value(const char *text, const struct kernel_param *kp)
{
	const struct parameter *parameter = kp->arg;

	return store(text, kp, parameter->field);
}

static int get_value(char *buffer, const struct kernel_param *kp)
{
	const struct parameter *parameter = kp->arg;
	const struct abi_field *field = parameter->field;
	u64 value = *abi_at(&default_request.config, field);

	/* The files appear before the defaults are filled in. */
	if (field->words && value <= field->max)
		return sysfs_emit(buffer, "%s\n", field->words[value]);
	return sysfs_emit(buffer, "%llu\n", value / scale_of(parameter));
}

static int set_workers(const char *text, const struct kernel_param *kp)
{
	char *max = kstrdup(text, GFP_KERNEL), *min = strsep(&max, ":");
	int err;

	if (!min)
		return -ENOMEM;
	err = store(min, kp, FIELD(min_workers)) ?:
	      store(max ?: min, kp, FIELD(max_workers));
	kfree(min);
	return err;
}

static int get_workers(char *buffer, const struct kernel_param *kp)
{
	return sysfs_emit(buffer, "%llu:%llu\n", default_request.config.min_workers,
			  default_request.config.max_workers);
}

struct halfsync_create *params_request(void)
{
	for (const struct abi_field *field = config_fields; field->name; field++) {
		if (!(given & BIT_ULL(field - config_fields)))
			*abi_at(&default_request.config, field) = HALFSYNC_DEFAULT;
	}
	return &default_request;
}

static const struct kernel_param_ops value_ops = { .set = set_value, .get = get_value };
static const struct kernel_param_ops workers_ops = { .set = set_workers, .get = get_workers };

#define PARAMETER(name, ops, setting, unit, help)				\
	static struct parameter parameter_##name = {			\
		FIELD(setting), UNIT_##unit					\
	};									\
	module_param_cb(name, &(ops), &parameter_##name, 0444);			\
	MODULE_PARM_DESC(name, help)

PARAMETER(rate, value_ops, rate, RATE, "generated events per second (default 0: silent)");
PARAMETER(arrival, value_ops, arrival, COUNT, "periodic (default), burst or poisson");
PARAMETER(burst, value_ops, burst, COUNT, "events per burst (default 64)");
PARAMETER(seed, value_ops, seed, COUNT, "seed of Poisson arrivals (default 1)");
PARAMETER(mechanism, value_ops, mechanism, COUNT,
	  "how events reach the handler (default halfsync)");
PARAMETER(policy, value_ops, policy, COUNT,
	  "backpressure (default), reject, drop-oldest, sample or caller-runs");
PARAMETER(shards, value_ops, shards, COUNT, "interrupt lines and queues (default one per CPU)");
PARAMETER(depth, value_ops, depth, COUNT, "waiting events per shard (default 1024)");
PARAMETER(workers, workers_ops, min_workers, COUNT,
	  "threads per shard: N or MIN:MAX (default 2:256)");
PARAMETER(work_us, value_ops, work_ns, TIME, "CPU time per event (default 0)");
PARAMETER(sleep_us, value_ops, sleep_ns, TIME, "sleep per event (default 0)");
PARAMETER(moderation_us, value_ops, moderation_ns, TIME,
	  "longest delay of an event, to save wake-ups (default 0: none)");
PARAMETER(max_write, value_ops, max_write, BYTES,
	  "bytes in a written event at most (default 4096)");
