#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Moderation keeps to its bound, and is used only where it pays.
# test-config: !KASAN !KCSAN
# test-kernels: 6.12 7.3
# test-guest: --icount
# test-guest: --icount --append highres=off
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

# waits_at_most NANOSECONDS OPTION...
waits_at_most() {
	local most="$1"

	shift
	load --count 5k --warmup 5ms "$@"
	note "longest wait $(result latency_ns.start.max) ns, $(counter interrupts) interrupts"
	expect "$(result latency_ns.start.max)" -le "$most"
}

# holds_at_most NANOSECONDS OPTION...: and events do share wake-ups.
holds_at_most() {
	waits_at_most "$@"
	expect "$(counter wakeups)" -le $(($(counter completed) / 3))
}

# The other load takes all the time that simulated interrupts get. Ours must wait for a turn.
beside_an_inline_load() {
	start_load --mechanism inline --rate 15k --work 20us --duration 5s
	mv "$tmp/json" "$tmp/other"
	holds_at_most 300000 --moderation 200us --rate 50k
	mv "$tmp/other" "$tmp/json"
	stop_load
}

# closed_loop_keeps_its_rate WINDOW RESPONSE
closed_loop_keeps_its_rate() {
	local plain

	load --window "$1" --response "$2" --count 5k
	plain=$(result completed_per_s)
	load --window "$1" --response "$2" --count 5k --moderation 100us
	note "$plain/s, and $(result completed_per_s)/s with moderation"
	expect $((10 * $(result completed_per_s))) -ge $((8 * plain))
}

needs_instruction_clock
module_load
# A writer needs no timer, and its latency counts from the write.
check "a writer's events wait 200 us at most" waits_at_most 260000 --moderation 200us --source write
check "or 8 ms, which any timer can keep" \
	holds_at_most 8500000 --moderation 8ms --source write --depth 16k --count 30k
if ! grep -q highres=off /proc/cmdline; then
	check "so do a stream's" holds_at_most 240000 --moderation 200us --rate 50k --arrival poisson
	check "a loop of one request keeps its rate" closed_loop_keeps_its_rate 1 10us
	check "so does a loop of four" closed_loop_keeps_its_rate 4 40us
	check "an inline load does not stretch a hold" beside_an_inline_load
fi
module_unload
finish
