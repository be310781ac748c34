#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The workers' scheduling class and names, as ps and chrt see them.
# test-config: !KASAN !KCSAN
# test-kernels: 6.12 7.3
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

# Every POLICY:PRIORITY that a worker has. The policies are 0 other, 1 FIFO and 2 RR.
classes() {
	local thread

	for thread in $(worker_threads p1/); do
		awk '{ print $41 ":" $40 }' "/proc/$thread/stat"
	done | sort -u | xargs
}

# scheduled CLASS OPTION...
scheduled() {
	local wanted="$1"

	shift
	start_load --rate 10 "$@"
	expect "$(classes)" = "$wanted"
	stop_load
}

# One event, after a second a burst that takes 150 ms, and then a long silence.
start_burst() {
	awk 'BEGIN { print "time\n0"; for (i = 0; i < 1000; i++) print 1; print 800 }' >"$tmp/burst.csv"
	start_load --replay "$tmp/burst.csv" --work 150us --workers 1 "$@"
	worker=$(worker_threads p1/)
}

# There is one CPU, so this shell can run during the burst only if the worker lets it.
await_burst() {
	until stat_is p1 completed -gt 1; do
		sleep 0.03
	done
}

# gives_way_in_a_burst CLASS_AFTERWARDS
gives_way_in_a_burst() {
	await_burst
	expect "$(awk '{ print $41 }' "/proc/$worker/stat")" -eq 0
	eventually stat_is p1 completed -eq 1001
	sleep 0.1
	expect "$(classes)" = "$1"
	stop_load
}

adaptive_gives_way() {
	start_burst
	gives_way_in_a_burst 1:50
}

chrt_stays() {
	start_burst
	chrt -f -p 80 "$worker"
	gives_way_in_a_burst 1:80
}

fifo_does_not_give_way() {
	start_burst --sched fifo
	await_burst
	expect "$(stat_of p1 completed)" -eq 1001
	stop_load
}

names_differ() {
	start_load --rate 100 --shards 2 --workers 12
	expect "$(worker_threads p1/ | while read -r thread; do cat "/proc/$thread/comm"; done |
		sort -u | wc -l)" -eq 24
	stop_load
}

needs_instruction_clock
check "workers start as an interrupt's thread does" scheduled 1:50
check "--sched other" scheduled 0:0 --sched other
check "--sched rr --priority 20" scheduled 2:20 --sched rr --priority 20
check "a backlog is served at ordinary priority, which then ends" adaptive_gives_way
check "a priority set with chrt comes back after it" chrt_stays
check "--sched fifo keeps its priority" fifo_does_not_give_way
check "every worker has a name of its own" names_differ
module_unload
finish
