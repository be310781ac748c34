#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Costs per event. Needs scripts/vm --icount and a kernel without sanitizers.
# test-config: !KASAN !KCSAN
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

# sustains OPTION...: nothing is lost, and no backlog builds up.
sustains() {
	load --duration 200ms "$@"
	note "$(result completed_per_s)/s, $(result cpu_ns_per_event) instructions each"
	expect "$(counter completed)" -eq "$(counter offered)"
	expect "$(result latency_ns.start.p50)" -lt 500000
}

# costs INSTRUCTIONS OPTION...
costs() {
	local most="$1"

	shift
	sustains "$@"
	expect "$(result cpu_ns_per_event)" -gt 0
	expect "$(result cpu_ns_per_event)" -le "$most"
}

needs_instruction_clock
# The cost is all of the time that the CPU is busy, so let the boot finish.
sleep 1
module_load
check "an event that comes alone costs at most 10,000 instructions" costs 10000 --rate 20k
check "one of a burst costs at most 1,500" costs 1500 --rate 100k --arrival burst --burst 32
check "and so does one of a stream, with moderation" costs 1500 --rate 100k --moderation 200us
check "50k events/s that each sleep 200 us are sustained" sustains --rate 50k --sleep 200us
module_unload
finish
