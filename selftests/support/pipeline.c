// SPDX-License-Identifier: GPL-2.0
/* Making pipelines. */
#include <stdarg.h>

#include "support.h"

static void apply_setting(struct halfsync_create *request, const char *name, const char *value)
{
	const struct abi_field *field = config_fields;
	__u64 number;
	char *unit;

	while (field->name && strcmp(field->name, name))
		field++;
	CHECK(field->name);

	number = strtoull(value, &unit, 10);
	if (unit == value) {
		while (strcmp(field->words[number], value))
			number++;
	} else if (*unit) {
		number *= *unit == 'u' ? US : *unit == 'm' ? MS : SECOND;
	}
	*abi_at(&request->config, field) = number;
}

/*
 * Parses words such as "policy=reject sleep_ns=5ms". Beside the fields' names
 * there are "workers=N" and the flags "records" and "rings".
 */
struct halfsync_create request_of(const char *settings)
{
	struct halfsync_create request = {};
	char *copy = strdupa(settings), *word;

	set_context("%s", settings);
	memset(&request.config, 0xff, sizeof(request.config));
	while ((word = strsep(&copy, " "))) {
		const char *name = strsep(&word, "=");

		if (!strcmp(name, "records")) {
			request.flags |= HALFSYNC_CREATE_RECORDS;
		} else if (!strcmp(name, "rings")) {
			request.flags |= HALFSYNC_CREATE_RINGS;
		} else if (!strcmp(name, "workers")) {
			apply_setting(&request, "min_workers", word);
			apply_setting(&request, "max_workers", word);
		} else if (*name) {
			apply_setting(&request, name, word);
		}
	}
	return request;
}

/* Returns the descriptor or -errno. */
int try_create(struct halfsync_create *request)
{
	int control = open_default(O_WRONLY);
	int fd = sys(ioctl(control, HALFSYNC_IOC_CREATE, request));

	close(control);
	return fd;
}

int pipeline(const char *format, ...)
{
	struct halfsync_create request;
	char settings[512];
	va_list args;
	int fd;

	va_start(args, format);
	vsnprintf(settings, sizeof(settings), format, args);
	va_end(args);
	request = request_of(settings);
	fd = try_create(&request);
	if (fd < 0)
		fatal(__FILE__, __LINE__, "%s: %s", strerror(-fd), request.error);
	return fd;
}

/* Only napi depends on the kernel's configuration. */
bool mechanism_is_built(unsigned int mechanism)
{
	return mechanism != HALFSYNC_MECH_NAPI || !access("/proc/net", F_OK);
}

/* Small and quick to drain. Draws again until the validator accepts the mixture. */
int random_pipeline(const char *fixed_settings)
{
	static const int depths[] = { 1, 2, 3, 16, 64 };
	const struct { const char *name; __u64 values[3]; } choices[] = {
		{ "min_workers", { 1, 2, 4 } },
		{ "max_workers", { 1, 4, 16 } },
		{ "sched", { HALFSYNC_SCHED_OTHER, HALFSYNC_SCHED_OTHER, HALFSYNC_SCHED_RR } },
		{ "moderation_ns", { 0, 10 * US, MS } },
		{ "poll_ns", { 0, 0, 20 * US } },
		{ "deadline_ns", { 50 * US, MS, SECOND } },
		{ "tenants", { 2, 3, 16 } },
		{ "stages", { 2, 2, 3 } },
		{ "children", { 1, 3, 8 } },
		{ "child_mode", { HALFSYNC_CHILD_POOL } },
		{ "rate", { 1000, 5000, 10000000 } },
		{ "arrival", { HALFSYNC_BURST, HALFSYNC_POISSON, HALFSYNC_POISSON } },
		{ "keys", { 1, 5, 1000 } },
		{ "urgent_every", { 1, 2, 7 } },
		{ "payload", { 1, 100, HALFSYNC_MAX_PAYLOAD } },
		{ "first_seq", { 0xfffffff0, -16, 1 } },
		{ "work_ns", { US, 5 * US, 20 * US } },
		{ "sleep_ns", { 1, 50 * US, 500 * US } },
		{ "sleep_every", { 2, 3, 10 } },
	};
	/* Drawn once, or the mechanisms that refuse most options would hardly ever run. */
	__u64 mechanism = random_below(2) ? 0 : random_below(HALFSYNC_MECHANISMS);

	if (!mechanism_is_built(mechanism))
		mechanism = HALFSYNC_MECH_HALFSYNC;

	for (;;) {
		struct halfsync_create request;
		char settings[512], *end = settings;
		int fd;

		end += sprintf(end, "mechanism=%s max_write=16 shards=%llu",
			       mechanism_names[mechanism], 1 + random_below(3));
		end += sprintf(end, " depth=%d", depths[random_below(5)]);
		end += sprintf(end, " policy=%s", policy_names[random_below(5)]);
		for (size_t i = 0; i < sizeof(choices) / sizeof(*choices); i++)
			if (!random_below(4))
				end += sprintf(end, " %s=%llu", choices[i].name,
					       choices[i].values[random_below(3)]);
		sprintf(end, " %s", fixed_settings);
		request = request_of(settings);
		request.worst = random_below(8) ? 0 : 1 + random_below(HALFSYNC_MAX_WORST);
		request.worst_spans =
			request.worst ? 1 + random_below((1 << HALFSYNC_SPANS) - 1) : 0;
		fd = try_create(&request);
		if (fd >= 0)
			return fd;
		CHECK_EQ(fd, -EINVAL);
	}
}
