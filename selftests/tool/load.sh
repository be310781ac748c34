#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Whole loads through the tool, under every mechanism.
# test-time: slow
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

# completes COUNT OPTION...
completes() {
	load --verify --count "$@"
	expect "$(counter offered)" -eq "$1"
	expect "$(counter completed)" -eq "$1"
}

# In KiB. KASAN keeps what this shell's commands free, so there the slab proves nothing.
kernel_memory() {
	local slab=0

	grep -q kasan_report /proc/kallsyms || slab=$(field /proc/meminfo SUnreclaim:)
	echo $((slab + $(field /proc/meminfo VmallocUsed:)))
}

# completes_more COUNT: waits until p1 has completed so many more events.
completes_more() {
	eventually stat_is p1 completed -gt $(($(stat_of p1 completed) + $1))
}

memory_below() {
	[ "$(kernel_memory)" -lt "$1" ]
}

# flat_under_overload OPTION...: the least that can leak is 8 bytes an event, and this
# allows 6 at full scale. A leak only grows, while what the shell frees takes a moment to go.
flat_under_overload() {
	local before

	module_load
	halfsync load --json --rate 100M --duration 600s --shards 1 --depth 64 "$@" >"$tmp/json" &
	eventually test -e "$debugfs/p1/stats"
	completes_more 200
	before=$(kernel_memory)
	for _ in 1 2 3 4; do
		completes_more "$(scaled 5000)"
	done
	eventually memory_below $((before + 120))
	expect "$(stat_of p1 overrun)" -gt $((100 * $(stat_of p1 completed)))
	expect "$(stat_of p1 queued_max)" -le 64
	kill -KILL $!
	wait
	ledger_is_exact "$debugfs/stats"
	expect "$(stat_of . completed)" -gt 0
}

keys_in_order() {
	completes $((500 + $(scaled 20000))) --source write --keys 64 --workers 8 --sleep 50us
}

every_parent_finishes() {
	load --children 8 --depth 1 --workers 1 --rate 100k --duration 500ms --sleep 50us --verify
	expect "$(counter overrun)" -gt 0
	expect "$(counter completed)" -gt 0
	expect $(($(counter completed) + $(counter overrun))) -eq "$(counter offered)"
	expect "$(counter children_completed)" -eq $((8 * $(counter completed)))
}

mechanism_is_exact() {
	local count=$((200 + $(scaled 3000)))

	completes "$count" --mechanism "$1" --source write --threads 2 --depth 8 --payload 100
	completes "$count" --mechanism "$1" --source ring --depth 64 --first-seq 4294967200
	load --mechanism "$1" --rate 10M --duration 100ms --depth 16 --payload 33 --verify
	expect "$(counter completed)" -gt 0
	expect "$(counter completed)" -lt "$(counter offered)"
	expect "$(counter queued_max)" -le 16
	expect "$(counter interrupts_in_hardirq)" -eq "$(counter interrupts)"
	case $1 in
	softirq | inline | napi) exits 2 halfsync load --mechanism "$1" --count 1 --sleep 1us ;;
	*) completes 100 --mechanism "$1" --source batch --depth 4 --sleep 200us ;;
	esac
}

arrivals_are_counted() {
	load --rate 20k --count 3000 --keys 7 --urgent-every 5 --payload 4096 --verify "$@"
	expect "$(counter offered)" -eq 3000
}

module_load
check "four writers through depth 8 complete every event once" \
	completes "$(scaled 200000)" --source write --threads 4 --depth 8
check "64 keys keep their order on 8 sleeping workers" keys_in_order
check "every accepted parent finishes at depth 1 with one worker" every_parent_finishes
check "busy polling completes every event" completes 500 --source write --poll 100us
for arrival in periodic burst poisson; do
	check "$arrival arrivals wrap their sequence numbers" \
		arrivals_are_counted --arrival $arrival --first-seq 18446744073709551000
done
for mechanism in halfsync leader-followers workqueue workqueue-unbound workqueue-fifo \
	kthread-worker threaded oneshot softirq inline napi oneshot-split; do
	[ $mechanism != napi ] || kernel_has NET || continue
	check "$mechanism keeps the ledger and passes --verify" mechanism_is_exact $mechanism
done
check "memory is flat at 100 times the service rate" flat_under_overload --workers 1 --sleep 1us \
	--sleep-every 8
check "memory is flat with continuations" flat_under_overload --workers 8 --children 2 \
	--sleep 1us --sleep-every 8
module_unload
finish
