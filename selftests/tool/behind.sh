#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# What happens to events that arrive behind a slow one.
# test-config: !KASAN !KCSAN
# test-kernels: 6.12 7.3
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

# In order, an eighth of the events would wait for a long one, and the p99 be over 400 us.
heavy_tail() {
	load --rate 50k --arrival poisson --work 2us --work 500us@0.5% --count 10k --warmup 50ms
	note "p99 $(result latency_ns.total.p99) ns"
	expect "$(result latency_ns.total.p99)" -le 150000
}

# One at a time, they would take 10 s.
sleepers_overlap() {
	load --rate 5k --arrival poisson --sleep 5ms --count 2k --warmup 100ms
	note "p99 wait $(result latency_ns.start.p99) ns"
	expect "$(counter completed)" -eq 2000
	expect "$(result latency_ns.start.p99)" -le 1000000
}

# policy_decides POLICY COUNTER: the device holds 320 us of events, and one takes 900 us.
policy_decides() {
	load --policy "$1" --depth 32 --workers 1 --rate 100k --arrival poisson --burst 2 \
		--work 3us --work 900us@0.5% --count 10k
	expect "$(counter "$2")" -gt 1000
	expect "$(counter overrun)" -eq 0
}

# The line stays masked while a backlog of ordinary events builds up.
urgent_events_overtake() {
	load --depth 4096 --workers 1 --rate 100k --work 20us --urgent-every 50 --count 1500 \
		--sched fifo --verify
	note "urgent events wait $(result verify.urgent_mean_start_ns) ns"
	expect "$(result latency_ns.start.p50)" -ge 1500000
	expect "$(result verify.urgent_mean_start_ns)" -le 100000
}

# Each event is handed back 10 ms after it came, so only that many ever wait.
deadlines_are_prompt() {
	load --rate 1k --keys 1 --sleep 300ms --deadline 10ms --count 600
	expect "$(counter expired)" -ge 590
	expect "$(counter queued_max)" -le 12
}

needs_instruction_clock
module_load
check "short events go ahead of a rare long one" heavy_tail
check "workers that sleep are replaced" sleepers_overlap
check "reject sees the events behind a long one" policy_decides reject rejected
check "so does drop-oldest" policy_decides drop-oldest evicted
check "so does sample" policy_decides sample rejected
check "urgent events are not left in the device" urgent_events_overtake
check "a deadline passes behind a slow event of its key" deadlines_are_prompt
module_unload
finish
