// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <sys/prctl.h>

#include "device/device.h"
#include "system/machine.h"
#include "turns.h"
#include "writers.h"

#define BACKOFF_FIRST_NS	(20 * MICROSECOND)
#define BACKOFF_CAP_NS		(10 * ABI_MS)
#define CATCH_UP_NS		ABI_SECOND

struct writer {
	struct writers *team;
	pthread_t thread;
	unsigned int index;
	unsigned int cpu;
	struct turn turn;
	u64 made;				/* events so far */
	u64 settled[HALFSYNC_MAX_TENANTS];	/* those accepted, or refused for good */
	u64 random;
	struct tally tally;
};

struct writers {
	const struct load *load;
	const struct schedule *schedule;
	struct turns *turns;
	struct rings *rings;
	int fd;
	bool paced;		/* events have a time at which they are due */
	u64 start_ns;
	u64 end_ns;		/* of the schedule, from the start; atomic */
	struct latch go;
	struct latch ending;	/* @end_ns has come */
	struct latch stop;	/* give up even on what is due */
	struct latch finished;
	unsigned int running;
	struct writer writers[];
};

static unsigned char pattern[PATTERNS + HALFSYNC_MAX_PAYLOAD];

static void __attribute__((constructor)) fill_pattern(void)
{
	for (size_t i = 0; i < sizeof(pattern); i++)
		pattern[i] = i;
}

const unsigned char *payload_of(u64 nth)
{
	return pattern + nth % PATTERNS;
}

bool uses_plain_write(const struct load *load)
{
	const struct halfsync_config *c = &load->config;

	return load->source == SOURCE_WRITE && c->payload && !c->keys && !c->urgent_every &&
	       given_or(c->tenants, 1) == 1;
}

static bool has_more(const struct writer *w)
{
	return w->turn.due_ns < __atomic_load_n(&w->team->end_ns, __ATOMIC_RELAXED);
}

/* The event of the writer's turn. If it needs a stamp, its bytes go in @room. */
static struct halfsync_event make_event(struct writer *w, unsigned char *room)
{
	const struct writers *team = w->team;
	const struct schedule *s = team->schedule;
	const unsigned char *payload = payload_of(w->made);
	struct halfsync_event event = { };

	if (s->decorated)
		event = schedule_event(s, w->turn.shard, w->turn.n);
	if (schedule_stamp_bytes(s)) {
		struct halfsync_stamp stamp = {
			.due_ns = team->paced ? team->start_ns + w->turn.due_ns : 0,
			.id = schedule_id(w->turn.shard, w->turn.n),
		};

		memcpy(mempcpy(room, &stamp, sizeof(stamp)), payload, s->config.payload);
		payload = room;
	}
	event.tag = (u64)w->index << TAG_WRITER_SHIFT | w->made++;
	event.payload = (uintptr_t)payload;
	event.length = s->config.payload;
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
	*error = write(team->fd, (void *)(uintptr_t)events->payload,
		       schedule_stamp_bytes(team->schedule) + events->length) < 0 ? errno : 0;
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

static void give_up(struct writers *team)
{
	latch_open(&team->stop);
	latch_open(&team->ending);
	turns_close(team->turns);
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
			latch_wait(&team->stop, now_ns() + backoff_ns -
						scramble(w->random++) % (backoff_ns / 2));
			backoff_ns = smaller(2 * backoff_ns, BACKOFF_CAP_NS);
			w->tally.retries += !latch_is_open(&team->stop);
		} else if (error == ENOBUFS) {
			done++;
			turns_reply(team->turns, now_ns() - team->start_ns);
		} else if (error && error != EINTR) {
			w->tally.error = error == ESHUTDOWN ? 0 : error;
			give_up(team);
		}
		for (unsigned int i = 0; team->paced && i < done; i++)
			w->settled[events[i].tenant]++;
		events += done;
		count -= done;
	}
}

/* Offers the events that are due, or sleeps until one is. */
static void take_turns(struct writer *w, struct halfsync_event *events, unsigned char *rooms,
		       size_t room_bytes)
{
	struct writers *team = w->team;
	u64 elapsed_ns = team->paced ? now_ns() - team->start_ns : 0;
	unsigned int count = 0;

	if (w->turn.due_ns > elapsed_ns) {
		latch_wait(&team->ending, team->start_ns + w->turn.due_ns);
		return;
	}
	/* A closed loop's next turn may come only once this event has ended. */
	if (team->schedule->load.window) {
		*events = make_event(w, rooms);
		offer(w, events, 1);
		return turns_next(team->turns, w->index, &w->turn);
	}
	for (; count < team->load->batch && has_more(w) && w->turn.due_ns <= elapsed_ns; count++) {
		events[count] = make_event(w, rooms + count * room_bytes);
		turns_next(team->turns, w->index, &w->turn);
	}
	offer(w, events, count);
}

static void *run_writer(void *argument)
{
	struct writer *w = argument;
	struct writers *team = w->team;
	const struct load *load = team->load;
	size_t stamp_bytes = schedule_stamp_bytes(team->schedule);
	size_t room_bytes = stamp_bytes ? stamp_bytes + load->config.payload : 0;
	struct halfsync_event *events = zalloc(load->batch, sizeof(*events));
	unsigned char *rooms = zalloc(load->batch * room_bytes, 1);

	machine_pin_thread(w->cpu);
	prctl(PR_SET_TIMERSLACK, 1);
	turns_next(team->turns, w->index, &w->turn);
	latch_wait(&team->go, NEVER);
	while (has_more(w) && !latch_is_open(&team->stop))
		take_turns(w, events, rooms, room_bytes);
	free(w->turn.series);
	free(rooms);
	free(events);
	/* Ending at the last event would overstate the throughput. */
	latch_wait(&team->ending, team->start_ns + load_length_ns(load));
	if (!__atomic_sub_fetch(&team->running, 1, __ATOMIC_SEQ_CST)) {
		latch_open(&team->finished);
		latch_open(&attention);
	}
	return NULL;
}

struct writers *writers_create(const struct load *load, const struct schedule *schedule, int fd,
			       struct rings *rings)
{
	struct writers *team = zalloc(1, sizeof(*team) + load->threads * sizeof(struct writer));

	team->load = load;
	team->schedule = schedule;
	team->turns = turns_create(schedule, load->threads);
	team->rings = rings;
	team->fd = fd;
	team->paced = load->config.rate || load->extra.window;
	team->end_ns = load->config.duration_ns ?: NEVER;
	team->running = load->threads;
	for (unsigned int i = 0; i < load->threads; i++) {
		struct writer *w = &team->writers[i];

		w->team = team;
		w->index = i;
		w->cpu = machine_cpu(i);
		w->random = scramble(scramble(load->config.seed) + i);
		w->thread = spawn("event-writer", run_writer, w);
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
	return latch_is_open(&team->finished);
}

void writers_take_records(struct writers *team, const struct halfsync_record *records,
			  size_t count)
{
	for (size_t i = 0; team->schedule->load.window && i < count; i++)
		turns_reply(team->turns, records[i].done_ns - team->start_ns);
}

void writers_stop(struct writers *team)
{
	u64 now = now_ns();

	__atomic_store_n(&team->end_ns, smaller(team->end_ns, now - team->start_ns),
			 __ATOMIC_RELAXED);
	latch_open(&team->ending);
	if (team->load->config.rate)
		latch_wait(&team->finished, now + CATCH_UP_NS);
	give_up(team);
}

void writers_join(struct writers *team, struct tally *total)
{
	for (u32 tenant = 0; tenant < team->schedule->config.tenants; tenant++)
		total->missed[tenant] = turns_due(team->turns, tenant, team->end_ns);
	for (struct writer *w = team->writers; w < team->writers + team->load->threads; w++) {
		pthread_join(w->thread, NULL);
		for (u32 tenant = 0; tenant < HALFSYNC_MAX_TENANTS; tenant++)
			total->missed[tenant] = excess(total->missed[tenant], w->settled[tenant]);
		total->accepted += w->tally.accepted;
		total->retries += w->tally.retries;
		total->tags += w->tally.tags;
		for (unsigned int i = 0; i < PATTERNS; i++)
			total->patterns[i] += w->tally.patterns[i];
		total->error = total->error ?: w->tally.error;
	}
	turns_free(team->turns);
	free(team);
}
