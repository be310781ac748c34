#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The timeline of every mechanism, and the tracing that it does and leaves alone.
# test-config: !KASAN !KCSAN HOTPLUG_CORE_SYNC
# test-kernels: 6.12 7.3
# test-guest: --icount --cpus 2
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

tracing=/sys/kernel/tracing

# entries PHASE CATEGORY: how many the JSON has.
entries() {
	grep -c "^{\"ph\":\"$1\",.*\"cat\":\"$2\"" "$tmp/json" || true
}

# With --verify the tool fails unless its trace has the very times of the records.
has_every_event() {
	halfsync timeline --json --verify --rate 2k --count 40 --arrival poisson --work 5us \
		--shards 2 --mechanism "$@" >"$tmp/json"
	expect "$(entries X arrival) $(entries X handler)" = "40 40"
	expect "$(entries s event) $(entries f event)" = "40 40"
	expect "$(entries X top-half)" -gt 0
}

drops_are_shown() {
	halfsync timeline --json --verify --rate 1k --burst 10 --count 10 --depth 16 --workers 1 \
		--sleep 5ms --deadline 7500us >"$tmp/json"
	expect "$(entries X arrival) $(entries X handler) $(entries X drop)" = "10 2 8"
}

text_shows_a_sleeper() {
	halfsync timeline --rate 500 --count 3 --sleep 5ms --mechanisms oneshot,halfsync | tee "$tmp/text"
	refuses grep -E '.{80}' "$tmp/text"
	expect "$(grep -cE '^events +\|0 +1 +2$' "$tmp/text")" -eq 2
	grep -E '^mask +\|={50}' "$tmp/text"
	grep -E '^irq/.*\|.*0z+[01]+z+[12]+z+2' "$tmp/text"
	expect "$(grep -cE '^hs/.*\|.*[012]z{10,}[012]' "$tmp/text")" -eq 3
}

another_task_is_named() {
	halfsync timeline --rate 1k --count 4 --background | tee "$tmp/text"
	grep -E '^background +\|#{40}' "$tmp/text"
}

overflow_is_reported() {
	exits 1 halfsync timeline --rate 2k --count 300 --buffer 32K --json >"$tmp/json" 2>"$tmp/text"
	grep 'trace buffer overflowed' "$tmp/text"
	grep -E '"trace_entries_lost": [1-9]' "$tmp/json"
}

tracing_state() {
	(cd "$tracing" && cat tracing_on trace_clock buffer_size_kb set_event trace_options trace && ls instances)
}

own_tracing_is_untouched() {
	mkdir "$tracing"/instances/halfsync-mine
	echo 1 >"$tracing"/events/halfsync/halfsync_write/enable
	echo hello >"$tracing"/trace_marker
	tracing_state >"$tmp/before"
	halfsync timeline
	tracing_state | diff "$tmp/before" -
	echo 0 >"$tracing"/events/halfsync/halfsync_write/enable
	rmdir "$tracing"/instances/halfsync-mine
}

killed_run_is_cleaned_up() {
	halfsync timeline --rate 10 --duration 1h --buffer 64K &
	eventually test -d "$tracing"/instances/halfsync-$!/events
	kill -KILL $!
	wait
	halfsync timeline
	expect -z "$(ls "$tracing"/instances)"
}

module_load
for mechanism in $(mechanisms); do
	check "$mechanism has every event" has_every_event "$mechanism"
done
check "so do stages" has_every_event halfsync --stages 2 --sleep 1ms
check "and writers" has_every_event halfsync --source batch
check "drops are shown" drops_are_shown
check "the text shows who waits behind a sleeper" text_shows_a_sleeper
check "another task is named" another_task_is_named
check "an overflow is reported" overflow_is_reported
check "the user's own tracing is untouched" own_tracing_is_untouched
check "the instance of a killed run is removed by the next" killed_run_is_cleaned_up
module_unload
finish
