// SPDX-License-Identifier: GPL-2.0
/*
 * Requirements, the search for a capacity, the ranking and a diagnosis, on made-up runs
 * whose right answers are known. The linker puts each __wrap_ function in place of the module.
 */
#include <math.h>

#include "compare/capacity.h"
#include "compare/ranking.h"
#include "report/diagnose.h"

#define US	MICROSECOND

static int failures;

static void check(const char *what, bool passed)
{
	if (!passed)
		printf("wrong: %s\n", what);
	failures += !passed;
}

static struct requirement required(const char *text)
{
	struct requirement requirement = { };

	option_requirement(&(struct cli_option){ .name = "require" }, text, &requirement);
	return requirement;
}

static void add_events(struct result *result, u64 count, u64 ns)
{
	for (int span = 0; span < HALFSYNC_SPANS; span++) {
		struct halfsync_histogram *h = &result->spans[span];
		u64 value = span == HALFSYNC_SPAN_SERVICE ? 1 : ns;

		h->min_ns = h->count ? smaller(h->min_ns, value) : value;
		h->max_ns = larger(h->max_ns, value);
		h->count += count;
		h->sum_ns += count * value;
		h->bins[histogram_bin(value)] += count;
	}
	result->stats.counters.offered += count;
	result->stats.counters.completed += count;
}

static bool meets(const struct result *result, const char *text)
{
	struct requirement requirement = required(text);

	return requirement_met(&requirement, result);
}

static void spellings(void)
{
	static const char *const same[][2] = {
		{ "P99=50US", "p99=50us" }, { "p99<50us", "p99=50us" }, { "p99<=50us", "p99=50us" },
		{ " p99 = 50 us ", "p99=50us" }, { "total.p99=0.05ms", "p99=50us" },
		{ "Start.P99.9=1ms", "start.p99.9=1ms" }, { "p999=1ms", "p99.9=1ms" },
		{ "p100=1s", "max=1s" }, { "p99=9us,p99=7us,p99=8us", "p99=7us" },
		{ "p50=1us, queue.max=2us,LOSS=0.1%,", "p50=1us,queue.max=2us,loss=0.1%" },
		{ "loss=0", "loss=0%" },
	};

	for (size_t i = 0; i < COUNT_OF(same); i++) {
		struct requirement requirement = required(same[i][0]);

		check(same[i][0], !strcmp(requirement_text(&requirement).s, same[i][1]));
	}
}

/* Wherever the p99 lies in its bin, a limit 1 ns under it is missed, and one 2% over is met. */
static void rounding(void)
{
	static struct result result;

	for (u64 ns = 49000; ns < 51000; ns += 7) {
		struct goal under = { HALFSYNC_SPAN_TOTAL, P99, ns - 1 };
		struct goal over = { HALFSYNC_SPAN_TOTAL, P99, 1.02 * ns };

		result = (struct result){ };
		add_events(&result, 989, US);
		add_events(&result, 1, ns);
		add_events(&result, 10, ABI_MS);
		check("a miss within a bin",
		      !goal_met(&under, &result) && goal_met(&over, &result));
	}
}

static void proofs(void)
{
	static struct result result;
	struct halfsync_counters *n = &result.stats.counters;

	check("no event", !meets(&result, "p99=1s") && !meets(&result, "loss=1%"));
	add_events(&result, 999, US);
	check("an exact limit", meets(&result, "max=1us") && !meets(&result, "max=999ns"));
	result.load.config.time_every = 2;
	check("samples", meets(&result, "p99=1s") && !meets(&result, "max=1s"));
	n->offered++;
	n->rejected++;
	check("a loss", !meets(&result, "p99=1s") && meets(&result, "p99=1s,loss=0.1%") &&
	      !meets(&result, "loss=0.0999%"));
	result.retries++;
	check("a refusal that was retried", meets(&result, "p99=1s"));

	result = (struct result){ };
	add_events(&result, 1, US);
	add_events(&result, 1000, 7200 * ABI_SECOND);
	check("a latency past the last bin", !meets(&result, "p50=1h") &&
	      result_latency(&result, HALFSYNC_SPAN_TOTAL, P50) == 7200 * ABI_SECOND);
}

/* A mechanism that is prompt from one rate to another, and loses events only at a third. */
static struct model {
	double prompt_from, prompt_to, loses_from, cost_ns, falls_behind_from;
} model;

static unsigned int runs;

struct result *__wrap_try_load(const struct load *load);
struct result *__wrap_try_load(const struct load *load)
{
	struct result *result = zalloc(1, sizeof(*result));
	double rate = load->config.rate;
	bool prompt = rate >= model.prompt_from && rate <= model.prompt_to;

	runs++;
	result->load = *load;
	load_resolve(&result->load);
	result->load.config.mechanism = HALFSYNC_MECH_HALFSYNC;
	result->load.config.poll_ns = 0;
	add_events(result, 1000, model.falls_behind_from && rate > model.falls_behind_from ?
		   load->config.duration_ns / 5 : prompt ? 10 * US : 90 * US);
	result->stats.counters.overrun = rate > model.loses_from;
	result->stats.counters.offered += rate > model.loses_from;
	result->completed_per_s = fmin(rate, model.loses_from);
	result->cpu_ns_per_event = model.cost_ns;
	return result;
}

static void finds(const char *what, const char *goal, struct model given, double capacity)
{
	struct requirement requirement = required(goal);
	struct search search = { "test", load_from("--work 1us"), &requirement, .count = 0 };

	model = given;
	runs = 0;
	search_run(&search);
	printf("%s: %llu in %u runs\n", what, search_capacity(&search), runs);
	check(what, search_capacity(&search) <= capacity &&
	      search_capacity(&search) >= capacity / 1.025 && runs <= 30 && !search.failed);
	search_free(&search);
}

static void searches(void)
{
	double cpus = sysconf(_SC_NPROCESSORS_ONLN);

	setenv("HALFSYNC_CLOCK", "instructions", 1);
	finds("far under saturation", "p99=20us", (struct model){ 0, 17e3, 6e5, 1, 0 }, 17e3);
	finds("far over the first guess", "p99=20us", (struct model){ 0, 1e9, 9e6, 1, 0 }, 9e6);
	finds("no rate", "p99=20us", (struct model){ 0, 0, 6e5, 1, 0 }, 0);
	finds("out of CPU", "p99=20us", (struct model){ 0, 1e9, 1e9, 1e4 * cpus, 0 }, 1e5);
	finds("a growing backlog", "p99=1h", (struct model){ 0, 1e9, 1e9, 1, 5e4 }, 5e4);
	for (double top = 4e5; top < 8e5; top *= 1.07)
		finds("only high rates", "p99=20us",
		      (struct model){ top / 1.3, top, 1.1 * top, 1, 0 }, top);
}

static void enter(struct trial *t, u64 mechanism, double cpu_ns, u64 max_ns, u64 lost)
{
	static struct result result;

	result = (struct result){ .completed_per_s = 1000, .cpu_ns_per_event = cpu_ns };
	add_events(&result, 999, 5 * US);
	add_events(&result, 1, max_ns);
	result.stats.counters.offered += lost;
	result.stats.counters.overrun = lost;
	t->load.config.mechanism = mechanism;
	trial_record(t, &result);
}

static void rankings(void)
{
	static struct trial t[5];
	struct requirement requirement = required("p99=10us");

	enter(&t[0], HALFSYNC_MECH_ONESHOT_SPLIT, 1, 9 * US, 0);
	for (int run = 0; run < 3; run++)
		enter(&t[1], HALFSYNC_MECH_ONESHOT, 2, 9 * US, run == 1);
	enter(&t[2], HALFSYNC_MECH_THREADED, 3, 10 * ABI_MS, 0);
	enter(&t[3], HALFSYNC_MECH_WORKQUEUE, 5, 9 * US, 0);
	enter(&t[4], HALFSYNC_MECH_SOFTIRQ, 4, 900 * US, 0);
	for (enum metric by = METRIC_THROUGHPUT; by <= METRIC_START_P99; by++)
		check("no reference, loser or staller wins", rank(t, 4, by, false).winner == &t[3]);
	check("the cheapest of the rest", rank(t, 5, METRIC_CPU, false).winner == &t[4] &&
	      rank(t, 5, METRIC_CPU, true).winner == &t[3]);
	check("a reference alone", !rank(t, 1, METRIC_CPU, false).winner);

	for (int i = 0; i < 5; i++)
		t[i].requirement = &requirement;
	enter(&t[1], HALFSYNC_MECH_ONESHOT, 2, 9 * US, 1);
	check("the requirement alone says what is good enough",
	      rank(t, 5, METRIC_CPU, false).winner == &t[2]);
}

bool __wrap_load_is_accepted(const struct load *load);
bool __wrap_load_is_accepted(const struct load *load)
{
	return load->source == SOURCE_WRITE;
}

static void lock_contention(void)
{
	static struct result result;
	struct diagnosis found[MAX_DIAGNOSES];

	result.wanted = load_from("--source write --threads 4 --shards 1024");
	result.load = result.wanted;
	result.stats.counters = (struct halfsync_counters){ .offered = 10000, .contended = 200 };
	check("a lock that is seldom taken", !diagnose(&result, found));
	result.stats.counters.contended++;
	check("a busy lock, with only the remedy that is accepted",
	      diagnose(&result, found) == 1 && !strcmp(found->name, "queue-contention") &&
	      found->remedies.count == 1 && !strcmp(found->remedies.options[0], "--threads 2"));
}

int main(void)
{
	spellings();
	rounding();
	proofs();
	searches();
	rankings();
	lock_contention();
	return failures > 0;
}
