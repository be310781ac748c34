// SPDX-License-Identifier: GPL-2.0
#include <zlib.h>

#include "cli/quoting.h"
#include "document.h"
#include "load/mix.h"
#include "traffic.h"

static void describe_name(FILE *to, const char *lead, const char *name)
{
	char *text = as_text(name);

	fprintf(to, "%s%s", lead, text);
	free(text);
}

static void describe_arrivals(FILE *to, const struct load *load)
{
	const struct halfsync_config *c = &load->config;

	if (load->extra.window)
		fprintf(to, ", closed loop of %llu with response %s", load->extra.window,
		       show_exact(UNIT_TIME, load->extra.response_ns).s);
	else if (!given(c->rate))
		fprintf(to, ", %s", arrival_names[c->arrival]);
	else if (c->rate || !load->threads)
		fprintf(to, ", %s/s %s", show_exact(UNIT_RATE, c->rate).s,
			arrival_names[c->arrival]);
	else
		fprintf(to, ", flat out");
	if (c->burst > 1)
		fprintf(to, "%s of %llu", c->arrival == HALFSYNC_BURST ? "" : " in bursts",
			c->burst);
	if (load->replay) {
		fprintf(to, " of %zu event%s", load->replay->count, plural(load->replay->count));
		describe_name(to, " in ", load->replay_path);
	}
	if (load->replay_irq)
		describe_name(to, ", irq ", load->replay_irq);
}

static void describe_mix(FILE *to, const char *name, u64 usual_ns, const struct halfsync_mix *mix)
{
	if (usual_ns || mix->count)
		fprintf(to, ", %s %s", name, show_mix_time(usual_ns, mix->flags).s);
	for (const struct halfsync_share *at = mix->shares; at < mix->shares + mix->count; at++)
		fprintf(to, " or %s@%s%%", show_mix_time(at->ns, at->flags).s,
		       show_exact(UNIT_PERCENT, at->ppm).s);
}

char *describe_traffic(const struct load *load)
{
	const struct halfsync_config *c = &load->config;
	char *text;
	FILE *to = allocated(open_memstream(&text, &(size_t){ 0 }));

	fprintf(to, "%s source", source_names[load->source]);
	if (load->threads)
		fprintf(to, ", %llu thread%s", load->threads, plural(load->threads));
	describe_arrivals(to, load);
	if (c->payload)
		fprintf(to, ", %llu bytes", c->payload);
	if (c->keys)
		fprintf(to, ", %llu key%s", c->keys, plural(c->keys));
	if (load->extra.flags & HALFSYNC_LOAD_REPLAY_WORK)
		fprintf(to, ", mean work %s", show_time(load_mean_work_ns(load)).s);
	describe_mix(to, "work", c->work_ns, &load->extra.work);
	if (load->extra.flags & HALFSYNC_LOAD_REPLAY_SLEEP)
		fprintf(to, ", mean sleep %s", show_time(load_mean_sleep_ns(load)).s);
	describe_mix(to, "sleep", c->sleep_ns, &load->extra.sleep);
	if (load_sleeps(load) && given_or(c->sleep_every, 1) > 1)
		fprintf(to, " one time in %llu", c->sleep_every);
	fputs(load->background ? ", background loop" : "", to);
	fclose(to);
	return text;
}

void report_traffic(const struct load *load)
{
	char *text = describe_traffic(load);

	puts(text);
	free(text);
}

static void put_mix(json_object *to, const struct halfsync_mix *mix, bool replayed, u64 mean_ns)
{
	json_object *shares;

	put_u64(to, "mean_ns", mean_ns);
	put_bool(to, "exponential", mix->flags & HALFSYNC_EXPONENTIAL);
	put_bool(to, "replayed", replayed);
	shares = put_array(to, "shares");
	for (const struct halfsync_share *at = mix->shares; at < mix->shares + mix->count; at++) {
		json_object *share = put_object(shares, NULL);

		put_u64(share, "ns", at->ns);
		put_real(share, "percent", at->ppm / 1e4);
		put_bool(share, "exponential", at->flags & HALFSYNC_EXPONENTIAL);
	}
}

static void put_replay(json_object *to, const struct load *load)
{
	put_name(to, "file", load->replay_path);
	if (load->replay_irq)
		put_name(to, "irq", load->replay_irq);
	put_u64(to, "events", load->replay->count);
	put_u64(to, "crc", crc32_z(0, (void *)load->replay->events,
				   load->replay->count * sizeof(*load->replay->events)));
}

void put_config(json_object *to, const struct load *load)
{
	json_object *config = put_object(to, "config"), *cpus;
	const struct halfsync_load *extra = &load->extra;

	put_string(config, "source", source_names[load->source]);
	put_u64(config, "threads", load->threads);
	put_u64(config, "batch", load->batch);
	put_bool(config, "retry", load->retry);
	put_fields(config, &load->config, config_fields);
	put_mix(put_object(config, "work"), &extra->work, extra->flags & HALFSYNC_LOAD_REPLAY_WORK,
		load_mean_work_ns(load));
	put_mix(put_object(config, "sleep"), &extra->sleep,
		extra->flags & HALFSYNC_LOAD_REPLAY_SLEEP, load_mean_sleep_ns(load));
	put_u64(config, "window", extra->window);
	put_u64(config, "response_ns", extra->response_ns);
	if (load->replay)
		put_replay(put_object(config, "replay"), load);
	put_bool(config, "spread", load->spread);
	put_bool(config, "background", load->background);
	cpus = put_array(config, "worker_cpus");
	for (unsigned int cpu = 0; cpu < HALFSYNC_MAX_CPUS; cpu++)
		if (load->cpus[cpu / 64] >> cpu % 64 & 1)
			put_u64(cpus, NULL, cpu);
}
