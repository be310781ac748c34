// SPDX-License-Identifier: GPL-2.0
#include "cli/quoting.h"
#include "document.h"
#include "load/mix.h"
#include "traffic.h"

static void report_name(const char *lead, const char *name)
{
	char *text = as_text(name);

	printf("%s%s", lead, text);
	free(text);
}

static void report_arrivals(const struct load *load)
{
	const struct halfsync_config *c = &load->config;

	if (load->extra.window)
		printf(", closed loop of %llu with response %s", load->extra.window,
		       show_exact(UNIT_TIME, load->extra.response_ns).s);
	else if (c->rate || !load->threads)
		printf(", %s/s %s", show_exact(UNIT_RATE, c->rate).s, arrival_names[c->arrival]);
	else
		printf(", flat out");
	if (c->burst > 1)
		printf("%s of %llu", c->arrival == HALFSYNC_BURST ? "" : " in bursts", c->burst);
	if (load->replay) {
		printf(" of %zu event%s", load->replay->count, plural(load->replay->count));
		report_name(" in ", load->replay_path);
	}
	if (load->replay_irq)
		report_name(", irq ", load->replay_irq);
}

static void report_mix(const char *name, u64 usual_ns, const struct halfsync_mix *mix)
{
	if (usual_ns || mix->count)
		printf(", %s %s", name, show_mix_time(usual_ns, mix->flags).s);
	for (const struct halfsync_share *at = mix->shares; at < mix->shares + mix->count; at++)
		printf(" or %s@%s%%", show_mix_time(at->ns, at->flags).s,
		       show_exact(UNIT_PERCENT, at->ppm).s);
}

void report_traffic(const struct load *load)
{
	const struct halfsync_config *c = &load->config;

	printf("%s source", source_names[load->source]);
	if (load->threads)
		printf(", %llu thread%s", load->threads, plural(load->threads));
	report_arrivals(load);
	if (c->payload)
		printf(", %llu bytes", c->payload);
	if (c->keys)
		printf(", %llu key%s", c->keys, plural(c->keys));
	if (load->extra.flags & HALFSYNC_LOAD_REPLAY_WORK)
		printf(", mean work %s", show_time(load_mean_work_ns(load)).s);
	report_mix("work", c->work_ns, &load->extra.work);
	if (load->extra.flags & HALFSYNC_LOAD_REPLAY_SLEEP)
		printf(", mean sleep %s", show_time(load_mean_sleep_ns(load)).s);
	report_mix("sleep", c->sleep_ns, &load->extra.sleep);
	if (load_sleeps(load) && given_or(c->sleep_every, 1) > 1)
		printf(" one time in %llu", c->sleep_every);
	puts(load->background ? ", background loop" : "");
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

static void put_name(json_object *to, const char *member, const char *name)
{
	char *text = as_text(name);

	put_string(to, member, text);
	free(text);
}

static void put_replay(json_object *to, const struct load *load)
{
	put_name(to, "file", load->replay_path);
	if (load->replay_irq)
		put_name(to, "irq", load->replay_irq);
	put_u64(to, "events", load->replay->count);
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
