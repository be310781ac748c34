// SPDX-License-Identifier: GPL-2.0
#include "turns.h"

struct turns {
	const struct schedule *schedule;
	unsigned int writers;

	/* A closed loop's requests go to whichever writer is free. */
	pthread_mutex_t mutex;		/* guards the rest */
	pthread_cond_t changed;
	bool closed;
	u64 taken;
	u64 replies;
	u64 due_ns[];			/* a ring of one for each request */
};

struct turns *turns_create(const struct schedule *schedule, unsigned int writers)
{
	struct turns *turns = zalloc(1, sizeof(*turns) + schedule->load.window * sizeof(u64));

	turns->schedule = schedule;
	turns->writers = writers;
	pthread_mutex_init(&turns->mutex, NULL);
	pthread_cond_init(&turns->changed, NULL);
	return turns;
}

/* Tenant 0 has writers of its own, so that it holds up nobody when it must wait. */
static unsigned int owner_of(const struct turns *turns, const struct turn *turn)
{
	const struct schedule *s = turns->schedule;
	u64 others = smaller(turns->writers, s->config.tenants) - 1;
	u32 tenant = schedule_tenant(s, turn->n);

	if (tenant && others)
		return (tenant - 1) % others;
	return others + (schedule_tenant_count(s, turn->n, 0) * s->shards + turn->shard) %
			(turns->writers - others);
}

/* Where no time is planned, the events come from each shard's series in turn. */
static void go_to(const struct schedule *s, struct turn *turn, u64 number, u64 due_ns)
{
	turn->shard = number % s->shards;
	turn->n = number / s->shards;
	turn->due_ns = s->config.count && number >= s->config.count ? NEVER : due_ns;
}

static void next_closed(struct turns *turns, struct turn *turn)
{
	const struct schedule *s = turns->schedule;

	pthread_mutex_lock(&turns->mutex);
	while (!turns->closed && turns->taken == s->load.window + turns->replies)
		pthread_cond_wait(&turns->changed, &turns->mutex);
	go_to(s, turn, turns->taken, turns->closed ? NEVER :
				     turns->due_ns[turns->taken % s->load.window]);
	/* The end stays there for the other writers to find. */
	if (turn->due_ns == NEVER)
		pthread_cond_broadcast(&turns->changed);
	else
		turns->taken++;
	pthread_mutex_unlock(&turns->mutex);
}

static void next_paced(const struct schedule *s, struct turn *turn)
{
	struct arrivals *first;

	if (!turn->series) {
		turn->series = zalloc(s->shards, sizeof(*turn->series));
		for (u32 shard = 0; shard < s->shards; shard++)
			arrivals_init(&turn->series[shard], s, shard);
	}
	first = turn->series;
	for (u32 shard = 1; shard < s->shards; shard++)
		if (turn->series[shard].next_ns < first->next_ns)
			first = &turn->series[shard];
	turn->due_ns = first->next_ns;
	turn->shard = first->shard;
	turn->n = first->taken;
	if (!first->ended)
		arrivals_take(first);
}

void turns_next(struct turns *turns, unsigned int writer, struct turn *turn)
{
	const struct schedule *s = turns->schedule;

	if (s->load.window)
		return next_closed(turns, turn);
	/* What the search below would come to, without looking at the others' events. */
	if (!s->config.rate && s->config.tenants == 1)
		return go_to(s, turn, turn->number++ * turns->writers + writer, 0);
	do {
		if (s->config.rate)
			next_paced(s, turn);
		else
			go_to(s, turn, turn->number++, 0);
	} while (turn->due_ns != NEVER && owner_of(turns, turn) != writer);
}

void turns_reply(struct turns *turns, u64 ended_ns)
{
	const struct halfsync_load *load = &turns->schedule->load;

	if (!load->window)
		return;
	pthread_mutex_lock(&turns->mutex);
	turns->due_ns[turns->replies++ % load->window] = ended_ns + load->response_ns;
	pthread_mutex_unlock(&turns->mutex);
	pthread_cond_signal(&turns->changed);
}

void turns_close(struct turns *turns)
{
	pthread_mutex_lock(&turns->mutex);
	turns->closed = true;
	pthread_mutex_unlock(&turns->mutex);
	pthread_cond_broadcast(&turns->changed);
}

u64 turns_due(const struct turns *turns, u32 tenant, u64 end_ns)
{
	const struct schedule *s = turns->schedule;
	u64 due = 0;

	for (u32 shard = 0; end_ns && !s->load.window && shard < s->shards; shard++) {
		struct arrivals series;

		arrivals_init(&series, s, shard);
		due += schedule_tenant_count(s, arrivals_skip(&series, end_ns - 1), tenant);
	}
	return due;
}

void turns_free(struct turns *turns)
{
	pthread_cond_destroy(&turns->changed);
	pthread_mutex_destroy(&turns->mutex);
	free(turns);
}
