#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The default pipeline from a shell: parameters, interrupts, debugfs and tracepoints.
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

tracing=/sys/kernel/tracing

interrupts() {
	awk '/halfsync/ { for (i = 2; $i ~ /^[0-9]+$/ && i <= cpus + 1; i++) sum += $i }
		END { print sum + 0 }' cpus="$(nproc)" /proc/interrupts
}

interrupts_exceed() {
	[ "$(interrupts)" -gt "$1" ]
}

real_interrupts() {
	module_load rate=1000
	eventually interrupts_exceed $(($(interrupts) + 100))
	expect "$(grep -c halfsync /proc/interrupts)" -eq "$(nproc)"
	eventually stat_is default completed -gt 100
	eventually all_in_hardirq
}

# A live reading can catch an interrupt between its two counters.
all_in_hardirq() {
	cat "$debugfs/default/stats" >"$tmp/stats"
	[ "$(field "$tmp/stats" interrupts)" -eq "$(field "$tmp/stats" interrupts_in_hardirq)" ]
}

unloads_under_load() {
	module_load "$@"
	eventually stat_is default completed -gt 20
	rmmod halfsync
	expect ! -e /dev/halfsync
	expect ! -e "$debugfs"
	refuses grep halfsync /proc/interrupts
	expect -z "$(worker_threads)"
}

echo_completes_one() {
	module_load
	echo hello >/dev/halfsync
	eventually stat_is default in_flight -eq 0
	expect "$(stat_of default completed)" -eq 1
	expect "$(stat_of default interrupts_in_hardirq)" -eq 1
	expect "$(field "$debugfs/default/latency" total.count)" -eq 1
	expect "$(field "$debugfs/default/latency" total.p50_ns)" -gt 0
	ledger_is_exact "$debugfs/stats"
}

open_file_holds_the_module() {
	module_load
	refuses rmmod halfsync 3</dev/halfsync
	rmmod halfsync
}

parameters_arrive() {
	local setting

	module_load rate=1.5k arrival=burst burst=3 seed=9 depth=32 policy=drop-oldest shards=3 \
		workers=1:5 work_us=2 sleep_us=7 moderation_us=0 max_write=10
	for setting in rate=1500 arrival=burst burst=3 seed=9 depth=32 policy=drop-oldest shards=3 \
		min_workers=1 max_workers=5 work_ns=2000 sleep_ns=7000 moderation_ns=0 \
		max_write=10; do
		expect "$(field "$debugfs/default/config" "${setting%=*}")" = "${setting#*=}"
	done
	expect "$(field "$debugfs/default/shards" shard2.irq)" -gt 0
	for setting in rate=1500 policy=drop-oldest workers=1:5 sleep_us=7 mechanism=halfsync; do
		expect "$(cat "/sys/module/halfsync/parameters/${setting%=*}")" = "${setting#*=}"
	done
}

# Each case is PARAMETER:VALUE, where sysfs must show the value.
parameters_as_typed() {
	local case

	set -- rate=1e+02:100 policy=DROP_OLDEST:drop-oldest arrival=Poisson:poisson \
		max_write=4K:4096 depth=1K:1000 sleep_us=2MS:2000 work_us=0.002k:2 moderation_us=70us:70
	# shellcheck disable=SC2046 # a parameter from each
	module_load $(printf '%s\n' "$@" | cut -d: -f1)
	for case; do
		expect "$(cat "/sys/module/halfsync/parameters/${case%=*}")" = "${case#*:}"
	done
}

# Each case is PARAMETER:CAUSE, where the log must give the parameter's name and the cause.
bad_parameters() {
	local case

	module_unload
	for case in depth=0:1.to depth=65537:65536 depth=-1:negative depth=1x:suffix depth=1.5:whole \
		depth=:not.a.number rate=1,000:comma rate=2G:1000000000 \
		rate=99999999999999999999:too.large policy=never:backpressure workers=0:1.to \
		workers=257:256 workers=3:2:max_workers workers=1::not.a.number \
		sleep_us=1000001:to.1000000$ sleep_us=2xs:unit work_us=0.0001:nanosecond \
		max_write=5K:4096 mechanism=magic:oneshot shards=1025:1024; do
		dmesg -c >/dev/null
		refuses insmod "$modules/halfsync.ko" "${case%:*}"
		dmesg | grep "halfsync.*${case%%=*}.*${case##*:}" || fail "$case: $(dmesg)"
		expect ! -e /dev/halfsync
	done
}

totals_include_ended_pipelines() {
	module_load
	load --source write --count 100
	expect "$(stat_of . completed)" -eq 100
	expect "$(stat_of default completed)" -eq 0
	expect "$(echo "$debugfs"/*)" = "$debugfs/default $debugfs/stats"
}

stages_and_tenants_are_shown() {
	module_load
	halfsync load --rate 1k --duration 600s --stages 2 --tenants 2 >/dev/null &
	eventually grep -s '^stage2.handled [1-9]' "$debugfs/p1/stats"
	eventually grep '^tenant1.completed [1-9]' "$debugfs/p1/stats"
	kill -KILL $!
	wait
	ledger_is_exact "$debugfs/stats"
}

tracepoints_fire() {
	local event events="write interrupt fetch enqueue mask wake start complete drop"

	! kernel_has PREEMPT_NOTIFIERS || events="$events block"
	module_load shards=1
	echo >"$tracing/trace"
	echo 1 >"$tracing/events/halfsync/enable"
	load --source write --count 20 --shards 1 --depth 2 --workers 1 --sleep 20ms
	load --source write --count 20 --shards 1 --depth 1 --workers 1 --sleep 20ms \
		--policy drop-oldest
	echo 0 >"$tracing/events/halfsync/enable"
	cat "$tracing/trace" >"$tmp/trace"
	for event in $events; do
		grep -m1 "halfsync_$event: .*p[12]" "$tmp/trace" || fail "no halfsync_$event"
	done
	# The third flag is the context.
	refuses grep -E ' [^ ]{2}[^hH ][^ ]{2,4} +[0-9.]+: halfsync_interrupt' "$tmp/trace"
}

# Each worker's state, and how often it has left its CPU.
workers() {
	local thread

	for thread in $(worker_threads); do
		grep -E '^State|ctxt_switches' "/proc/$thread/status"
	done
}

idle_costs_nothing() {
	local before

	module_load workers=2
	echo hello >/dev/halfsync
	eventually stat_is default in_flight -eq 0
	sleep 1.5
	before="$(workers; interrupts; cat "$debugfs/stats")"
	sleep 2
	expect "$(workers; interrupts; cat "$debugfs/stats")" = "$before"
	# Only states R and D count towards the load average.
	expect "$(workers | grep -c '^State:.[SI]')" -eq $((2 * $(nproc)))
	refuses grep '\[halfsync\]' /proc/timer_list
}

check "rate=1000 raises real hard interrupts" real_interrupts
check "rmmod under load is clean" unloads_under_load rate=1000
check "rmmod under overload is clean" unloads_under_load rate=1M depth=64 sleep_us=2000 workers=4
check "echo completes one event" echo_completes_one
check "an open file makes rmmod fail" open_file_holds_the_module
check "parameters reach the default pipeline" parameters_arrive
check "parameters are read as the tool reads values" parameters_as_typed
check "the log gives a bad parameter's cause" bad_parameters
check "the totals include ended pipelines" totals_include_ended_pipelines
check "debugfs shows stages and tenants" stages_and_tenants_are_shown
check "every tracepoint fires" tracepoints_fire
check "an idle pipeline has no wake-ups, timers or load" idle_costs_nothing
module_unload
finish
