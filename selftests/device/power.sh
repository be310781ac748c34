#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# CPU hotplug, the freezer and suspend, all under load. Needs two CPUs.
# test-time: slow
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

last=$(($(nproc) - 1))
online=/sys/devices/system/cpu/cpu$last/online

# under_load ACTION OPTION...: repeats ACTION while a verified load runs.
under_load() {
	local action="$1" tool

	shift
	# A fixed pool, so that no worker comes or goes while workers_are_home looks.
	module_load rate=500 workers=2
	halfsync load --json --verify --duration 900s "$@" >"$tmp/json" &
	tool=$!
	trap 'echo 1 >"$online"; kill -KILL $tool; wait' EXIT
	eventually test -e "$debugfs/p1/stats"
	for _ in $(seq "$(scaled 3)"); do
		progresses
		"$action"
	done
	progresses
	kill -INT "$tool"
	wait "$tool"
	trap - EXIT
	take_result
}

shard_exceeds() {
	[ "$(field "$debugfs/$1/shards" "shard$last.completed")" -gt "$2" ]
}

# The last CPU's shard is the one that has to move.
progresses() {
	local pipeline

	for pipeline in default p1; do
		eventually shard_exceeds "$pipeline" \
			$(($(field "$debugfs/$pipeline/shards" "shard$last.completed") + 10))
	done
}

# The module moves them before the CPU has finished coming up, so this need not wait.
workers_are_home() {
	local threads thread allowed

	threads=$(worker_threads "default/$last")
	expect -n "$threads"
	for thread in $threads; do
		allowed=$(field "/proc/$thread/status" Cpus_allowed_list:)
		[ "$allowed" = "$last" ] || fail "a worker of CPU $last is left on CPUs $allowed"
	done
}

replug() {
	echo 0 >"$online"
	progresses
	echo 1 >"$online"
	workers_are_home
}

# Each level goes further towards real sleep, and then comes back.
suspend_partly() {
	local level

	# The serial ports of a guest share a line, and the kernel warns if they resume at once.
	echo 0 >/sys/power/pm_async
	echo 0 >/sys/module/suspend/parameters/pm_test_delay
	for level in $levels; do
		echo "$level" >/sys/power/pm_test
		echo mem >/sys/power/state
		progresses
	done
	echo none >/sys/power/pm_test
	workers_are_home
}

# Flat out, since what a paced writer had no time to write would count as lost.
loses_nothing() {
	under_load "$1" --source write --threads 2 --keys 16 --depth 16 --sleep 10ms
	expect "$(counter completed)" -eq "$(counter offered)"
}

made_while_offline() {
	module_load
	echo 0 >"$online"
	trap 'echo 1 >"$online"' EXIT
	load --source write --shards 4 --keys 8 --count 200 --verify
	expect "$(counter completed)" -eq 200
}

# Suspend-to-idle, which is all that some machines have, leaves the CPUs online.
levels="freezer devices"
! grep -q deep /sys/power/mem_sleep || levels="$levels processors core"

check "keyed writers lose nothing and keep order across hotplug" loses_nothing replug
check "a keyed generator keeps order across hotplug" \
	under_load replug --rate 20k --keys 16 --depth 64 --stages 2
for mechanism in leader-followers workqueue kthread-worker threaded oneshot softirq; do
	check "$mechanism carries on across hotplug" \
		under_load replug --rate 2k --mechanism $mechanism
done
check "a pipeline can be made while a CPU is offline" made_while_offline
check "keyed writers lose nothing across suspend ($levels)" loses_nothing suspend_partly
check "an overloaded generator carries on across suspend" \
	under_load suspend_partly --rate 20k --depth 16 --workers 2 --sleep 1ms --children 2
module_unload
finish
