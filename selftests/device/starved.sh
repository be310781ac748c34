#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A real-time task that never sleeps has a shard's CPU. It outlives each check, so whatever
# waits for it to end fails. On PREEMPT_RT it would starve RCU, and so the whole kernel.
# test-kernels: 6.12 7.3
# test-config: !PREEMPT_RT
# test-time: slow
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

# shellcheck disable=SC2016 # for the inner shell
start_hog() {
	taskset -c 1 chrt --fifo 99 sh -c 'touch "$1"; while :; do :; done' sh "$tmp/hogging" &
	hog=$!
	trap 'kill -KILL $hog; wait' EXIT
	eventually rm "$tmp/hogging"
}

has_ended() {
	! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

# ends_soon PID...
ends_soon() {
	local began pid

	began=$(cut -d' ' -f1 /proc/uptime)
	for pid; do
		eventually has_ended "$pid"
	done
	note "took $(awk -v began="$began" '{ print $1 - began }' /proc/uptime) s"
}

killed_loads_end() {
	local tools="" count=0 mechanism

	module_load
	for mechanism in $(mechanisms); do
		[ "$mechanism" != workqueue-unbound ] || continue
		halfsync load --mechanism "$mechanism" --rate 200 --duration 900s \
			--cpus 1 >/dev/null &
		tools="$tools $!"
		count=$((count + 1))
		eventually test -e "$debugfs/p$count/stats"
	done
	start_hog
	eventually stat_is . in_flight -gt "$count"
	# shellcheck disable=SC2086 # a list
	kill -KILL $tools && ends_soon $tools
	ledger_is_exact "$debugfs/stats"
}

idle_module_unloads() {
	module_load mechanism="$1"
	start_hog
	rmmod halfsync &
	ends_soon $!
	wait $!
}

taskset -p 1 $$ >/dev/null
check "killed loads of every mechanism end" killed_loads_end
for mechanism in halfsync leader-followers kthread-worker oneshot; do
	check "an idle $mechanism unloads" idle_module_unloads $mechanism
done
module_unload
finish
