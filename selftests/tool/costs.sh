#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Costs with the defaults. Needs scripts/vm --icount and a kernel without sanitizers.
# test-config: !KASAN !KCSAN
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

# sustains OPTION...: nothing is lost, and no backlog builds up.
sustains() {
	load --duration 500ms "$@"
	note "$(result completed_per_s)/s, $(result cpu_ns_per_event) instructions each"
	expect "$(counter completed)" -eq "$(counter offered)"
	expect "$(result latency_ns.start.p50)" -lt 500000
}

stream_is_cheap() {
	sustains --rate 100k
	expect "$(result cpu_ns_per_event)" -gt 0
	expect "$(result cpu_ns_per_event)" -le 1500
}

needs_instruction_clock
# The cost is all of the time that the CPU is busy, so let the boot finish.
sleep 1
module_load
check "100k events/s cost at most 1,500 instructions each" stream_is_cheap
check "50k events/s that each sleep 200 us are sustained" sustains --rate 50k --sleep 200us
module_unload
finish
