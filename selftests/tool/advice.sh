#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# What a diagnosis says to try can be run.
# test-guest: --icount
# test-config: !KASAN !KCSAN
# test-kernels: 6.12
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

# advises DIAGNOSIS OPTION...: runs the load with each remedy, and leaves them in $tmp/remedies.
advises() {
	local name="$1" remedy

	shift
	load "$@"
	grep "\"name\": \"$name\"" "$tmp/json"
	sed -n 's/^ *"\(--.*\)",*$/\1/p' "$tmp/json" >"$tmp/remedies"
	expect -s "$tmp/remedies"
	while read -r remedy; do
		# shellcheck disable=SC2086 # several words
		load "$@" $remedy
	done <"$tmp/remedies"
}

overruns() {
	set -- --rate 100k --count 500 --depth 16
	advises source-overrun "$@" --work 20us
	grep -e --policy "$tmp/remedies"
	advises source-overrun "$@" --sleep 1ms --mechanism oneshot
	refuses grep -e --policy "$tmp/remedies"
	advises source-overrun --window 64 --count 500 --depth 4 --work 20us
	refuses grep -e --rate "$tmp/remedies"
}

# Only halfsync serves tenants, so no other mechanism is an option then.
handoffs() {
	set -- --rate 2k --count 120 --work 1us
	advises handoff-cost "$@"
	grep -e '--mechanism inline' "$tmp/remedies"
	advises handoff-cost "$@" --tenants 2 --moderation 0
	refuses grep -e --mechanism "$tmp/remedies"
	advises handoff-cost "$@" --mechanism workqueue --workers 8
	refuses grep -e inline "$tmp/remedies"
}

others() {
	advises queue-too-deep --rate 2k --count 200 --sleep 1ms --workers 1 --depth 64
	advises queue-too-deep --rate 2k --count 200 --sleep 1ms --mechanism threaded --depth 64
	refuses grep -e --latency-budget "$tmp/remedies"
	advises copy-cost --rate 20k --count 200 --payload 4KiB
	advises context-switch-storm --rate 50k --count 500 --mechanism threaded
}

long_work_is_no_handoff_cost() {
	(while :; do :; done) &
	renice 19 $!
	# shellcheck disable=SC2064 # the loop's number, not that of a later job
	trap "kill $!" EXIT
	load --rate 2k --work 200us --burst 8 --count 160
	refuses grep handoff-cost "$tmp/json"
	load --rate 2k --work 1us --work 1ms@10% --count 160
	refuses grep handoff-cost "$tmp/json"
}

needs_instruction_clock
module_load
check "the remedies for an overrun can be run" overruns
check "the remedies for the cost of a hand-off can be run" handoffs
check "the other remedies can be run" others
check "long work beside another task is not blamed on the hand-off" long_work_is_no_handoff_cost
module_unload
finish
