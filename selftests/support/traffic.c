// SPDX-License-Identifier: GPL-2.0
/*
 * An audit that trusts no counter: every accepted event ends in one record, with
 * its payload's CRC and in its key's order, and the ledger agrees with that.
 */
#include <zlib.h>

#include "support.h"

#define BATCH	8

static void *write_events(void *argument)
{
	struct writer *writer = argument;
	const struct traffic *traffic = writer->traffic;
	__u64 index = writer - traffic->writer;
	unsigned int next = 0;
	__u32 error = 0;

	random_seed(writer->seed);
	while (next < traffic->count && error != ESHUTDOWN) {
		unsigned int wanted = 1 + random_below(BATCH), count;
		struct halfsync_event events[BATCH];
		int accepted;

		for (count = 0; count < wanted && next + count < traffic->count; count++)
			events[count] = (struct halfsync_event){
				.tag = index << 32 | (next + count),
				.payload = (unsigned long)&events[count].tag,
				.length = sizeof(events[count].tag),
			};
		for (unsigned int i = 0; traffic->keys && i < count; i++) {
			events[i].key = index * traffic->keys + random_below(traffic->keys);
			events[i].flags = HALFSYNC_KEYED | (random_below(8) ? 0 : HALFSYNC_URGENT);
		}

		accepted = submit_batch(traffic->fd, events, count, &error);
		CHECK_EQ(accepted == (int)count, !error);
		CHECK(!error || error == ENOBUFS || error == ESHUTDOWN);
		while (accepted-- > 0)
			writer->accepted[next++] = true;
		writer->refused += error == ENOBUFS;
		next += error == ENOBUFS;
	}
	return NULL;
}

static void audit_record(struct traffic *traffic, const struct halfsync_record *record)
{
	struct halfsync_record *last;
	struct writer *writer;
	__u32 n = record->tag;

	CHECK(record->status <= ECANCELED && !record->missed);
	traffic->ended[record->status]++;
	if (!(record->flags & HALFSYNC_WRITTEN)) {
		traffic->generated++;
		return;
	}

	CHECK(record->tag >> 32 < traffic->writers && n < traffic->count);
	writer = &traffic->writer[record->tag >> 32];
	CHECK(!writer->recorded[n]);
	writer->recorded[n] = true;
	if (record->status)
		return;

	CHECK_EQ(record->crc, crc32(0, (const void *)&record->tag, sizeof(record->tag)));
	if (!traffic->keys)
		return;
	last = &writer->last_of_key[record->key % traffic->keys];
	CHECK(!last->done_ns || last->tag < record->tag);
	*last = *record;
}

static void *read_records(void *argument)
{
	struct traffic *traffic = argument;
	struct halfsync_record records[64];
	long size;

	while ((size = sys(read(traffic->fd, records, sizeof(records))))) {
		CHECK(size > 0 && size % sizeof(*records) == 0);
		for (size_t i = 0; i < size / sizeof(*records); i++)
			audit_record(traffic, &records[i]);
	}
	return NULL;
}

void traffic_start(struct traffic *traffic)
{
	for (unsigned int i = 0; i < traffic->writers; i++) {
		struct writer *writer = &traffic->writer[i];

		writer->traffic = traffic;
		writer->seed = random_u64();
		writer->accepted = calloc(traffic->count, sizeof(bool));
		writer->recorded = calloc(traffic->count, sizeof(bool));
		writer->last_of_key = calloc(traffic->keys + 1, sizeof(*writer->last_of_key));
		CHECK(writer->accepted && writer->recorded && writer->last_of_key);
		writer->thread = start_thread(write_events, writer);
	}
	traffic->reader = start_thread(read_records, traffic);
}

/* Waits for the writers, drains the pipeline, audits it and closes it. */
struct halfsync_counters traffic_finish(struct traffic *traffic)
{
	struct halfsync_stats stats;
	struct halfsync_counters c;
	__u64 refused = 0;

	for (unsigned int i = 0; i < traffic->writers; i++)
		pthread_join(traffic->writer[i].thread, NULL);
	shut_down(traffic->fd);
	stats = stats_of(traffic->fd);
	pthread_join(traffic->reader, NULL);
	close(traffic->fd);

	for (unsigned int i = 0; i < traffic->writers; i++) {
		struct writer *writer = &traffic->writer[i];

		for (unsigned int n = 0; n < traffic->count; n++)
			CHECK_EQ(writer->recorded[n], writer->accepted[n]);
		refused += writer->refused;
		free(writer->accepted);
		free(writer->recorded);
		free(writer->last_of_key);
	}

	c = check_ledger(stats.counters);
	CHECK_EQ(c.completed, traffic->ended[0]);
	CHECK_EQ(c.evicted, traffic->ended[ENOBUFS]);
	CHECK_EQ(c.expired, traffic->ended[ETIMEDOUT]);
	CHECK_EQ(c.cancelled, 0);
	CHECK_EQ(c.children_completed, c.children_spawned);
	CHECK_EQ(c.queued, 0);
	CHECK(c.queued_max <= stats.config.depth);
	CHECK(c.rejected >= refused);
	if (!stats.config.rate) {
		CHECK_EQ(c.rejected, refused);
		CHECK_EQ(c.overrun + traffic->generated, 0);
	}
	return c;
}
