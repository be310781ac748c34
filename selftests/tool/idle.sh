#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A run keeps the CPUs out of deep idle unless told not to, and says which.
# Nor does it let the kernel gather huge pages for it.
# test-config: CPU_IDLE
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

request=/dev/cpu_dma_latency

# The longest wake-up, in microseconds, that the kernel now allows.
limit() {
	od -An -td4 -N4 $request | tr -d ' '
}

is_running() {
	stat_is . completed -gt 0
}

# during LIMIT REPORT OPTION...
during() {
	local wanted="$1" report="$2" seen

	shift 2
	module_load
	halfsync load --rate 100 --duration 0 "$@" >"$tmp/report" &
	eventually is_running
	seen=$(limit)
	cp /proc/$!/status "$tmp/status"
	kill -TERM $!
	wait $! || true
	expect "$seen" -eq "$wanted"
	expect "$(limit)" -eq "$unlimited"
	grep "$report" "$tmp/report"
	grep -E '^THP_enabled:\s+0' "$tmp/status"
}

json_says_which() {
	load --count 5
	expect "$(result cpu_dma_latency_held)" = true
	load --count 5 --deep-idle
	expect "$(result cpu_dma_latency_held)" = false
}

runs_without_the_device() {
	mv "$request" /dev/hidden
	trap 'mv /dev/hidden $request' EXIT
	halfsync load --count 5 | grep '^deep idle: allowed, for want of .*No such file'
}

unlimited=$(limit)
check "nothing limits idle states before a run" expect "$unlimited" -gt 0
check "a run holds the limit at 0, and says so" during 0 '^deep idle: off'
check "--deep-idle leaves it alone" during "$unlimited" '^deep idle: allowed' --deep-idle
check "the JSON says which" json_says_which
check "a run that cannot hold it says so" runs_without_the_device
module_unload
finish
