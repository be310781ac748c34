#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tool's tests that need the host: parsers, usage, a terminal, tracers
# and the instruction clock. SEED and FUZZ_ROUNDS steer the fuzzer.
# test-time: slow
# shellcheck disable=SC2317 # check calls the functions
# shellcheck disable=SC2016 # jq and the guest's shell expand their own variables
# shellcheck source=selftests/support/host.bash
. "$(dirname "$0")/../support/host.bash"

manual=$top/docs/tool.md
commands=(demo load timeline stat top watch compare size sweep plot diff bench)

# unit_test SOURCE [LINKER_OPTION]: links it with the sanitized tool, and runs it.
unit_test() {
	local objects

	mapfile -t objects < <(find "$sanitized" -name '*.o' ! -name main.o ! -path '*/commands/*')
	"${CC:-cc}" "${sanitize[@]}" -Wall -Wextra -Werror -D_GNU_SOURCE -I"$top/module" \
		-I"$top/module/include" -I"$top/userspace" -o "$tmp/unit" "$top/$1" \
		"${objects[@]}" "${@:2}" -ltracefs -ltraceevent -lcsv -ljson-c -lz -lm
	SEED=${SEED:-$HALFSYNC_SEED} "$tmp/unit"
}

help_and_man_page() {
	local command option example

	for command in "${commands[@]}"; do
		"$tool" --help | grep "^  $command "
		"$tool" "$command" --help >"$tmp/help"
		refuses grep -E '.{81}' "$tmp/help"
		read -ra example < <(sed -n 's/^example: halfsync //p' "$tmp/help")
		expect "${example[0]}" = "$command"
		"$tool" "${example[@]}" --help >/dev/null
		while read -r option; do
			grep -qF -e "${option//-/\\-}" "$top/userspace/halfsync.1" ||
				fail "the man page lacks $option"
		done < <(grep -oE '^  --[a-z-]+' "$tmp/help")
		rejects "unknown option '--nonsense'" "$command" --nonsense
	done
}

mistakes() {
	rejects '^usage'
	rejects '--worst .*from 1 to 100' load --worst 101
	rejects 'time every event' load --worst 1 --time-every 2
	rejects 'time every event' timeline --time-every 2
	rejects 'before --to' timeline --from 2ms --to 1ms
	rejects '--rate needs a value' load --rate
	rejects 'did you mean load' laod
	rejects 'did you mean --rate' load --rat 1k
	rejects 'did you mean --json' load -json
	rejects 'did you mean drop-oldest' load --policy=drop-olderst
	rejects "unexpected argument '10k'" load 10k
	rejects '--rate needs a value' load --rate --json
	rejects '--verify takes no value' load --verify=no
	rejects "--sleep '200': .*unit" load --sleep 200
	rejects "--count '1,000': .*comma" load --count 1,000
	rejects "--depth '0': .*from 1 to 65536" load --depth 0
	rejects "--payload '5K': .*to 4KiB" load --payload 5K
	rejects "--seed .*must be" load --seed 18446744073709551615
	rejects 'minimum is above' load --workers 8:2
	rejects "--workers '': not a number" load --workers 2:
	rejects '--percentiles .*to 100' load --percentiles 50,101
	rejects '--cpus' load --cpus 3-1
	rejects 'not both' load --count 5 --duration 1s
	rejects '--warmup' load --warmup 2s --duration 1s
	rejects '--retry needs writers' compare --retry
	rejects '--mechanisms' compare --mechanism threaded
	rejects 'never' sweep --duration 0
	rejects 'needs --budget' size --rate 1k --service 1ms
	rejects 'did you mean flood' bench --only short,flod
	rejects 'did you mean deadlock' demo deadlok
}

# Options are read before --help is, so it shows whether they are accepted.
values_as_typed() {
	local list

	"$tool" load --rate 1e+06 --policy drop_oldest --sleep 200US --sleep_every 2 --help
	for list in 1,024 64,1,024 16,384 65,536; do
		rejects "--depths '$list': a comma" sweep --depths "$list"
	done
	rejects "--rates '10,000': a comma" sweep --rates 10,000
	rejects "--percentiles '50,99,9': a comma" load --percentiles 50,99,9
	for list in 64,256 100,200 1,2,4 1,128,512; do
		"$tool" sweep --depths "$list" --help 2>"$tmp/stderr"
		expect ! -s "$tmp/stderr"
	done
	"$tool" load --percentiles 99,99.9,50 --help
	"$tool" sweep --rates 2,500 --help 2>&1 >/dev/null | grep 'is two values'
}

bad_requirements() {
	rejects 'a key and its limit' load --require p99
	rejects 'a key and its limit' load --require p99=1ms,,max=2ms
	rejects 'upper limit' load --require 'p99>50us'
	rejects 'needs a unit' load --require p99=50
	rejects 'over 0' load --require p99=0
	rejects 'up to 100' compare --require p9999=1ms
	rejects 'such as p99, or max, or loss' sweep --require mean=1ms
	rejects 'did you mean start' load --require strat.p99=1ms
	rejects 'comma' load --require p99=1,000us
	rejects 'comma' load --require p99,9=1ms
	rejects 'loss=0.1%' load --require loss=0.001
	rejects '100% at most' load --require loss=101%
	rejects '16 latency goals' load --require "$(seq -s, -f p%g=1s 17)"
	rejects 'time every event' compare --require max=1ms --time-every 2
	rejects 'closed loop' sweep --require p99=1ms --window 4
}

ignored_settings() {
	rejects 'need a --rate' load --source write --burst 8
	rejects 'need --measure' size --rate 1k --service 1ms --budget 1s --duration 5s
	HALFSYNC_CLOCK=emulted rejects 'HALFSYNC_CLOCK.*did you mean emulated' load
}

completes() {
	local wanted=$1 COMP_WORDS=("$tool" "${@:2}") COMP_CWORD=$(($# - 1)) COMPREPLY

	_halfsync "$tool" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	expect "${COMPREPLY[*]}" = "$wanted"
}

completion() {
	# shellcheck source=userspace/halfsync.bash
	. "$top/userspace/halfsync.bash"
	completes 'stat size sweep' s
	completes '--policy --poll' load --po
	completes drop-oldest load --policy d
	completes drop-oldest load --policy = d
	completes short,varied bench --only short,va
	completes deadlock demo d
	completes 'p99= p99.9=' load --require p9
	completes "$top/userspace/main.c" compare --replay "$top/userspace/mai"
}

sizes() {
	"$tool" size --rate 5k --service 2ms --budget 20ms --json >"$tmp/size"
	holds "$tmp/size" '.busy_workers == 10 and .workers == 13 and .shards == 1'
	holds "$tmp/size" '.depth > 40 and 2 * .depth <= 20 * .workers / 2'
	exits 1 "$tool" size --rate 100k --service 50us --work 50us --budget 1s --shards 2 >"$tmp/size"
	tr -s ' \n' ' ' <"$tmp/size" | grep 'cannot be served.*CPU time.*--shards 7'
	exits 1 "$tool" size --rate 1M --service 1s --budget 1s --shards 1 --json >"$tmp/size"
	holds "$tmp/size" '.feasible == false and (.reason | test("256 workers"))'
	exits 1 "$tool" size --rate 10 --service 1ms --work 1ms --budget 1us
}

# The examples in the manual's table of diagnoses: "NAME OPTION..." on each line.
provocations() {
	sed -n 's/^| `\([a-z-]*\)` | .* | `\(--.*\)` |$/\1 \2/p' "$manual"
}

# One guest takes every measurement, and "measured NAME" fetches one.
measure_all() {
	provocations | grep -v contention >"$tmp/provocations"
	cat >"$tmp/measure" <<-'END'
		set -e
		insmod halfsync.ko
		run() { echo "\"$1\""; shift; halfsync "$@" --json; }
		run rates sweep --work 20us --rates 5k,10k,20k,40k,80k,160k --duration 50ms
		run random sweep --work 20us --rates 2,30k,80k --arrival poisson --duration 100ms
		run depths sweep --rate 100k --burst 16 --depths 2,8,32,128 --duration 20ms
		run histogram load --rate 5k --arrival poisson --work 50us --duration 200ms
		run healthy-default load --duration 100ms
		run healthy-stream load --rate 100k --moderation 100us --duration 50ms
		run healthy-sleepy load --rate 50k --sleep 200us --duration 50ms
		run healthy-writer load --source write --rate 10k --duration 50ms
		while read -r name options; do
			run "$name" load $options --duration 200ms
		done <provocations
		run compare compare --rate 5k --sleep 5ms --sleep-every 50 --duration 50ms --repeat 1
	END
	"$vm" --icount --add "$tmp/measure" --add "$tmp/provocations" -- sh measure >"$tmp/all"
}

measured() {
	jq -es --arg name "$1" '.[(index($name) // error("not measured")) + 1]' "$tmp/all" >"$tmp/$1"
}

diagnosed() {
	measured "$1"
	holds "$tmp/$1" 'any(.diagnoses[]; .name == $name and (.try | test("--")))' --arg name "$1"
}

healthy() {
	for name in healthy-{default,stream,sleepy,writer} histogram; do
		measured "$name"
		holds "$tmp/$name" '.diagnoses == []'
	done
}

unknown_idle_time() {
	"$vm" --icount --append nohz=off -- sh -c 'insmod halfsync.ko
		halfsync top --interval 100ms' >"$tmp/stdout"
	grep -E '^halfsync top: .* completed/s, instructions clock' "$tmp/stdout"
}

# A busy host seldom runs two CPUs at once, so judging.c tests the diagnosis that follows.
contention() {
	"$vm" --cpus 2 -- sh -c 'insmod halfsync.ko && for try in $(seq 30); do
		halfsync load $1 | grep -E " contended +[1-9]" && exit; done; exit 1' \
		sh "$(provocations | sed -n 's/^queue-contention //p')"
}

load_json() {
	measured histogram
	holds "$tmp/histogram" '.version == 1 and .clock == "instructions" and .emulated and
		(.kernel | test("^6")) and .config.work_ns == 50000 and .config.arrival == "poisson"'
	holds "$tmp/histogram" '([.histograms.start[][2]] | add) == .counters.completed'
	holds "$tmp/histogram" '.histograms.relative_error as $error |
		all(.histograms.total[]; (.[1] - .[0]) / 2 / .[0] <= $error)'
	holds "$tmp/histogram" 'all(.latency_ns[]; [.min, .p50, .p99, .p999, .max] | . == sort)'
	holds "$tmp/histogram" '.cpu_ns_per_event > 45000 and .cpu_ns_per_event < 70000'
	holds "$tmp/histogram" '.completed_per_s * .elapsed_ns / 1e9 - .counters.completed | fabs < 1'
}

knees() {
	measured rates
	holds "$tmp/rates" '.knee == 40000 and (.points | length) == 6'
	measured random
	holds "$tmp/random" '.points[0].counters.offered == 0 and .knee == 30000'
	measured depths
	holds "$tmp/depths" '.knee == 32 and .points[0].config.depth == 2'
}

stalls_lose() {
	measured compare
	holds "$tmp/compare" '.winner.name as $winner | .mechanisms[] | select(.name == $winner) |
		.start_p99_ns < 1e6'
	holds "$tmp/compare" '[.mechanisms[] | select(.refused).name] == ["softirq", "inline", "napi"]'
}

terminal() {
	tmux -S "$tmp/tmux" -f /dev/null "$@"
}

on_screen() {
	terminal capture-pane -p >"$tmp/screen" && grep -qE -e "$1" "$tmp/screen"
}

in_a_terminal() {
	trap 'cat "$tmp/screen"; terminal kill-server' EXIT
	"$top/scripts/build" 6.12 >/dev/null
	terminal new-session -d -x 80 -y 24 "$vm" --timeout 300 -- sh -c '
		insmod halfsync.ko rate=2k workers=1 sleep_us=5000 depth=64
		halfsync top --interval 200ms
		trap : INT
		halfsync load --duration 0 --rate 100
		halfsync load --duration 0 --rate 1k --sleep 1s --workers 1
		echo "gave up with $?"
		sleep 300'
	eventually on_screen '^ +1 .* throttled .*\[#+\.*\]$'
	on_screen '^.{78}\]$'
	on_screen 'q quits'
	terminal resize-window -x 120 -y 30
	eventually on_screen '^.{118}\]$'
	terminal resize-window -x 60 -y 6
	eventually on_screen 'arrows scroll'
	terminal send-keys NPage
	eventually on_screen '^.{58}\]$'
	terminal resize-window -x 80 -y 40
	terminal send-keys q
	eventually on_screen '^[0-9]+s: [0-9]+ completed'
	terminal send-keys C-c
	eventually on_screen '^interrupted'
	eventually on_screen '^[0-9]+s: [0-9]+ completed, [1-9][0-9]* lost'
	terminal send-keys C-c
	eventually on_screen '^draining'
	terminal send-keys C-c
	eventually on_screen 'gave up with 130'
}

# examples TAG: the manual's blocks of that kind.
examples() {
	sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$top"/docs/{tool,seeing,loads}.md >"$tmp/examples"
	expect -s "$tmp/examples"
}

run_examples() {
	"$vm" --add "$tmp/examples" "$@" -- sh -ec 'insmod halfsync.ko; . ./examples' >"$tmp/stdout"
}

manual_runs() {
	examples sh
	run_examples
}

# recipe PROGRAM PATTERN
recipe() {
	examples "sh $1"
	run_examples --add "$(PATH=$PATH:/usr/sbin command -v "$1")"
	grep -E "$2" "$tmp/stdout"
}

check "the tool builds with sanitizers" build_sanitized
check "values parse exactly, and survive fuzzing" unit_test selftests/host/units_fuzz.c
check "--verify and the ledger check catch planted faults" unit_test selftests/host/verdicts.c
check "requirements, searches and rankings give known answers" \
	unit_test selftests/host/judging.c -Wl,--wrap=try_load,--wrap=load_is_accepted
check "--help has a valid example, and the man page every option" help_and_man_page
check "a mistake is named, and exits 2" mistakes
check "values are read as people type them, and a comma is not misread" values_as_typed
check "a bad requirement is explained" bad_requirements
check "a setting that would have no effect is refused" ignored_settings
check "bash completion" completion
check "size follows Little's law, or says why not" sizes
check "a guest takes measurements on the instruction clock" measure_all
for name in slow-top-half source-overrun queue-too-deep handoff-cost copy-cost context-switch-storm; do
	check "diagnosis: $name" diagnosed $name
done
check "top leaves out a busy time that the kernel cannot give" unknown_idle_time
check "a lock that is found taken is counted" contention
check "a healthy run has no diagnosis" healthy
check "the JSON of load is labelled and consistent" load_json
check "sweep finds the knee" knees
check "compare does not recommend a mechanism that stalls" stalls_lose
check "top fits, resizes and scrolls, and load shows progress and obeys Ctrl-C" in_a_terminal
check "the manual's examples run" manual_runs
check "the trace-cmd recipe" recipe trace-cmd 'halfsync_complete: +p[0-9]+/[0-9]+ seq='
check "the bpftrace recipe" recipe bpftrace '^\[[0-9]+[KM]?, .*\|@'
finish
