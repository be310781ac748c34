#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A FIFO-99 task waits 100 us at most, plus one handler that cannot be preempted, from a
# pipeline's creation to its end.
# test-guest: --icount
# test-programs: cyclictest
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

# waits_little HANDLER_US OPTION...
waits_little() {
	local bound=$((100 + $1)) waited

	shift
	cyclictest --quiet --priority 99 --interval 197 >"$tmp/waits" &
	watcher=$!
	trap 'kill $watcher' EXIT
	usleep 10000
	halfsync load --json --duration 15ms "$@" >"$tmp/json"
	kill -INT $watcher
	wait $watcher
	trap - EXIT
	take_result
	waited=$(sed -n 's/.* Max: *//p' "$tmp/waits")
	note "waited $waited us"
	expect "$waited" -gt 0
	expect "$waited" -le "$bound"
}

too_much_is_refused() {
	exits 2 halfsync load --mechanism inline --rate 256k --work 100us --shards 64 2>"$tmp/error"
	grep 'half a CPU' "$tmp/error"
}

needs_instruction_clock
mkdir -p /dev/shm
module_load
for mechanism in $(mechanisms); do
	check "beside $mechanism, overloaded" \
		waits_little 20 --mechanism "$mechanism" --rate 25k --burst 256 --work 20us --depth 256
	check "beside $mechanism, flooded" \
		waits_little 0 --mechanism "$mechanism" --rate 100M --arrival poisson
done
for mechanism in $(mechanisms atomic); do
	check "beside $mechanism, with the longest handlers on 64 lines" \
		waits_little 100 --mechanism "$mechanism" --rate 5k --work 100us --shards 64 --depth 4
	check "beside $mechanism, with the largest payloads" \
		waits_little 16 --mechanism "$mechanism" --rate 1M --payload 4096
done
for mechanism in halfsync workqueue threaded inline; do
	check "beside $mechanism, flooded on 64 lines" \
		waits_little 0 --mechanism "$mechanism" --rate 100M --shards 64 --depth 64
done
for mechanism in halfsync threaded; do
	check "beside $mechanism, at the greatest depth" waits_little 1 --mechanism "$mechanism" \
		--rate 2M --depth 65536 --arrival poisson --work 1us
done
check "handlers that would keep interrupts off are refused" too_much_is_refused
module_unload
finish
