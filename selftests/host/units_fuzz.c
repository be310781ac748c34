// SPDX-License-Identifier: GPL-2.0
/* The tool's value parsers: exact cases, then FUZZ_ROUNDS random ones from SEED. */
#include "cli/units.h"

#define UNTOUCHED	0x5a5a5a5a5a5a5a5aULL

static const struct example {
	enum unit unit;
	const char *text;
	u64 value;
	const char *mistake;	/* a part of the message, if it must be refused */
} examples[] = {
	{ UNIT_COUNT, "0", 0, NULL },
	{ UNIT_COUNT, "010", 10, NULL },
	{ UNIT_COUNT, "100K", 100000, NULL },
	{ UNIT_COUNT, " 100k\t\n", 100000, NULL },
	{ UNIT_COUNT, "1.5M", 1500000, NULL },
	{ UNIT_COUNT, "4.35k", 4350, NULL },
	{ UNIT_COUNT, "2.5e6", 2500000, NULL },
	{ UNIT_COUNT, "1e+06", 1000000, NULL },
	{ UNIT_COUNT, "1.00E+06", 1000000, NULL },
	{ UNIT_COUNT, "5000e-3", 5, NULL },
	{ UNIT_COUNT, "1e-1", 0, "whole" },
	{ UNIT_COUNT, "1e+", 0, "suffix" },
	{ UNIT_COUNT, "2.00000000000000000000000000000", 2, NULL },
	{ UNIT_COUNT, "2.00000000000000000000000000001", 0, "whole" },
	{ UNIT_COUNT, "18446744073709551615", ~0ULL, NULL },
	{ UNIT_COUNT, "18446744073709551616", 0, "too large" },
	{ UNIT_COUNT, "19000000000G", 0, "too large" },
	{ UNIT_COUNT, "1e99999999999999999999", 0, "too large" },
	{ UNIT_COUNT, "1.5", 0, "whole" },
	{ UNIT_COUNT, "1,000", 0, "comma" },
	{ UNIT_COUNT, "1 000", 0, "suffix" },
	{ UNIT_COUNT, "1.2.3", 0, "suffix" },
	{ UNIT_COUNT, "5m", 0, "suffix" },
	{ UNIT_COUNT, "5k/s", 0, "suffix" },
	{ UNIT_COUNT, "-1", 0, "negative" },
	{ UNIT_COUNT, "", 0, "not a number" },
	{ UNIT_COUNT, ".", 0, "not a number" },
	{ UNIT_RATE, "100k/s", 100000, NULL },
	{ UNIT_RATE, "2 kHz", 2000, NULL },
	{ UNIT_RATE, "1MHZ", 1000000, NULL },
	{ UNIT_RATE, "1mHz", 0, "suffix" },
	{ UNIT_RATE, "7/s", 7, NULL },
	{ UNIT_RATE, "1/ms", 0, "suffix" },
	{ UNIT_TIME, "0", 0, NULL },
	{ UNIT_TIME, "1.5ms", 1500000, NULL },
	{ UNIT_TIME, ".5s", 500000000, NULL },
	{ UNIT_TIME, "200us", 200000, NULL },
	{ UNIT_TIME, "200\u00b5s", 200000, NULL },
	{ UNIT_TIME, "200 \u03bcs", 200000, NULL },
	{ UNIT_TIME, "200US", 200000, NULL },
	{ UNIT_TIME, "2 Ms", 2000000, NULL },
	{ UNIT_TIME, "5e-05s", 50000, NULL },
	{ UNIT_TIME, "1M", 0, "unit" },
	{ UNIT_TIME, "2.0000000000000000000min", 120000000000, NULL },
	{ UNIT_TIME, "2min", 120000000000, NULL },
	{ UNIT_TIME, "200", 0, "needs a unit" },
	{ UNIT_TIME, "1,5ms", 0, "comma" },
	{ UNIT_TIME, "0.5ns", 0, "nanosecond" },
	{ UNIT_TIME, "0xs", 0, "unit" },
	{ UNIT_BYTES, "4KiB", 4096, NULL },
	{ UNIT_BYTES, "4kib", 4096, NULL },
	{ UNIT_BYTES, "4K", 4096, NULL },
	{ UNIT_BYTES, "0.5k", 512, NULL },
	{ UNIT_BYTES, "64B", 64, NULL },
	{ UNIT_PERCENT, "99.99", 999900, NULL },
	{ UNIT_PERCENT, "50%", 500000, NULL },
	{ UNIT_PERCENT, "99.99999", 0, "decimal places" },
};

static int failures;

static void check(bool passed, const char *what, const char *text)
{
	if (!passed && failures++ < 20)
		printf("wrong: %s: '%s'\n", what, text);
}

static void check_example(const struct example *e)
{
	u64 value = UNTOUCHED;
	const char *mistake = parse_value(e->unit, e->text, &value);

	if (e->mistake)
		check(mistake && strstr(mistake, e->mistake), "refusal", e->text);
	else
		check(!mistake && value == e->value, "value", e->text);
}

static void check_cpu_lists(void)
{
	static const char *const bad[] = {
		"", "1,", "3-1", "1024", "1-", "-1", "1 2", "0-4294967296", "1,023"
	};
	u64 cpus[CPU_WORDS];

	check(!parse_cpus("1,4-7,1023\n", cpus) && cpus[0] == 0xf2 && cpus[15] == 1ULL << 63,
	      "CPU list", "1,4-7,1023");
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		check(parse_cpus(bad[i], cpus) && cpus[0] == 0xf2, "CPU list", bad[i]);
}

static void check_shown(struct text shown, const char *wanted)
{
	check(!strcmp(shown.s, wanted), wanted, shown.s);
}

static void round_trip(enum unit unit, u64 value)
{
	struct text text = show_exact(unit, value);

	check_example(&(struct example){ unit, text.s, value, NULL });
}

/* Thousandths of a second in decimal must come out exact, as a double's would not. */
static void fuzz_fraction(void)
{
	u64 whole = random(), thousandths = random() % 1000;
	char text[64];

	snprintf(text, sizeof(text), "%llu.%03llus", whole, thousandths);
	check_example(&(struct example){
		UNIT_TIME, text, whole * ABI_SECOND + thousandths * ABI_MS, NULL
	});
}

static void fuzz_text(enum unit unit)
{
	static const char *const pieces[] = {
		"0", "1", "7", "999999999", "18446744073709551615", ".", ",", "-", "+", "e",
		"k", "M", "G", "s", "ms", "\u00b5s", "d", "KiB", "/s", "Hz", "%", " ", "\n",
	};
	u64 value = UNTOUCHED, cpus[CPU_WORDS];
	char built[256] = "", *end = built, *text;

	for (int left = random() % 8; left; left--) {
		if (random() % 16)
			end = stpcpy(end, pieces[random() % COUNT_OF(pieces)]);
		else
			*end++ = 1 + random() % 255;
	}
	/* On the heap at its exact size, so that ASan sees a read past either end. */
	text = strdup(built);
	if (parse_value(unit, text, &value))
		check(value == UNTOUCHED, "stored despite a refusal", text);
	else if (unit != UNIT_PERCENT)
		round_trip(unit, value);
	parse_cpus(text, cpus);
	free(text);
}

int main(void)
{
	unsigned long seed = strtoul(getenv("SEED") ?: "1", NULL, 0);
	unsigned long rounds = strtoul(getenv("FUZZ_ROUNDS") ?: "200000", NULL, 0);

	for (size_t i = 0; i < COUNT_OF(examples); i++)
		check_example(&examples[i]);
	check_cpu_lists();
	check_shown(show_time(999), "999ns");
	check_shown(show_time(999600), "1.00ms");
	check_shown(show_count(12345), "12.3k");
	check_shown(show_exact(UNIT_TIME, 1500000), "1500us");

	srandom(seed);
	for (unsigned long i = 0; i < rounds; i++) {
		fuzz_text(random() % (UNIT_PERCENT + 1));
		fuzz_fraction();
		round_trip(random() % UNIT_PERCENT, ((u64)random() << 33 ^ random()) >> i % 64);
		round_trip(UNIT_PERCENT, random() % 1000001);
	}
	printf("seed %lu, %lu rounds, %d failures\n", seed, rounds, failures);
	return failures > 0;
}
