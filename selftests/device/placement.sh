#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Where lines interrupt and threads run, on four CPUs of which the last is isolated.
# test-config: HOTPLUG_CORE_SYNC
# test-kernels: 6.12 7.3
# test-guest: --icount --cpus 4 --append isolcpus=3
# test-time: slow
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

cpus=/sys/devices/system/cpu
cgroup=/sys/fs/cgroup

# shard_field PIPELINE NAME: of every shard, in order.
shard_field() {
	sed -n "s/^shard[0-9]*\\.$2 //p" "$debugfs/$1/shards" | xargs
}

# interrupted_cpus PIPELINE: those that its lines have interrupted so far.
interrupted_cpus() {
	awk -v name="halfsync-$1" '$NF == name { for (c = 0; c < 4; c++) if ($(c + 2)) print c }' \
		/proc/interrupts | sort -u | xargs
}

# thread_cpus PIPELINE: every affinity that one of its threads has.
thread_cpus() {
	local thread

	for thread in $(pipeline_threads "$1"); do
		field "/proc/$thread/status" Cpus_allowed_list:
	done | sort -u | xargs
}

# gives VALUE COMMAND...
gives() {
	local wanted="$1"

	shift
	[ "$("$@")" = "$wanted" ]
}

# runs_on PIPELINE CPUS: its lines, its interrupts, and its threads if it has any.
runs_on() {
	expect "$(shard_field "$1" cpu)" = "$2"
	eventually gives "$2" interrupted_cpus "$1"
	[ -z "$(pipeline_threads "$1")" ] || eventually gives "$2" thread_cpus "$1"
}

default_keeps_to_housekeeping() {
	module_unload
	taskset -c 1 insmod "$modules/halfsync.ko" rate=1k
	runs_on default "0 1 2"
}

# placed CPUS OPTION...
placed() {
	local wanted="$1"

	shift
	start_load --rate 1k "$@"
	runs_on p1 "$wanted"
	stop_load
}

# placed_from AFFINITY CPUS OPTION...
placed_from() {
	launcher="taskset -c $1"
	shift
	placed "$@"
}

spinners_avoid_the_line() {
	start_load --rate 1k --shards 1 --poll 10us --cpus 1,2
	expect "$(shard_field p1 cpu)" = 1
	expect "$(thread_cpus p1)" = 2
	stop_load
}

threads_follow_their_line() {
	local irq

	start_load --rate 1k --shards 1 --workers 1 --mechanism "$1"
	irq=$(shard_field p1 irq)
	echo 2 >"/proc/irq/$irq/smp_affinity_list"
	expect "$(shard_field p1 cpu)" = 2
	eventually gives "0 2" interrupted_cpus p1
	eventually gives 2 thread_cpus p1
	stop_load
}

line_returns_after_hotplug() {
	start_load --rate 1k --shards 1 --workers 1 --mechanism "$1" --cpus 1,2
	echo 0 >"$cpus/cpu1/online"
	expect "$(shard_field p1 cpu)" = 2
	eventually gives 2 thread_cpus p1
	echo 1 >"$cpus/cpu1/online"
	expect "$(shard_field p1 cpu)" = 1
	eventually gives 1 thread_cpus p1
	stop_load
}

write_stays_local() {
	module_load
	echo 0 >"$cpus/cpu1/online"
	trap 'echo 1 >"$cpus/cpu1/online"' EXIT
	taskset -c 2 sh -c 'echo >/dev/halfsync'
	expect "$(shard_field default offered)" = "0 0 1"
}

# Uptime less idle time would count all the time that the CPU was offline. This compares
# CPU time with the run's length, which a busy host cannot make it exceed.
cost_is_true_across_hotplug() {
	echo 0 >"$cpus/cpu1/online"
	start_load --rate 100 --shards 1 --mechanism inline
	echo 1 >"$cpus/cpu1/online"
	stop_load
	expect $(($(result cpu_ns_per_event) * $(counter completed))) -lt "$(result elapsed_ns)"
}

# The pipelines are idle, so no thread gets a chance to pin itself again.
pinned_across_a_partition() {
	module_load mechanism="$1" shards=2 workers=1
	eventually gives "0 1" thread_cpus default
	mkdir "$cgroup/partition"
	echo 2 >"$cgroup/partition/cpuset.cpus"
	echo root >"$cgroup/partition/cpuset.cpus.partition"
	expect "$(cat "$cgroup/partition/cpuset.cpus.partition")" = root
	echo member >"$cgroup/partition/cpuset.cpus.partition"
	rmdir "$cgroup/partition"
	expect "$(thread_cpus default)" = "0 1"
}

keeps_to_its_cpuset() {
	mkdir "$cgroup/small"
	echo 1-2 >"$cgroup/small/cpuset.cpus"
	echo 0 >"$cgroup/small/cgroup.procs"
	placed "1 2"
}

check "the default pipeline keeps to the housekeeping CPUs" default_keeps_to_housekeeping
check "so does a private one" placed_from 0-3 "0 1 2"
check "and to its caller's affinity" placed_from 1-3 "1 2"
check "unless the caller has only isolated CPUs" placed_from 3 3
for mechanism in $(mechanisms); do
	[ "$mechanism" = workqueue-unbound ] ||
		check "$mechanism keeps to the CPUs named" placed "1 3" --cpus 1,3 --mechanism "$mechanism"
done
check "workqueue-unbound refuses them" exits 2 halfsync load --cpus 1 --mechanism workqueue-unbound
check "spinning workers take CPUs without a line" spinners_avoid_the_line
for mechanism in halfsync leader-followers kthread-worker threaded oneshot; do
	check "$mechanism follows smp_affinity" threads_follow_their_line $mechanism
done
for mechanism in kthread-worker oneshot; do
	check "$mechanism goes home after hotplug" line_returns_after_hotplug $mechanism
done
check "with a CPU offline, a write goes to the local shard" write_stays_local
check "CPU cost leaves out a CPU's time offline" cost_is_true_across_hotplug
if kernel_has CPUSETS; then
	mount -t cgroup2 cgroup "$cgroup"
	echo +cpuset >"$cgroup/cgroup.subtree_control"
	for mechanism in halfsync leader-followers kthread-worker oneshot; do
		check "$mechanism stays pinned across a cpuset partition" \
			pinned_across_a_partition $mechanism
	done
	check "a private pipeline keeps to its caller's cpuset" keeps_to_its_cpuset
fi
module_unload
finish
