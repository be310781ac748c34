#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The schedule's random times and arrivals agree with arithmetic, over millions of draws.
# shellcheck source=selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

top=$(dirname "$0")/../..
gcc -O2 -Wall -Wextra -Werror -fsanitize=undefined -fno-sanitize-recover -I"$top/module" \
	-I"$top/module/include" -o "$tmp/schedule" "$top/selftests/host/schedule.c" -lm

check "exponential times have their mean and tail" "$tmp/schedule" exponential "$HALFSYNC_SEED"
check "shares have their sizes" "$tmp/schedule" shares "$HALFSYNC_SEED"
check "Poisson gaps vary as they should, at every scale" "$tmp/schedule" poisson "$HALFSYNC_SEED"
check "an ideal M/M/1 queue waits as theory says" "$tmp/schedule" queueing "$HALFSYNC_SEED"
check "skipping events changes none of the later ones" "$tmp/schedule" skipping "$HALFSYNC_SEED"
check "the shards' events add up to the count" "$tmp/schedule" counts "$HALFSYNC_SEED"
finish
