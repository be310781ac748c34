#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Promises about latency. Needs scripts/vm --icount, where time is exact.
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

# Four workers that sleep 4 ms serve 1,000 events/s.
budget_holds() {
	load --policy reject --latency-budget 20ms --workers 4 --sleep 4ms --rate 10k --duration 1s
	note "p99 wait $(result latency_ns.start.p99) ns"
	expect "$(counter rejected)" -gt $((8 * $(counter completed)))
	expect "$(result latency_ns.start.p99)" -le 20000000
}

sleeper_delays_nobody() {
	load --rate 2k --duration 1s --sleep 5ms --sleep-every 100
	note "longest wait $(result latency_ns.start.max) ns"
	expect "$(result latency_ns.service.max)" -ge 5000000
	expect "$(result latency_ns.start.p99)" -lt 500000
	expect "$(result latency_ns.start.max)" -lt 2500000
}

# continuations_are_quicker OPTION...
# The child pool has as many threads again, so both have eight. It can serve 500 parents a
# second, and takes three rounds of sleep for each where continuations take two.
continuations_are_quicker() {
	local continued blocked percent=75

	# A sanitizer adds most of a millisecond to both.
	! kernel_has KASAN || percent=85
	set -- --children 8 --sleep 1ms --duration 1s "$@"
	load "$@" --child-mode continue --workers 8
	continued=$(result latency_ns.total.mean)
	load "$@" --child-mode pool --workers 4
	blocked=$(result latency_ns.total.mean)
	note "mean latency $continued ns continued, $blocked ns blocked"
	expect $((100 * continued)) -le $((percent * blocked))
}

modest_tenant_is_served() {
	load --policy reject --tenants 2 --hog 100 --depth 32 --workers 1 --sleep 1ms --rate 10k \
		--duration 1s
	expect "$(counter rejected)" -gt "$(counter completed)"
	expect "$(result tenants.1.offered)" -gt 90
	expect "$(result tenants.1.completed)" -eq "$(result tenants.1.offered)"
}

needs_instruction_clock
module_load
check "a 20 ms budget holds at ten times the service rate" budget_holds
check "a 5 ms sleeper does not delay the events behind it" sleeper_delays_nobody
for options in "--rate 300" "--rate 400 --arrival poisson" "--rate 10k --depth 16" "--rate 10k"; do
	# shellcheck disable=SC2086 # several words
	check "continuations cut the mean latency by a quarter: $options" continuations_are_quicker $options
done
check "a tenant with 100 times the load leaves the other served" modest_tenant_is_served
module_unload
finish
