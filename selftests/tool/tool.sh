#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Each subcommand of the tool against the real module. Nothing here depends on speed.
# test-time: slow
# test-kernels: 6.12 6.12-arm64 7.3
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

# prints STATUS ARGUMENT...: runs the tool, and keeps what it wrote for "shows".
prints() {
	local wanted="$1"

	shift
	(exits "$wanted" halfsync "$@") >"$tmp/text" 2>&1 || fail "$(cat "$tmp/text")"
	cat "$tmp/text"
}

# shows PATTERN...
shows() {
	local pattern

	for pattern; do
		grep -qE -e "$pattern" "$tmp/text" || fail "no line matches: $pattern"
	done
}

is_plain_and_narrow() {
	refuses grep -q "$(printf '[\033\r]')" "$tmp/text"
	# A command to copy stays on one line.
	refuses grep -E '^[^$].{80}' "$tmp/text"
}

missing_module() {
	module_unload
	cd /
	for command in load timeline stat top watch compare sweep bench demo; do
		prints 1 "$command"
		shows 'not loaded' 'insmod halfsync.ko' 'Secure Boot' 'another kernel'
	done
}

mismatched_module() {
	module_unload
	cd "$tmp"
	printf '\0vermagic=1.2.3-other SMP\0' >halfsync.ko
	prints 1 demo
	shows 'cannot load' 'built for 1.2.3-other, but this kernel is [0-9]'
}

demo_borrows_module() {
	module_unload
	cd "$modules"
	prints 0 demo timeline
	shows 'Loaded ./halfsync.ko' '^hs/p1/0:[0-9] +\|.*0'
	expect ! -d /sys/module/halfsync
}

no_permission() {
	module_load
	exits 1 su nobody -c 'halfsync stat' 2>"$tmp/text"
	shows 'run as root'
}

without_debugfs() {
	unshare -m sh -c 'umount /sys/kernel/debug && halfsync load --count 10 && halfsync stat'
}

readable_report() {
	prints 0 load --count 50 --rate 1k --percentiles 90,99.99 --tenants 2 --stages 2
	shows 'offered +50 ' 'completed +50 ' ' p90 +p99.99 ' 'ledger: exact' '^  tenant ' '^  stage '
	is_plain_and_narrow
	HALFSYNC_CLOCK=emulated prints 0 load --count 50 --time-every 5
	shows 'emulated' 'one event in 5 was timed'
}

module_refusal() {
	prints 2 load --mechanism inline --sleep 1ms
	shows 'inline.*sleep'
	prints 2 load --mechanism workqueue --source write --keys 4 --count 10
	shows 'workqueue.*key'
	prints 2 load --source write --rate 1k --count 10 --arrival periodic --burst 8
	shows 'burst needs arrival burst'
}

writer_sources() {
	for source in write batch ring; do
		load --source "$source" --threads 3 --count 1000 --depth 8 --verify
		expect "$(result verify.records)" -eq 1000
		load --source "$source" --threads 3 --count 1000 --keys 7 --payload 4KiB --verify \
			--urgent-every 5
		expect "$(result verify.records)" -eq 1000
		expect "$(result verify.urgent_mean_start_ns)" -gt 0
	done
}

writers_are_paced() {
	for arrival in periodic burst; do
		load --source batch --threads 2 --rate 1k --count 193 --arrival "$arrival"
		expect "$(result elapsed_ns)" -ge 192000000
	done
	load --source write --rate 1k --count 200 --arrival poisson
	expect "$(result elapsed_ns)" -ge 100000000
}

writers_fill_the_run() {
	for length in --duration=500ms --count=2; do
		load --source write --rate 4 "$length"
		expect "$(result completed_per_s)" -le 4
	done
}

# One key keeps one worker busy, however many the pool has.
budget_knows_writers_keys() {
	load --source write --keys 1 --sleep 1ms --latency-budget 20ms --count 5
	expect "$(result config.depth)" -le 10
}

writers_split_tenants() {
	for threads in 1 2 5; do
		prints 0 load --source write --tenants 3 --hog 8 --count 100 --threads "$threads" --verify
		shows '^  0 +80 +80 ' '^  1 +10 +10 ' '^  2 +10 +10 '
	done
}

retries_are_offers() {
	for source in write batch ring; do
		set -- --source "$source" --policy reject --depth 1 --workers 1 --sleep 20ms --count 10
		load "$@" --verify
		expect "$(counter offered)" -eq 10
		load "$@" --verify --retry
		expect "$(counter completed)" -eq 10
		expect "$(counter rejected)" -gt 0
		expect "$(counter rejected)" -eq "$(result retries)"
	done
}

warm_up() {
	load --rate 100 --count 50 --warmup 195ms --shards 1
	expect "$(counter completed)" -eq 50
	expect "$(result latency_ns.start.count)" -le 31
	expect "$(result latency_ns.start.count)" -ge 29
}

latency_limit() {
	set -- load --count 20 --rate 1k --histogram
	prints 0 "$@" --max-latency 1h
	shows '^  overflow [^ ]+( +0){5}$'
	prints 1 "$@" --max-latency 1ns
	shows 'start.max is .* over the limit of 1ns' '^  overflow 1ns +[0-9]+ +[0-9]+ +20 '
}

stat_counts() {
	module_load
	echo hello >/dev/halfsync
	eventually stat_is default completed -eq 1
	load --count 10
	prints 0 stat
	shows '^total' 'completed +11 ' '^default: halfsync' 'completed +1 '
	halfsync stat default --json | flatten_json >"$tmp/result"
	expect "$(counter completed)" -eq 1
	prints 2 stat p99
}

watch_prints_records() {
	module_load
	(while echo hello >/dev/halfsync; do sleep 0.1; done) &
	trap 'kill $! && wait' EXIT
	prints 0 watch --count 2
	expect "$(grep -cE '^completed .* 6 363a3020 ' "$tmp/text")" -eq 2
	prints 0 watch --count 1 --json
	shows "\"crc\":$((0x363a3020))"
	prints 0 watch --duration 50ms
}

top_when_piped() {
	module_load rate=1000 shards=1 workers=1 sleep_us=20000 depth=4
	eventually stat_is default overrun -gt 0
	prints 0 top --interval 200ms
	shows '^default: ' 'lost in all: overrun [1-9]' '^ +0 .*\[[#.]+\]$'
	is_plain_and_narrow
	module_load
}

compare_names_winner() {
	prints 0 compare --rate 1k --count 20 --sleep 1ms --repeat 2 --verify
	shows '^halfsync +[0-9]' '^oneshot +[0-9]' '^inline +cannot' '^winner: '
	is_plain_and_narrow
	prints 2 compare --mechanisms softirq,inline --sleep 1ms
}

# The instruction clock skips polling, and rare has no target without a rival.
bench_check_fails_on_a_skip() {
	set -- bench --duration 5ms --repeat 1 --mechanisms halfsync
	HALFSYNC_CLOCK=instructions prints 0 "$@" --only polling
	HALFSYNC_CLOCK=instructions prints 1 "$@" --only polling --check
	shows '^polling: skipped' '^0 of 0 targets met'
	prints 1 "$@" --only rare --check
	shows '^0 of 0 targets met'
}

size_measures() {
	prints 0 size --rate 50 --service 40ms --budget 1min --measure --duration 200ms
	shows 'workers +3 ' '^confirmed'
	prints 1 size --rate 1 --service 1ms --budget 1min --measure --arrival poisson --duration 1us
	shows '^NOT confirmed'
}

demo_tells_story() {
	prints 0 demo
	shows '^top half +\|.*\^' '^irq/.*zzz' '^  caller-runs ' '^winner: '
	is_plain_and_narrow
}

demo_deadlock() {
	prints 0 demo deadlock
	shows 'and [1-8] gave up' '8 of 8 parents completed and 0 gave up'
}

check "without the module, each command says what to do" missing_module
check "a module for another kernel is explained" mismatched_module
check "demo loads and unloads ./halfsync.ko" demo_borrows_module
check "missing permission is explained" no_permission
check "debugfs is not needed" without_debugfs
check "the report is plain, narrow and labelled" readable_report
check "what the module refuses is a usage error" module_refusal
check "every writer source verifies, keyed and not" writer_sources
check "writers keep to their rate" writers_are_paced
check "a paced run lasts past its last event" writers_fill_the_run
check "the latency budget allows for the writers' keys" budget_knows_writers_keys
check "writers offer each tenant's share" writers_split_tenants
check "each retry is a new offer" retries_are_offers
check "the warm-up is counted but not timed" warm_up
check "--max-latency sets the status and the histogram's overflow" latency_limit
check "stat gives totals and pipelines" stat_counts
check "watch prints records" watch_prints_records
check "top is plain when piped" top_when_piped
check "compare runs what can run, and names a winner" compare_names_winner
check "bench --check fails if it judged nothing" bench_check_fails_on_a_skip
check "size --measure confirms its advice, but not without events" size_measures
check "demo tells its story" demo_tells_story
check "demo deadlock stalls, then finishes" demo_deadlock
module_unload
finish
