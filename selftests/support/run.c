// SPDX-License-Identifier: GPL-2.0
/* What the environment varies from run to run: iterations and random choices. */
#include "support.h"

static __thread __u64 random_state;

__u64 setting(const char *variable, __u64 fallback)
{
	const char *value = getenv(variable);

	return value ? strtoull(value, NULL, 10) : fallback;
}

__u64 scaled(__u64 count)
{
	return (count * setting("HALFSYNC_SCALE", 100) + 99) / 100;
}

/* Starts this thread on one of the seed's many sequences. */
void random_seed(__u64 stream)
{
	random_state = setting("HALFSYNC_SEED", 1);
	random_state = random_u64() + stream;
}

/* SplitMix64. */
__u64 random_u64(void)
{
	__u64 z = random_state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

__u64 random_below(__u64 bound)
{
	return random_u64() % bound;
}
