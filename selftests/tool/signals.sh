#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A command that is told to stop still reports, however the signal arrives.
# test-time: slow
# test-kernels: 6.12
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

# A shell starts background jobs with SIGINT ignored, which the tool overrides.
start() {
	module_load
	halfsync "$@" >"$tmp/text" &
}

is_running() {
	stat_is . offered -ge 3
}

# SIGTERM is bit 14 of the mask.
catches_signals() {
	[ $((0x$(field /proc/$!/status SigCgt:) >> 14 & 1)) -eq 1 ] &&
		[ "$(cat /proc/$!/comm)" = halfsync ]
}

# reports STATUS
reports() {
	exits "$1" wait $!
	grep -iE '^interrupted' "$tmp/text" || fail "no report: $(cat "$tmp/text")"
}

each_signal() {
	for how in INT:timer INT:write TERM:timer HUP:timer; do
		start load --duration 0 --rate 100 --verify --source "${how#*:}"
		eventually is_running
		kill "-${how%:*}" $!
		reports 0
		grep 'ledger: exact' "$tmp/text"
		grep '^verify: ok' "$tmp/text"
	done
}

is_draining() {
	stat_is . offered -eq "$(stat_of . offered && sleep 0.2)"
}

# The drain takes long enough for the second signal to find the first one handled.
twice_at_once() {
	for signal in INT TERM; do
		start load --duration 0 --rate 100 --sleep 500ms --workers 64 --shards 1
		eventually is_running
		kill "-$signal" $!
		sleep 0.05
		kill "-$signal" $!
		reports 0
	done
}

second_request_exits() {
	start load --duration 0 --rate 100 --sleep 1s --workers 1 --shards 1
	eventually stat_is . offered -ge 60
	kill -INT $!
	eventually is_draining
	sleep 1
	kill -INT $!
	exits 130 wait $!
}

outlives_nohup() {
	module_load
	(trap '' HUP && exec halfsync load --duration 0 --rate 100 >"$tmp/text") &
	eventually is_running
	kill -HUP $!
	eventually stat_is . offered -ge $(($(stat_of . offered) + 20))
	kill -TERM $!
	reports 0
}

# stopped_when CONDITION STATUS ARGUMENT...
stopped_when() {
	local condition="$1" status="$2"

	shift 2
	start "$@"
	eventually "$condition"
	kill -TERM $!
	reports "$status"
}

# A busy machine keeps these waiting for seconds before their first run.
every_command() {
	(while :; do :; done) &
	# shellcheck disable=SC2064 # the loop's number, not that of a later job
	trap "kill $!" EXIT
	stopped_when catches_signals 0 compare --duration 1min
	stopped_when catches_signals 1 compare --duration 1min --require p99=1s
	stopped_when catches_signals 0 sweep --duration 1min
	stopped_when catches_signals 1 sweep --duration 1min --require p99=1s
	stopped_when catches_signals 0 bench --duration 1min
	stopped_when catches_signals 0 demo
}

amid_a_run() {
	stopped_when is_running 0 compare --rate 100 --duration 1min
	stopped_when is_running 0 sweep --rates 100,200 --duration 1min
	stopped_when is_running 0 bench --only rare --duration 1min
}

check "SIGINT, SIGTERM and SIGHUP drain and report" each_signal
check "a signal that arrives twice at once is one request" twice_at_once
check "a second request exits" second_request_exits
check "under nohup a hangup is ignored" outlives_nohup
check "a signal before the first run still brings a report" every_command
check "compare, sweep and bench report when stopped amid a run" amid_a_run
module_unload
finish
