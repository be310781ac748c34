// SPDX-License-Identifier: GPL-2.0
/*
 * The tables are caches: a slot remembers the last event or key that mapped to
 * it. So a run of any length fits, and a collision can never report a fault.
 */
#include <zlib.h>

#include "verify.h"

#define SEEN_SLOTS	(1 << 18)
#define KEY_SLOTS	(1 << 18)
#define WINDOW		1024

#define FAULT(field)	{ ABI_FIELD(struct verdict, field) }

const struct abi_field verdict_faults[] = {
	FAULT(missing), FAULT(duplicates), FAULT(mismatched), FAULT(bad_crc), FAULT(out_of_order),
	FAULT(overlapping), { }
};

struct latest {
	u64 owner;	/* plus one, so that zero is an empty slot */
	u64 value;
};

struct verifier {
	const struct load *load;
	struct verdict verdict;
	struct halfsync_counters ended;
	struct tally tally;
	struct {
		u64 count;
		u64 sum_ns;
	} waits[2];				/* ordinary, urgent */
	u32 crcs[PATTERNS];
	u64 pattern_of[PATTERNS];		/* CRC << 8 | pattern, sorted */
	u64 seen[SEEN_SLOTS];
	struct latest place[KEY_SLOTS];		/* by key and writer */
	struct latest done_ns[KEY_SLOTS];	/* by key */
	u64 starts[WINDOW], ends[WINDOW];
	unsigned int intervals;
};

static int compare_crc(const void *crc, const void *entry)
{
	return compare_u64(crc, &(u64){ *(u64 *)entry / PATTERNS });
}

struct verifier *verifier_create(const struct load *load)
{
	struct verifier *v = zalloc(1, sizeof(*v));

	v->load = load;
	for (unsigned int i = 0; i < PATTERNS; i++) {
		v->crcs[i] = crc32(0, payload_of(i), load->config.payload);
		v->pattern_of[i] = (u64)v->crcs[i] * PATTERNS + i;
	}
	qsort(v->pattern_of, PATTERNS, sizeof(u64), compare_u64);
	return v;
}

static void check_once(struct verifier *v, const struct halfsync_record *record)
{
	u64 nth = record->seq - given_or(v->load->config.first_seq, 0);
	u64 *slot = &v->seen[(nth + scramble(record->shard)) % SEEN_SLOTS];
	u64 identity = nth * HALFSYNC_MAX_SHARDS + record->shard + 1;

	v->verdict.duplicates += *slot == identity;
	*slot = identity;
	v->tally.tags += scramble(record->tag);
}

static bool payload_is_right(struct verifier *v, const struct halfsync_record *record)
{
	const u64 *entry;

	if (record->length != v->load->config.payload)
		return false;
	if (v->load->source == SOURCE_TIMER)
		return record->crc == v->crcs[record->seq % PATTERNS];
	if (!uses_plain_write(v->load))
		return record->crc == v->crcs[record->tag % PATTERNS];

	/* A write() has no tag, so count how often each payload comes back. */
	entry = bsearch(&(u64){ record->crc }, v->pattern_of, PATTERNS, sizeof(u64), compare_crc);
	if (entry)
		v->tally.patterns[*entry % PATTERNS]++;
	return entry;
}

/* Stores @value for @owner. True if its last value was above @floor, allowing for wrap. */
static bool went_back(struct latest *table, u64 owner, u64 floor, u64 value)
{
	struct latest *slot = &table[owner % KEY_SLOTS];
	bool back = slot->owner == owner + 1 && (__s64)(floor - slot->value) < 0;

	*slot = (struct latest){ owner + 1, value };
	return back;
}

/* Concurrent writers have no order between them, so each is checked alone. */
static void check_key(struct verifier *v, const struct halfsync_record *record)
{
	u64 place = record->seq, stream = record->key;

	if (v->load->source != SOURCE_TIMER) {
		place = record->tag;
		stream = record->key * v->load->threads + (record->tag >> TAG_WRITER_SHIFT);
	}
	v->verdict.out_of_order += went_back(v->place, stream, place, place);
	if (given_or(v->load->config.stages, 1) == 1)
		v->verdict.overlapping += went_back(v->done_ns, record->key, record->start_ns,
						    record->done_ns);
}

static void find_peak(struct verifier *v)
{
	unsigned int ended = 0;

	qsort(v->starts, v->intervals, sizeof(u64), compare_u64);
	qsort(v->ends, v->intervals, sizeof(u64), compare_u64);
	for (unsigned int i = 0; i < v->intervals; i++) {
		while (ended < i && v->ends[ended] <= v->starts[i])
			ended++;
		v->verdict.peak_parallel = larger(v->verdict.peak_parallel, i + 1 - ended);
	}
	v->intervals = 0;
}

static void take_completed(struct verifier *v, const struct halfsync_record *record)
{
	bool urgent = record->flags & HALFSYNC_URGENT;

	v->ended.completed++;
	v->verdict.bad_crc += !payload_is_right(v, record);
	if (record->flags & HALFSYNC_KEYED)
		check_key(v, record);
	else if (v->load->config.keys)
		v->verdict.mismatched++;
	v->waits[urgent].count++;
	v->waits[urgent].sum_ns += record->start_ns - record->due_ns;
	v->starts[v->intervals] = record->start_ns;
	v->ends[v->intervals] = record->done_ns;
	if (++v->intervals == WINDOW)
		find_peak(v);
}

u64 record_digest(const struct halfsync_record *r)
{
	const u64 fields[] = {
		r->shard, r->seq, r->status, r->pid, r->due_ns, r->irq_ns, r->start_ns, r->done_ns
	};
	u64 digest = 0;

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		digest = scramble(digest + fields[i]);
	return digest;
}

void verifier_take(struct verifier *v, const struct halfsync_record *records, size_t count)
{
	v->verdict.records += count;
	for (const struct halfsync_record *record = records; count--; record++) {
		check_once(v, record);
		v->verdict.digest += record_digest(record);
		v->verdict.missing += record->missed;
		if (!record->status)
			take_completed(v, record);
		v->ended.evicted += record->status == ENOBUFS;
		v->ended.expired += record->status == ETIMEDOUT;
		v->ended.cancelled += record->status == ECANCELED;
	}
}

static void compare_with_writers(struct verifier *v, const struct tally *written)
{
	v->verdict.mismatched += written->accepted != v->verdict.records;
	if (!uses_plain_write(v->load))
		v->verdict.mismatched += written->tags != v->tally.tags;
	for (unsigned int i = 0; i < PATTERNS; i++)
		v->verdict.bad_crc += excess(v->tally.patterns[i], written->patterns[i]);
}

struct verdict verifier_finish(struct verifier *v, const struct halfsync_counters *ledger,
			       const struct tally *written)
{
	u64 accepted = ledger->offered - ledger->overrun - ledger->rejected;
	struct verdict verdict;

	find_peak(v);
	if (v->load->source != SOURCE_TIMER)
		compare_with_writers(v, written);
	verdict = v->verdict;
	verdict.missing += excess(accepted, verdict.records);
	verdict.duplicates = larger(verdict.duplicates, excess(verdict.records, accepted));
	verdict.mismatched += (v->ended.completed != ledger->completed) +
			      (v->ended.evicted != ledger->evicted) +
			      (v->ended.expired != ledger->expired) +
			      (v->ended.cancelled != ledger->cancelled);
	verdict.ordinary_mean_start_ns = quotient(v->waits[0].sum_ns, v->waits[0].count);
	verdict.urgent_mean_start_ns = quotient(v->waits[1].sum_ns, v->waits[1].count);
	free(v);
	return verdict;
}

bool verdict_ok(const struct verdict *verdict)
{
	for (const struct abi_field *fault = verdict_faults; fault->name; fault++)
		if (*abi_at(verdict, fault))
			return false;
	return true;
}
