#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# However far behind the generator is, it keeps no real-time task waiting.
# test-kernels: 6.12 7.3
# test-programs: cyclictest
# test-time: slow
# test-config: !KASAN !KCSAN
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

# beside OPTION...: a FIFO-99 task wakes every 200 us for the whole life of that load's
# pipeline. A full pipe keeps the tool from exiting meanwhile, since the kernel's own
# teardown of a process can take longer than the bound.
beside() {
	local worst

	{
		head -c 65536 /dev/zero
		sleep 0.05
		halfsync load --json "$@"
	} | {
		cyclictest --quiet --mlockall --priority 99 --interval 200 --loops 3500 \
			>"$tmp/cyclictest" 2>&1
		ls "$debugfs" >"$tmp/pipelines"
		tr -d '\0' >"$tmp/json"
	}
	take_result
	refuses grep '^p[0-9]' "$tmp/pipelines"
	worst=$(sed -n 's/.*Max: *//p' "$tmp/cyclictest")
	note "waited $worst us"
	expect "$worst" -le 100
}

needs_instruction_clock
module_load
check "a deep FIFO that overflows" \
	beside --rate 2M --depth 65536 --arrival poisson --work 1us --duration 120ms
set -- --mechanism oneshot --depth 65536
check "a billion random events a second" \
	beside "$@" --rate 1G --arrival poisson --duration 30ms
check "the largest burst" beside "$@" --rate 2M --burst 65536 --count 65536
check "a stall, and what arrived meanwhile" \
	beside "$@" --rate 5M --arrival poisson --sleep 20ms --sleep-every 1M --duration 30ms
check "the largest window, and no room for it" \
	beside --mechanism oneshot --window 4096 --depth 1 --duration 10ms
check "long work" beside --mechanism oneshot --rate 100 --work 5ms --duration 30ms
module_unload
finish
