// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdint.h>
#include <sys/prctl.h>

#include "device/device.h"
#include "system/machine.h"
#include "writers.h"

#define BACKOFF_FIRST_NS	(20 * MICROSECOND)
#define BACKOFF_CAP_NS		(10 * ABI_MS)

/* The run's events are numbered from 0, and each belongs to one writer. */
struct writer {
	struct writers *team;
	pthread_t thread;
	unsigned int index;
	unsigned int cpu;
	u64 next;		/* number of its next event */
	double due_ns;		/* of that event, from the start */
	u64 random;
	struct tally tally;
};

struct writers {
	const struct load *load;
	struct rings *rings;
	int fd;
	u64 tenants;
	u64 start_ns;
	struct latch go, stop;
	unsigned int running;
	struct writer writers[];
};

static unsigned char pattern[PATTERNS + HALFSYNC_MAX_PAYLOAD];

static void fill_pattern(void)
{
	for (size_t i = 0; i < sizeof(pattern); i++)
		pattern[i] = i;
}

const unsigned char *payload_of(u64 nth)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, fill_pattern);
	return pattern + nth % PATTERNS;
}

bool uses_plain_write(const struct load *load)
{
	const struct halfsync_config *c = &load->config;

	return load->source == SOURCE_WRITE && c->payload && !c->keys && !c->urgent_every &&
	       given_or(c->tenants, 1) == 1;
}

/* Tenant 0 has writers of its own, so that it holds up nobody when it must wait. */
static unsigned int owner_of(const struct writers *team, u64 nth)
{
	u64 threads = team->load->threads, hog = team->load->config.hog;
	u64 others = smaller(threads, team->tenants) - 1, round = hog + team->tenants - 1;
	unsigned int tenant = abi_tenant_of(nth, team->tenants, hog);

	if (tenant && others)
		return (tenant - 1) % others;
	return others + (nth / round * hog + nth % round) % (threads - others);
}

static double uniform(struct writer *w)
{
	return ((scramble(w->random++) >> 11) + 1) * 0x1p-53;
}

/* Moves on to the writer's first event at or after number @from. */
static void seek(struct writer *w, u64 from)
{
	const struct halfsync_config *c = &w->team->load->config;
	u64 last = w->next;

	for (w->next = from; w->team->tenants > 1 && owner_of(w->team, w->next) != w->index;)
		w->next++;
	if (!c->rate)
		return;
	if (c->arrival == HALFSYNC_POISSON)
		w->due_ns -= log(uniform(w)) * (w->next - last) * 1e9 / c->rate;
	else if (c->arrival == HALFSYNC_BURST)
		w->due_ns = (w->next - w->next % c->burst) * 1e9 / c->rate;
	else
		w->due_ns = w->next * 1e9 / c->rate;
}

static bool has_more(const struct writer *w)
{
	const struct halfsync_config *c = &w->team->load->config;

	return (!c->count || w->next < c->count) && (!c->duration_ns || w->due_ns < c->duration_ns);
}

static struct halfsync_event take_event(struct writer *w)
{
	const struct writers *team = w->team;
	const struct halfsync_config *c = &team->load->config;
	struct halfsync_event event = {
		.tag = (u64)w->index << TAG_WRITER_SHIFT | w->next,
		.payload = (uintptr_t)payload_of(w->next),
		.length = c->payload,
	};

	if (c->keys) {
		event.key = w->next % c->keys;
		event.flags |= HALFSYNC_KEYED;
	}
	if (c->urgent_every && w->next % c->urgent_every == 0)
		event.flags |= HALFSYNC_URGENT;
	if (team->tenants > 1)
		event.tenant = abi_tenant_of(w->next, team->tenants, c->hog);
	seek(w, w->next + (team->tenants > 1 ? 1 : team->load->threads));
	return event;
}

static unsigned int submit(struct writers *team, const struct halfsync_event *events,
			   unsigned int count, int *error)
{
	struct halfsync_submit batch = { .events = (uintptr_t)events, .count = count };

	if (team->load->source == SOURCE_RING)
		return rings_submit(team->rings, events, count, error);
	if (!uses_plain_write(team->load))
		return device_submit(team->fd, &batch, error);
	*error = write(team->fd, payload_of(events->tag), events->length) < 0 ? errno : 0;
	return !*error;
}

static void count_accepted(struct writer *w, const struct halfsync_event *events,
			   unsigned int count)
{
	w->tally.accepted += count;
	for (unsigned int i = 0; w->team->load->verify && i < count; i++) {
		w->tally.tags += scramble(events[i].tag);
		w->tally.patterns[events[i].tag % PATTERNS]++;
	}
}

/* Returns once every event has met its fate, or the run is over. */
static void offer(struct writer *w, const struct halfsync_event *events, unsigned int count)
{
	struct writers *team = w->team;
	u64 backoff_ns = BACKOFF_FIRST_NS;

	while (count && !latch_is_open(&team->stop)) {
		int error;
		unsigned int done = submit(team, events, count, &error);

		count_accepted(w, events, done);
		if (done && team->load->lockstep)
			device_read(team->fd, &(struct halfsync_record){ }, 1);
		if (done)
			backoff_ns = BACKOFF_FIRST_NS;
		if (error == ENOBUFS && team->load->retry) {
			/* Jitter keeps refused writers from coming back together. */
			latch_wait(&team->stop, now_ns() + backoff_ns * (1 + uniform(w)) / 2);
			backoff_ns = smaller(2 * backoff_ns, BACKOFF_CAP_NS);
			w->tally.retries += !latch_is_open(&team->stop);
		} else if (error == ENOBUFS) {
			done++;
		} else if (error && error != EINTR) {
			w->tally.error = error == ESHUTDOWN ? 0 : error;
			writers_stop(team);
		}
		events += done;
		count -= done;
	}
}

static void *run_writer(void *argument)
{
	struct writer *w = argument;
	struct writers *team = w->team;
	const struct load *load = team->load;
	struct halfsync_event *events = zalloc(load->batch, sizeof(*events));

	machine_pin_thread(w->cpu);
	prctl(PR_SET_TIMERSLACK, 1);
	seek(w, team->tenants > 1 ? 0 : w->index);
	latch_wait(&team->go, NEVER);
	while (has_more(w) && !latch_is_open(&team->stop)) {
		u64 elapsed_ns = load->config.rate ? now_ns() - team->start_ns : 0;
		unsigned int count = 0;

		while (count < load->batch && has_more(w) && w->due_ns <= elapsed_ns)
			events[count++] = take_event(w);
		if (count)
			offer(w, events, count);
		else
			latch_wait(&team->stop, team->start_ns + (u64)w->due_ns + 1);
	}
	free(events);
	/* Ending at the last event would overstate the throughput. */
	latch_wait(&team->stop, team->start_ns + load_length_ns(load));
	if (!__atomic_sub_fetch(&team->running, 1, __ATOMIC_SEQ_CST))
		latch_open(&attention);
	return NULL;
}

struct writers *writers_create(const struct load *load, int fd, struct rings *rings)
{
	struct writers *team = zalloc(1, sizeof(*team) + load->threads * sizeof(struct writer));

	team->load = load;
	team->rings = rings;
	team->fd = fd;
	team->tenants = given_or(load->config.tenants, 1);
	team->running = load->threads;
	for (unsigned int i = 0; i < load->threads; i++) {
		struct writer *w = &team->writers[i];

		w->team = team;
		w->index = i;
		w->cpu = machine_cpu(i);
		w->random = scramble(scramble(load->config.seed) + i);
		w->thread = spawn(run_writer, w);
	}
	return team;
}

void writers_start(struct writers *team, u64 start_ns)
{
	team->start_ns = start_ns;
	latch_open(&team->go);
}

bool writers_finished(const struct writers *team)
{
	return !__atomic_load_n(&team->running, __ATOMIC_SEQ_CST);
}

void writers_stop(struct writers *team)
{
	latch_open(&team->stop);
}

void writers_join(struct writers *team, struct tally *total)
{
	for (struct writer *w = team->writers; w < team->writers + team->load->threads; w++) {
		pthread_join(w->thread, NULL);
		total->accepted += w->tally.accepted;
		total->retries += w->tally.retries;
		total->tags += w->tally.tags;
		for (unsigned int i = 0; i < PATTERNS; i++)
			total->patterns[i] += w->tally.patterns[i];
		total->error = total->error ?: w->tally.error;
	}
	free(team);
}
