#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# --require in load, sweep and compare, and the winner of a comparison without one.
# test-guest: --icount --device edu
# test-time: slow
# test-config: !KASAN !KCSAN
# test-kernels: 6.12
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

# json STATUS ARGUMENT...: runs the tool, and keeps its JSON for "result" and "string".
json() {
	local wanted="$1"

	shift
	echo "halfsync $*"
	exits "$wanted" halfsync "$@" --json >"$tmp/json"
	flatten_json <"$tmp/json" >"$tmp/result"
}

# winner MEMBER: a string.
winner() {
	sed -n '/^  "winner": {/,/^  }/s/^ *"'"$1"'": "\(.*\)",*$/\1/p' "$tmp/json" | grep .
}

loss_is_a_miss() {
	set -- load --rate 40k --arrival poisson --work 3us --depth 1 --duration 50ms
	json 1 "$@" --max-latency 1ms
	expect "$(result requirement.goals.0.met)" = true
	expect "$(result max_latency_met)" = false
	expect "$(result requirement.loss.events)" -eq "$(counter overrun)"
	json 1 "$@" --require p99=1ms
	json 1 "$@" --require loss=0.01%
	json 0 "$@" --max-latency 1ms --require loss=50%
}

miss_is_explained() {
	set -- load --rate 1k --count 200 --sleep 3ms --sleep-every 50
	exits 1 halfsync "$@" --require p50=1ms --require p99=1ms >"$tmp/text"
	cat "$tmp/text"
	grep -E '^  met +p50 is' "$tmp/text"
	grep -E '^  MISSED +p99 is 3\...ms, 2\...ms over the limit of 1ms' "$tmp/text"
	grep -E '^ +3\...ms +(9.|100)% +in its own handler' "$tmp/text"
	json 0 "$@" --require start.max=1ms,p97=1ms,max=4ms
}

nothing_proved() {
	json 1 load --rate 1 --arrival poisson --duration 1us --require p99=1h
	json 1 load --rate 1 --arrival poisson --duration 1us --require loss=1%
	exits 2 halfsync load --require max=1h --time-every 2
}

# Events of 50 us fill a CPU at 20k/s, and a lax goal must not hide that.
capacity_is_sustainable() {
	json 0 sweep --require p99=1s --work 50us --mechanism oneshot --count 2000
	note "$(result capacity_per_s)/s with 50 us of work"
	expect "$(result capacity_per_s)" -lt 20000
	expect "$(result capacity_per_s)" -gt 16000
	json 0 sweep --require p99=1s --sleep 1ms --mechanism oneshot --count 2000
	note "$(result capacity_per_s)/s with 1 ms of sleep"
	expect "$(result capacity_per_s)" -lt 1050
	expect "$(result capacity_per_s)" -gt 800
}

capacity_is_the_edge() {
	local capacity

	set -- --require p99=200us --work 20us --count 2000
	json 0 sweep "$@"
	capacity=$(result capacity_per_s)
	json 0 load "$@" --arrival poisson --rate $((capacity * 95 / 100))
	json 1 load "$@" --arrival poisson --rate $((capacity * 110 / 100))
	json 0 sweep "$@" --rates "1k, 20k, 100k"
	expect "$(result capacity_per_s)" -eq 20000
}

no_capacity() {
	json 1 sweep --require p99=10us --work 20us --count 500
	grep '"capacity_per_s": null' "$tmp/json"
}

least_depth() {
	json 0 sweep --require loss=0 --rate 16k --burst 16 --count 160 --depths 4,16,64
	expect "$(result least_depth)" -eq 16
}

winner_loses_nothing() {
	for by in cpu throughput p50; do
		json 0 compare --rate 5k --sleep 10ms --sleep-every 2000 --depth 4 --repeat 1 \
			--duration 50ms --by "$by"
		grep '"lost": [1-9]' "$tmp/json"
		eval "$(winner command) --max-latency 1ms"
	done
}

moderation_is_tried() {
	json 0 compare --rate 100k --work 1us --require 'p99<100us' --duration 20ms --repeat=1 \
		--mechanisms oneshot,threaded,oneshot-split
	expect "$(winner name)" = oneshot
	expect "$(result winner.moderation_ns)" -gt 50000
	eval "halfsync load $(winner options)"
}

no_winner() {
	json 1 compare --work 20us --require p99=10us --count 20 --repeat 1
	grep '"winner": null' "$tmp/json"
	json 1 compare --require p99=1s --count 20 --repeat 1 --mechanisms oneshot-split
	expect "$(result mechanisms.0.met)" = true
}

rivals_take_part() {
	for options in '--sched fifo --priority 80' '--moderation 50us' '--cpus 0' '--workers 1'; do
		# shellcheck disable=SC2086 # several words
		json 0 compare $options --count 20 --repeat 1
		winner second
	done
}

demo_winner_does_not_stall() {
	local name

	halfsync demo mechanisms >"$tmp/text"
	cat "$tmp/text"
	grep -E '^oneshot .*ms ' "$tmp/text"
	name=$(sed -n 's/^winner: \([a-z-]*\),.*/\1/p' "$tmp/text")
	grep "^$name " "$tmp/text" >"$tmp/row"
	refuses grep ms "$tmp/row"
}

edu_is_done() {
	[ "$(field /sys/bus/pci/drivers/halfsync_edu/*/counters handled)" -eq 300 ]
}

# The file's name needs quoting in the winner's command.
recorded_trace() {
	local tracing=/sys/kernel/tracing trace command

	trace="$tmp/edu's \$trace µ$(printf '\033\377').txt"
	[ -d "$tracing/events" ] || mount -t tracefs tracefs "$tracing"
	echo >"$tracing/trace"
	echo 1 >"$tracing/events/irq/irq_handler_entry/enable"
	insmod "$modules/halfsync_edu.ko" events=300 window=1 sleep_us=100
	eventually edu_is_done
	echo 0 >"$tracing/events/irq/irq_handler_entry/enable"
	rmmod halfsync_edu
	cat "$tracing/trace" >"$trace"

	halfsync compare --replay "$trace" --irq halfsync_edu --work 2us --require p99=50us \
		--background --repeat 1 >"$tmp/text" || fail "$(cat "$tmp/text")"
	cat "$tmp/text"
	note "$(grep '^winner' "$tmp/text")"
	sed -n 's/^\$ //p' "$tmp/text" >"$tmp/commands"
	expect -s "$tmp/commands"
	refuses grep "$(printf '\033')" "$tmp/text"
	while read -r command; do
		eval "$command --json" >"$tmp/json"
		take_result
		expect "$(counter completed)" -eq "$(grep -c name=halfsync_edu "$trace")"
		expect "$(counter completed)" -ge 100
		expect "$(result requirement.met)" = true
	done <"$tmp/commands"
}

needs_instruction_clock
module_load
check "a requirement allows no loss, unless it says so" loss_is_a_miss
check "a miss is named, measured and explained" miss_is_explained
check "a run without events, or with samples, does not pass" nothing_proved
check "a capacity can be kept up" capacity_is_sustainable
check "just under the capacity passes, and a tenth over it does not" capacity_is_the_edge
check "an impossible goal has no capacity" no_capacity
check "a sweep of depths names the least that passes" least_depth
check "the winner neither loses events nor stalls" winner_loses_nothing
check "the demo's winner does not stall" demo_winner_does_not_stall
check "compare tries moderation, and its winner's options pass" moderation_is_tried
check "a miss or a reference does not win" no_winner
check "options that rivals can honour leave the winner opposed" rivals_take_part
check "a trace of the edu device replays, and its winner passes" recorded_trace
module_unload
finish
