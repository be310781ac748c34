/* SPDX-License-Identifier: GPL-2.0 */
/* Checks every record of a run, in bounded memory. */
#ifndef VERIFY_H
#define VERIFY_H

#include "writers.h"

/* The fields from @missing to @overlapping count faults. @digest is a sum of record_digest(). */
struct verdict {
	u64 records;
	u64 digest;
	u64 missing;
	u64 duplicates;
	u64 mismatched;
	u64 bad_crc;
	u64 out_of_order;
	u64 overlapping;
	u64 peak_parallel;
	u64 urgent_mean_start_ns;
	u64 ordinary_mean_start_ns;
};

extern const struct abi_field verdict_faults[];

/* A hash of which event a record is, and of how and when it ended. */
u64 record_digest(const struct halfsync_record *record);
struct verifier *verifier_create(const struct load *load);
void verifier_take(struct verifier *v, const struct halfsync_record *records, size_t count);
/* Compares the records with the ledger and with the writers' tally, and frees @v. */
struct verdict verifier_finish(struct verifier *v, const struct halfsync_counters *ledger,
			       const struct tally *written);
bool verdict_ok(const struct verdict *verdict);

#endif /* VERIFY_H */
