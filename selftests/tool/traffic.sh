#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The loads that the tool describes are the loads that run. Needs scripts/vm --icount.
# test-kernels: 6.12
# test-time: slow
# test-config: !KASAN !KCSAN
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

sleepable="halfsync leader-followers workqueue workqueue-unbound workqueue-fifo kthread-worker
	threaded oneshot oneshot-split"

# near VALUE WANTED PERCENT
near() {
	expect $((100 * $1)) -ge $(((100 - $3) * $2))
	expect $((100 * $1)) -le $(((100 + $3) * $2))
}

service() {
	result "latency_ns.service.$1"
}

# The handler reads the clock, which takes a few hundred instructions at most.
work_is_accurate() {
	for ns in 300 1000 2100 50000 3000000; do
		load --mechanism oneshot --rate 100 --count 5 --work "${ns}ns"
		expect "$(service min)" -ge $((ns * 99 / 100))
		expect "$(service min)" -le $((ns * 101 / 100 + 300))
	done
}

exponential_work() {
	load --mechanism oneshot --rate 20k --count 5000 --work exp:10us
	near "$(service mean)" 10000 6
	near "$(service p50)" 6931 8
	near "$(service p99)" 46052 12
}

shares_of_work_and_sleep() {
	load --mechanism oneshot --rate 5k --count 5000 --work 2us --work 20us@10% \
		--work 200us@2% --sleep 1ms@0.5% --percentiles 85,90,96,98.5,99.8
	near "$(service percentiles.85)" 2100 10
	near "$(service percentiles.90)" 20000 3
	near "$(service percentiles.96)" 20000 3
	near "$(service percentiles.98.5)" 200000 3
	near "$(service percentiles.99.8)" 1000000 5
}

# The nth event of a burst waits for the n - 1 before it, and bursts seldom meet.
random_bursts() {
	load --mechanism oneshot --rate 800 --arrival poisson --burst 16 --work 20us --duration 8s
	expect $(($(counter offered) % 16)) -eq 0
	near "$(counter offered)" 6400 15
	near $((16 * $(counter interrupts))) "$(counter offered)" 5
	near "$(result latency_ns.total.mean)" $((20000 * 17 / 2)) 10
}

# At half its capacity, the mean wait is one mean service. Sleeps stand in for work,
# which would take an emulator far longer.
mm1_queue() {
	load --mechanism "$1" --workers 1 --rate 250 --arrival poisson --sleep exp:2ms --count 20000
	note "mean wait $(result latency_ns.start.mean) ns"
	near "$(result latency_ns.start.mean)" 2000000 10
}

# closed_loop WINDOW OPTION...: by Little's law, a request is either in flight or resting.
closed_loop() {
	local window="$1"

	shift
	load --arrival closed --window "$window" --response 500us --work 5us "$@"
	near $(($(result completed_per_s) * (500000 + $(result latency_ns.total.mean)))) \
		$((window * 1000000000)) 3
	expect "$(counter completed)" -eq "$(counter offered)"
}

closed_loops() {
	for mechanism in $sleepable softirq inline napi; do
		[ "$mechanism" != napi ] || kernel_has NET || continue
		closed_loop 8 --mechanism "$mechanism" --count 800
		expect "$(counter offered)" -eq 800
	done
	closed_loop 1 --duration 50ms
	closed_loop 5 --duration 50ms --shards 3
	for source in write batch ring; do
		closed_loop 4 --source "$source" --threads 2 --count 400 --verify
		expect "$(counter offered)" -eq 400
	done
	closed_loop 1 --source write --threads 3 --duration 50ms
	# One worker that sleeps 1 ms is the bottleneck, and the window waits behind it.
	load --window 8 --workers 1 --sleep 1ms --count 400
	near "$(result completed_per_s)" 1000 3
	near "$(result latency_ns.total.p50)" 8000000 3
	load --window 8 --workers 1 --sleep 1ms --count 400 --source write --depth 1 --policy reject
	expect "$(counter offered)" -eq 400
	expect "$(counter rejected)" -gt 0
}

# What a run's events were: how many, whose, and how many took each of three times.
events_of() {
	load "$@" --verify >&2
	expect "$(counter completed)" -eq "$(counter offered)"
	grep -E '^(counters\.(offered|urgent)|tenants\..*\.offered) ' "$tmp/result"
	awk -F '[. ]' '/^histograms\.service/ && $4 == 0 { ns = $5 }
		/^histograms\.service/ && $4 == 2 { n[(ns > 200000) + (ns > 3000000)] += $5 }
		END { print n[0], n[1], n[2]; exit !(n[0] && n[1] && n[2]) }' "$tmp/result"
}

random_mix="--arrival poisson --burst 2 --rate 1k --duration 400ms --seed $HALFSYNC_SEED
	--work 1us --work 300us@5% --sleep 5ms@10% --sleep-every 2"

# same_events "OPTIONS" VARIANT...
same_events() {
	local options="$1" wanted

	shift
	# shellcheck disable=SC2086 # lists of words
	wanted=$(events_of $options)
	for variant; do
		# shellcheck disable=SC2086
		expect "$(events_of $options $variant)" = "$wanted"
	done
}

writers_give_the_generators_events() {
	same_events "$random_mix --shards 3" "--source write" "--source ring --threads 2"
	same_events "$random_mix --shards 3 --keys 7 --urgent-every 11 --tenants 3 --hog 2" \
		"--source write" "--source batch --threads 5"
	for source in timer write; do
		load --source "$source" --rate 1k --count 4 --urgent-every 5
		expect "$(counter urgent)" -eq 0
	done
}

# One at a time, since an event that another preempts would seem to be a long one.
mechanisms_get_the_same_events() {
	set --
	for mechanism in $sleepable; do
		set -- "$@" "--mechanism $mechanism"
	done
	same_events "$random_mix --shards 1 --workers 1" "$@"
}

# The thousandth event is due after 1 s, and starts after 10 s.
late_writer_shows() {
	exits 1 halfsync load --json --source "$1" --rate 1k --count 1000 --sleep 10ms --workers 1 \
		--depth 4 --max-latency 200ms >"$tmp/json"
	take_result
	near "$(result latency_ns.start.max)" 9000000000 2
}

cut_off_writer_shows() {
	load --source batch --rate 1k --duration 1s --sleep 10ms --workers 1 --depth 4 --verify
	expect "$(counter offered)" -eq 1000
	near "$(counter overrun)" 790 3
	near "$(result latency_ns.start.max)" 1850000000 5
	load --source write --rate 10k --duration 100ms --sleep 150us --workers 1 --depth 4
	expect "$(counter completed)" -eq 1000
}

every_event_is_timed() {
	load --rate 500k --duration 70ms --sleep 20ms --sleep-every 30001 --first-seq 1
	near "$(service max)" 20000000 2
	expect "$(service count)" -eq "$(counter completed)"
	load --rate 100k --count 1000 --time-every 10
	near "$(service count)" 100 5
}

replays() {
	cd "$tmp"
	printf 'time_ms,work_us,sleep_ms,key\n0,10,0,a\n100,300,0,b\n150,10,5,a\n2000,10,0,c\n' >a.csv
	same_events "--replay a.csv" "--source write" "--source ring --shards 2" \
		"--mechanism oneshot --shards 3"
	near "$(result elapsed_ns)" 2000000000 1
	expect "$(counter offered)" -eq 4
	load --replay a.csv --rate 30
	near "$(result elapsed_ns)" 100000000 2
	load --replay a.csv --count 2
	near "$(service mean)" 155000 2
	load --replay a.csv --duration 151ms
	expect "$(counter offered)" -eq 3
	# Standard input can be read only once.
	halfsync sweep --replay - --rates 100,200 --json <a.csv | flatten_json >"$tmp/result"
	expect "$(result points.1.counters.completed)" -eq 4
}

names_stay_text() {
	local name

	cd "$tmp"
	name=$(printf 'a"\033\377\303\251.csv')
	printf 'time\n0\n' >"$name"
	halfsync load --replay "$name" | grep -F 'a"\x1b\xffé.csv'
	halfsync load --replay "$name" --json | grep -F '"a\"\\x1b\\xffé.csv"'
}

# 20% of the CPU is work, and the hand-off takes less than half as much again.
background_keeps_the_rest() {
	local alone

	load --mechanism oneshot --rate 2k --work 100us --duration 50ms
	alone=$(result cpu_ns_per_event)
	load --mechanism oneshot --rate 2k --work 100us --duration 50ms --background
	note "kept $(result background_percent)%, $(result cpu_ns_per_event) ns an event, $alone alone"
	near "$(result background_percent)" 78 2
	near "$(result cpu_ns_per_event)" "$alone" 5

	halfsync load --rate 1k --duration 0 --background >/dev/null &
	eventually has_processes 2
	kill -KILL $!
	eventually has_processes 0
}

has_processes() {
	[ "$(grep -lsE '^[0-9]* .(halfsync|background). [^Z]' /proc/[0-9]*/stat | wc -l)" -eq "$1" ]
}

# refused WORDS OPTION...
refused() {
	local words="$1"

	shift
	exits 2 halfsync load "$@" 2>"$tmp/error"
	grep -F -e "$words" "$tmp/error" || fail "no '$words' in: $(cat "$tmp/error")"
}

mistakes() {
	cd "$tmp"
	printf 'time,work\n0,1us\n' >one.csv
	refused "percent sign" --work 5us@0.5
	refused "more than 100%" --sleep 1ms@60% --sleep 2ms@41%
	# shellcheck disable=SC2046 # a list of words
	refused "more than 8 shares" $(seq 9 | sed 's/.*/--work &us@1%/')
	refused "only distribution" --work normal:5us
	refused "needs a unit" --work exp:5
	refused "100ms" --work 1s@1%
	refused "cannot sleep" --mechanism inline --sleep 1us@1%
	refused "own pace" --window 2 --rate 1k
	refused "--arrival closed" --arrival poisson --response 1us
	refused "--replay FILE" --irq 5
	refused "--replay FILE" --arrival replay
	refused "from the file" --replay one.csv --arrival poisson
	refused "column for --work" --replay one.csv --work 1us
	refused "different times" --replay one.csv --rate 1k
}

needs_instruction_clock
module_load
check "work takes the time that it says" work_is_accurate
check "exponential work has its mean and percentiles" exponential_work
check "shares of work and sleep show at their percentiles" shares_of_work_and_sleep
check "random bursts arrive whole" random_bursts
check "M/M/1 waiting time is within 10% of theory" mm1_queue halfsync
check "closed loops obey Little's law" closed_loops
check "writers give the generator's events" writers_give_the_generators_events
check "every mechanism gets the same work and sleep" mechanisms_get_the_same_events
for source in write batch ring; do
	check "a $source writer that falls behind shows its wait" late_writer_shows $source
done
check "a writer that is cut off hides no event" cut_off_writer_shows
check "every event is timed unless asked otherwise" every_event_is_timed
check "a file replays under every source, at any rate" replays
check "a file's name stays text" names_stay_text
check "a background loop keeps what the load leaves, at no cost to it" background_keeps_the_rest
check "mistaken loads are refused with the cause" mistakes
module_unload
finish
