#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# CPU cost is the load's own, whatever else runs and however the kernel keeps time.
# test-kernels: 6.12 7.3
# test-guest: --icount
# test-guest: --icount --append nohz=off
# test-programs: nice
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

# cost OPTION...: CPU time per event, in ns.
cost() {
	load "$@" >&2
	result cpu_ns_per_event
}

# near VALUE WANTED PERCENT_BELOW [PERCENT_ABOVE]
near() {
	note "$1 ns, against $2"
	expect $((100 * $1)) -ge $(((100 - $3) * $2))
	expect $((100 * $1)) -le $(((100 + ${4-$3}) * $2))
}

start_loop() {
	nice -n 19 sh -c 'while :; do :; done' &
	loop=$!
	trap 'kill $loop' EXIT
}

# shellcheck disable=SC2120 # check passes them
long_handlers() {
	near "$(cost --rate 2k --work 200us --burst 8 --duration 40ms "$@")" 202000 2
}

long_handlers_beside_loop() {
	start_loop
	long_handlers
}

# The kernel bills these interrupts and softirqs to the loop. Switching to a task and back
# costs up to a sixth more than waking from idle. The loop's own time would add over 200%.
same_beside_loop() {
	local alone

	set -- --mechanism "$1" --rate 20k --work 5us --duration 20ms
	alone=$(cost "$@")
	expect "$alone" -gt 6000
	near "$(cost "$@" --background)" "$alone" 10 25
	start_loop
	near "$(cost "$@")" "$alone" 10 25
}

# Their workers run at ordinary priority, and count only when they handle an event.
ordinary_threads_count() {
	set -- --mechanism "$1" --rate 5k --work 20us --sleep 50us --duration 20ms
	near "$(cost "$@" --sched other)" "$(cost "$@")" 15
}

writers_count() {
	local generated

	generated=$(cost --mechanism inline --rate 10k --count 200)
	expect "$(cost --mechanism inline --rate 10k --count 200 --source write)" -gt $((2 * generated))
}

needs_instruction_clock
module_load
check "200 us of work costs 202 us" long_handlers
check "and the same beside a nice-19 loop" long_handlers_beside_loop
check "and the same with --background" long_handlers --background
for mechanism in halfsync workqueue $(mechanisms atomic); do
	check "$mechanism costs the same beside a loop" same_beside_loop "$mechanism"
done
check "threads of ordinary priority count" ordinary_threads_count halfsync
check "the tool's writers count" writers_count
module_unload
finish
