#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Plants each cause of a late event, and expects the explanation to name it.
# test-config: !KASAN !KCSAN
# test-kernels: 6.12 7.3
# test-guest: --icount
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

# adds_up PREFIX: the causes of that event.
adds_up() {
	expect "$(awk -v prefix="$1" '$1 ~ "^" prefix "\\.causes\\.[0-9]+\\.ns$" { sum += $2 }
		END { printf "%.0f", sum }' "$tmp/result")" -eq "$(result "$1.latency_ns")"
}

# names CAUSE SPAN OPTION...: it is the largest cause of the worst event, with 80% or more.
names() {
	local cause="$1" span="$2" event=requirement.worst.0

	shift 2
	exits 1 halfsync load --json --require "$span.max=1ns,loss=100%" "$@" >"$tmp/json"
	take_result
	sed -n '/"worst"/,/behind_count/p' "$tmp/json" | head -n 60 | tee "$tmp/first"
	expect "$(sed -n 's/.*"name": "\(.*\)",/\1/p' "$tmp/first" | head -n 1)" = "$cause"
	note "$((100 * $(result "$event".causes.0.ns) / $(result "$event".latency_ns)))%"
	expect $((5 * $(result "$event".causes.0.ns))) -ge $((4 * $(result "$event".latency_ns)))
	expect "$(result "$event".latency_ns)" -eq "$(result "latency_ns.$span.max")"
	adds_up "$event"
}

culprit() {
	result "requirement.worst.0.causes.0.behind.0.$1"
}

sleeper_on_the_key() {
	names other-events start --rate 4k --count 100 --keys 2 --sleep 5ms --sleep-every 1000
	expect "$(culprit seq) $(culprit same_key)" = "0 true"
	expect "$(result requirement.worst.0.seq)" -eq 2
}

# An event every 100 us, of which the eleventh works for 3 ms.
one_long_handler() {
	seq 0 59 | awk 'BEGIN { print "time_us,work_us" } { print $1 * 100 "," ($1 == 10 ? 3000 : 2) }' \
		>"$tmp/long.csv"
	names "$@" --replay "$tmp/long.csv"
}

# behind_long_handler CAUSE OPTION...
behind_long_handler() {
	local cause="$1"

	shift
	one_long_handler "$cause" start "$@"
	expect "$(result requirement.worst.0.seq) $(culprit seq)" = "11 10"
}

# fifo_hog OPTION...
fifo_hog() {
	# shellcheck disable=SC2016 # the inner shell expands it
	(sleep 0.1 && exec chrt -f 90 sh -c 'echo -n "a \"hog\"" >/proc/$$/comm
		i=0; while [ $i -lt 1000 ]; do i=$((i + 1)); done') &
	names cpu total --rate 1k --duration 300ms "$@"
	expect "$(culprit pid)" -eq $!
	grep -F '"task": "a \"hog\""' "$tmp/first"
}

# The history keeps a few thousand events, and the worst comes first of 60,000.
early_in_a_long_run() {
	names other-events start --rate 100k --count 60k --keys 2 --sleep 5ms --sleep-every 1000000
	expect "$(culprit seq)" -eq 0
}

worst_first() {
	load --rate 20k --count 2000 --arrival poisson --work exp:20us --shards 2 --worst 100
	expect "$(result worst.0.latency_ns)" -eq "$(result latency_ns.total.max)"
	grep -E '^worst\.[0-9]+\.latency_ns' "$tmp/result" | cut -d' ' -f2 >"$tmp/latencies"
	expect "$(wc -l <"$tmp/latencies")" -eq 100
	expect "$(sort -rn "$tmp/latencies")" = "$(cat "$tmp/latencies")"
	# The twenty-first is the 99th percentile, to within a bin.
	expect $((100 * $(result worst.20.latency_ns) / $(result latency_ns.total.p99))) -ge 99
	expect $((100 * $(result worst.20.latency_ns) / $(result latency_ns.total.p99))) -le 100
	adds_up worst.99
	refuses grep '"unknown"' "$tmp/json"
	load --count 3 --worst 10
	expect "$(grep -cE '^worst\.[0-9]+\.seq' "$tmp/result")" -eq 3
}

# costs_little OPTION...
costs_little() {
	local without

	load --warmup 10ms --count 5000 "$@"
	without=$(result cpu_ns_per_event)
	load --warmup 10ms --count 5000 --worst 10 "$@"
	note "$without ns, and $(result cpu_ns_per_event) with it"
	expect $((100 * $(result cpu_ns_per_event))) -lt $((105 * without))
}

needs_instruction_clock
module_load
check "a sleeper on the same key" sleeper_on_the_key
check "a long handler, for itself" one_long_handler handler total --mechanism threaded
check "a long handler, for the event behind it" behind_long_handler other-events --mechanism workqueue
check "a long handler, behind a threaded interrupt's mask" behind_long_handler masked --mechanism oneshot
for mechanism in halfsync oneshot workqueue; do
	check "a FIFO hog beside $mechanism" fifo_hog --mechanism $mechanism
done
check "a FIFO hog that keeps a sleeping handler from ending" fifo_hog --sleep 990us --workers 1 --rate 900
for mechanism in halfsync oneshot napi; do
	check "moderation of $mechanism" \
		names moderation total --rate 50k --count 1000 --moderation 500us --mechanism $mechanism
done
check "a full queue" names full-queue total --rate 100k --work 20us --duration 60ms
check "pool growth" names new-worker start --rate 1k --burst 32 --count 32 --sleep 5ms
check "a pool at its limit" names other-events start --rate 1k --burst 4 --count 4 --sleep 5ms --workers 2
check "the history of an early event outlasts a long run" early_in_a_long_run
check "the worst come first, and are the worst" worst_first
check "keeping them costs under 5%, for rare events" costs_little --rate 20k
check "for short ones" costs_little --rate 400k --arrival poisson --work 1us
check "and for sleepers" costs_little --rate 40k --arrival poisson --sleep 100us
module_unload
finish
