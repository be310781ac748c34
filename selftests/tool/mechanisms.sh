#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The rivals are as strong as their users would write them.
# test-kernels: 6.12 7.3
# test-guest: --icount
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

# Each handler outlasts the gap between events, so the device is never found empty.
one_interrupt_serves_a_backlog() {
	load --mechanism "$1" --rate 100k --work 15us --count 50
	expect "$(counter completed)" -eq 50
	expect "$(counter interrupts)" -eq 1
}

# A closed loop has each request back just after its event ends.
napi_polls_until_empty() {
	load --mechanism napi --arrival closed --window 4 --work 5us --count 500
	expect "$(counter completed)" -eq 500
	expect "$(counter interrupts)" -le 4
}

moderation_saves_cpu() {
	local plain

	set -- --mechanism "$1" --rate 100k --duration 20ms
	load "$@"
	plain=$(result cpu_ns_per_event)
	load "$@" --moderation 85us
	note "$(result cpu_ns_per_event) ns an event, against $plain; p99 $(result latency_ns.start.p99) ns"
	expect $((4 * $(result cpu_ns_per_event))) -le "$plain"
	expect "$(result latency_ns.start.p50)" -ge 30000
	expect "$(result latency_ns.start.p99)" -le 100000
	expect "$(counter completed)" -eq "$(counter offered)"
}

# A moderated line must be unmasked again once events stop.
moderation_ends() {
	load --mechanism "$1" --rate 1k --count 20 --moderation 85us
	expect "$(counter interrupts)" -eq 20
}

split_passes_slow_events_on() {
	set -- --rate 20k --duration 100ms --work 2us "$@"
	load --mechanism oneshot "$@"
	expect "$(result latency_ns.start.p99)" -ge 300000
	load --mechanism oneshot-split "$@"
	expect "$(result latency_ns.start.p99)" -le 30000
}

workqueue_overlaps_sleeps() {
	load --mechanism "$1" --rate 10k --sleep 10ms --duration 100ms --warmup 50ms
	expect "$(counter completed)" -eq "$(counter offered)"
	expect "$(result latency_ns.start.p50)" -le 30000
}

# threads_have POLICY PRIORITY OPTION...: as /proc numbers them.
threads_have() {
	local wanted="$1 $2" threads thread

	shift 2
	start_load --rate 1k "$@"
	threads=$(pipeline_threads p1)
	expect -n "$threads"
	for thread in $threads; do
		expect "$(awk '{ print $41, $40 }' "/proc/$thread/stat")" = "$wanted"
	done
	stop_load
}

honours_sched() {
	threads_have 1 50 --mechanism "$1"
	threads_have 2 80 --mechanism "$1" --sched rr --priority 80
	threads_have 0 0 --mechanism "$1" --sched other
}

# is_refused WORDS OPTION...
is_refused() {
	local words="$1"

	shift
	exits 2 halfsync load --count 1 "$@" 2>"$tmp/error"
	grep "$words" "$tmp/error"
}

needs_instruction_clock
module_load
check "oneshot reads until the device is empty" one_interrupt_serves_a_backlog oneshot
for mechanism in oneshot oneshot-split $(mechanisms | grep -o napi); do
	check "moderation saves $mechanism CPU, within its bound" moderation_saves_cpu "$mechanism"
	check "$mechanism unmasks after a lone event" moderation_ends "$mechanism"
done
if kernel_has NET; then
	check "napi polls until the device is empty" napi_polls_until_empty
	check "napi cannot sleep" is_refused "cannot sleep" --mechanism napi --sleep 1us
else
	check "napi is refused, with the reason" is_refused CONFIG_NET --mechanism napi
fi
check "oneshot-split passes sleepers on" split_passes_slow_events_on --sleep 2ms@0.5%
check "oneshot-split passes long handlers on" split_passes_slow_events_on --work 1ms@0.5%
for mechanism in workqueue workqueue-unbound; do
	check "$mechanism runs a hundred sleepers at once" workqueue_overlaps_sleeps $mechanism
done
check "a workqueue refuses a priority" is_refused "no thread" --mechanism workqueue --priority 80
for mechanism in $(mechanisms with-threads); do
	check "$mechanism honours sched and priority" honours_sched "$mechanism"
done
module_unload
finish
