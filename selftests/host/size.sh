#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "halfsync size" against theory, and its advice against the module on the instruction clock.
# SIZE_LOADS is the size of the random family.
# test-time: slow
# shellcheck disable=SC2317 # check calls the functions
# shellcheck disable=SC2016 # jq and the guest's shell expand their own variables
# shellcheck source=selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

top=$(readlink -f "$(dirname "$0")/../..")
tool=$("$top/scripts/build" 6.12)/halfsync
cd "$tmp" || exit

# plans FILTER OPTION...: the filter must be true of the plan for one shard.
plans() {
	"$tool" size --shards 1 --json "${@:2}" >plan || true
	jq -e "$1" plan >/dev/null || fail "not true of size ${*:2}: $1: $(<plan)"
}

# rejects PATTERN OPTION...
rejects() {
	exits 2 "$tool" size "${@:2}" 2>stderr
	grep -e "$1" stderr || fail "'${*:2}' said: $(<stderr)"
}

# In M/M/1, P(wait > t) is load * exp(-t * (1 - load) / service). A forecast adds a tenth.
theory() {
	plans '.forecast_ns["start.p99"] / (1.1 * 20e6 * (50 | log)) | . > 0.93 and . < 1.07' \
		--rate 50 --sleep exp:10ms --count 200k --require start.p99=1s
	plans '.workers == 1 and .forecast_ns["start.max"] < 20000' \
		--rate 100 --service 5ms --arrival periodic --budget 20ms
	plans '.workers == 4 and .depth >= 8' \
		--rate 8 --service 5ms --arrival burst --burst 8 --budget 7ms
	plans '.workers > 2 and .depth == 4 and .rate > 1950 and .rate < 2000' \
		--window 4 --response 1ms --sleep 1ms --require p99=1.2ms
}

keys() {
	printf 'time,sleep,key\n0,1ms,a\n0,1ms,a\n0,1ms,a\n0,1ms,b\n1,0,b\n' >keyed.csv
	plans '.workers == 2' --replay keyed.csv --require p50=1.2ms,max=3.5ms
	plans '.feasible == false' --replay keyed.csv --require max=2.5ms
	cut -d, -f1,2 keyed.csv >free.csv
	plans '.workers == 4' --replay free.csv --require max=1.5ms
}

obstacles() {
	plans '.reason | test("forecast p99 is .* over the limit of 1ms")' \
		--rate 500 --work 1ms --require p99=1ms
	plans '.reason | test("too close")' --rate 1k --sleep 1ms@0.9% --count 200k --require p99=100us
	seq 0 70000 | sed '1s/.*/time/; 2,$s/.*/0/' >flood.csv
	plans '.reason | test("greatest depth")' --replay flood.csv --work 1us --budget 1s
	rejects 'needs --budget or --require' --rate 1k --service 1ms
	rejects 'needs --service' --rate 1k --budget 1ms
	rejects 'needs --rate' --service 1ms --budget 1ms
	rejects 'not both' --rate 1k --service 1ms --sleep 1us --budget 1s
	rejects "unknown option '--depth'" --rate 1k --service 1ms --budget 1s --depth 4
}

# Loads of every kind that fit one CPU, each with a limit of a few service times.
family() {
	awk -v seed="$HALFSYNC_SEED" -v loads="${SIZE_LOADS:-40}" '
	function between(low, high) { return int(low * (high / low) ^ rand()) }
	BEGIN {
		for (srand(seed); loads-- > 0;) {
			work = between(200, 30000)
			sleep = rand() < 0.6 ? between(20000, 5000000) : 0
			share = sleep && rand() < 0.4 ? between(1, 30) : 100
			rate = between(5, 70) / 100 * 1e9 / (work + 800 + (sleep ? 100 * share : 0))
			if (rate * sleep * share > 40e11)
				rate = 40e11 / (sleep * share)
			burst = rand() < 0.3 ? between(2, 32) : 1
			printf "--work %s%dns", rand() < 0.3 ? "exp:" : "", work
			if (sleep)
				printf " --sleep %s%dns@%d%%", rand() < 0.3 ? "exp:" : "", sleep, share
			if (rand() < 0.3)
				printf " --work %dns@0.5%%", 50000 + 50 * work
			if (rand() < 0.2)
				printf " --window %d --response %dus", between(1, 16), between(10, 200)
			else
				printf " --rate %d --burst %d", rate, burst
			printf " --seed %d --count 2000 %s%dns\n", between(1, 1e6),
			       rand() < 0.3 ? "--budget " : "--require p99=",
			       between(15, 150) / 10 * (sleep + burst * (work + 10000))
		}
	}'
}

# advise OPTION...: adds the printed command to those for the guest, if there is one.
advise() {
	"$tool" size --shards 1 "$@" >advice || return
	tail -n 1 advice | grep '^halfsync load .*--require' >>commands
}

advice_holds() {
	local options

	advise --rate 1M --service 100ns --work 100ns --budget 10ms --count 100k
	advise --rate 100 --service 5ms --budget 20ms
	advise --rate 100 --service 5ms --budget 20ms --seed 2 --count 5k
	advise --rate 1 --service 1ms --require max=2ms
	advise --rate 70k --work 2us --work 500us@0.5% --require p95=80us --count 20k
	cp "$top/selftests/host/traces/perf.txt" "it's a trace"
	advise --replay "it's a trace" --irq 21 --service 100us --require max=250us
	while read -ra options; do
		advise "${options[@]}" || grep -q 'cannot be served' advice
	done < <(family)
	note "$(($(wc -l <commands) - 6)) of ${SIZE_LOADS:-40} random loads can be served"
	expect "$(wc -l <commands)" -gt $((6 + ${SIZE_LOADS:-40} / 2))

	"$top/scripts/vm" --icount --add commands --add "it's a trace" -- sh -c '
		insmod halfsync.ko
		while read -r command; do
			eval "$command" </dev/null >report || { echo "$command"; grep -i -A3 miss report; failed=1; }
		done <commands
		halfsync size --rate 20k --work exp:5us --sleep 1ms@1% --require p90=100us \
			--background --measure --duration 20ms | grep ^confirmed && [ -z "$failed" ]'
}

check "forecasts agree with theory" theory
check "a replay's keys hold their events in order" keys
check "size says what stands in the way" obstacles
check "the commands that size prints pass" advice_holds
finish
