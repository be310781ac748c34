#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The KUnit suites of the queue.
# test-config: KUNIT
# test-time: slow
# test-guest: --cpus 3
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

run_kunit() {
	module_load
	insmod "$modules/halfsync_kunit.ko" "seed=$HALFSYNC_SEED"
	cat /sys/kernel/debug/kunit/halfsync*/results >"$tmp/kunit"
	rmmod halfsync_kunit
	grep -q '^ok ' "$tmp/kunit"
	refuses grep -E -B 12 'not ok|# SKIP' "$tmp/kunit"
}

check "the KUnit suites run" run_kunit
awk '/^ *# Subtest: halfsync/ { suite = $3 }
     /^    (not )?ok / && !/# SKIP/ { print $1, suite, $NF }' "$tmp/kunit" >"$tmp/cases"
while read -r verdict suite name; do
	check "$suite: $name" expect "$verdict" = ok
done <"$tmp/cases"
module_unload
finish
