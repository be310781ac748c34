// SPDX-License-Identifier: GPL-2.0
/* The module parameters, which are the settings of the pipeline "default". */
#include <linux/ctype.h>
#include <linux/moduleparam.h>
#include <linux/overflow.h>
#include <linux/string.h>
#include <linux/sysfs.h>

#include "common/abi_tables.h"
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
	u64 unit;
};

/* Reads "100", "100k" or "1.5M", times @unit. Returns what follows, or NULL. */
static const char *parse_number(const char *text, u64 unit, u64 *result)
{
	u64 value = 0, divisor = 1;
	bool point = false;

	if (!isdigit(*text))
		return NULL;
	for (; isdigit(*text) || (*text == '.' && !point); text++) {
		if (*text == '.')
			point = true;
		else if (check_mul_overflow(value, 10ULL, &value) ||
			 check_add_overflow(value, (u64)(*text - '0'), &value) ||
			 check_mul_overflow(divisor, point ? 10ULL : 1ULL, &divisor))
			return NULL;
	}
	if (*text && strchr("kKMG", *text)) {
		unit *= *text == 'G' ? 1000000000 : *text == 'M' ? 1000000 : 1000;
		text++;
	}
	if (check_mul_overflow(value, unit, &value) || value % divisor)
		return NULL;
	*result = value / divisor;
	return text;
}

/* Stores the value at the start of @text. Returns what follows, or NULL. */
static const char *store(const char *text, const struct abi_field *field, u64 unit)
{
	u64 value = 0;

	if (field->words) {
		value = __sysfs_match_string(field->words, -1, text);
		text = "";
	} else {
		text = parse_number(skip_spaces(text), unit, &value);
	}
	if (!text || value < field->min || value > field->max)
		return NULL;
	*abi_at(&default_request.config, field) = value;
	given |= BIT_ULL(field - config_fields);
	return text;
}

static int finish(const char *rest, const struct kernel_param *kp)
{
	const struct parameter *parameter = kp->arg;
	char why[WHY_SIZE];

	if (rest && !*skip_spaces(rest))
		return 0;
	config_explain(parameter->field, kp->name, parameter->unit, why);
	pr_err("%s\n", why);
	return -EINVAL;
}

static int set_value(const char *text, const struct kernel_param *kp)
{
	const struct parameter *parameter = kp->arg;

	return finish(store(text, parameter->field, parameter->unit), kp);
}

static int get_value(char *buffer, const struct kernel_param *kp)
{
	const struct parameter *parameter = kp->arg;
	const struct abi_field *field = parameter->field;
	u64 value = *abi_at(&default_request.config, field);

	/* The files appear before the defaults are filled in. */
	if (field->words && value <= field->max)
		return sysfs_emit(buffer, "%s\n", field->words[value]);
	return sysfs_emit(buffer, "%llu\n", value / parameter->unit);
}

static int set_workers(const char *text, const struct kernel_param *kp)
{
	const char *rest = store(text, FIELD(min_workers), 1);

	if (rest)
		rest = store(*rest == ':' ? rest + 1 : text, FIELD(max_workers), 1);
	return finish(rest, kp);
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
	static struct parameter parameter_##name = { FIELD(setting), unit };	\
	module_param_cb(name, &(ops), &parameter_##name, 0444);			\
	MODULE_PARM_DESC(name, help)

PARAMETER(rate, value_ops, rate, 1, "generated events per second (default 0: silent)");
PARAMETER(arrival, value_ops, arrival, 1, "periodic (default), burst or poisson");
PARAMETER(burst, value_ops, burst, 1, "events per burst (default 64)");
PARAMETER(seed, value_ops, seed, 1, "seed of Poisson arrivals (default 1)");
PARAMETER(mechanism, value_ops, mechanism, 1, "how events reach the handler (default halfsync)");
PARAMETER(policy, value_ops, policy, 1,
	  "backpressure (default), reject, drop-oldest, sample or caller-runs");
PARAMETER(shards, value_ops, shards, 1, "interrupt lines and queues (default one per CPU)");
PARAMETER(depth, value_ops, depth, 1, "waiting events per shard (default 1024)");
PARAMETER(workers, workers_ops, min_workers, 1, "threads per shard: N or MIN:MAX (default 2:256)");
PARAMETER(work_us, value_ops, work_ns, NSEC_PER_USEC, "CPU time per event (default 0)");
PARAMETER(sleep_us, value_ops, sleep_ns, NSEC_PER_USEC, "sleep per event (default 0)");
PARAMETER(moderation_us, value_ops, moderation_ns, NSEC_PER_USEC,
	  "longest hold on interrupts at high rates (default 85; 0 is off)");
PARAMETER(max_write, value_ops, max_write, 1, "bytes in a written event at most (default 4096)");
