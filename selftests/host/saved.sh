#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What reads saved JSON: plot and diff, and a timeline as Perfetto needs it.
# test-time: slow
# shellcheck disable=SC2317 # check calls the functions
# shellcheck disable=SC2016 # jq and the guest's shell expand their own variables
# shellcheck source=selftests/support/host.bash
. "$(dirname "$0")/../support/host.bash"

released=$top/selftests/host/saved
cd "$tmp" || exit

measure_all() {
	cat >measure <<-'END'
		set -e
		insmod halfsync.ko
		cd /share
		run() { name=$1; shift; halfsync "$@" --json >"$name" || [ $? -eq 1 ]; }
		run rates sweep --work 20us --rates 5k,20k,40k,80k --duration 20ms
		run depths sweep --rate 100k --burst 16 --depths 2,8,32,128 --duration 10ms
		run histogram load --rate 5k --arrival poisson --work 50us --duration 100ms
		mix='--rate 20k --count 1000 --arrival poisson --work 2us --sleep 1ms@0.5% --require p99=200us'
		for mechanism in halfsync oneshot; do
			run $mechanism load $mix --mechanism $mechanism
			run capacity-$mechanism sweep --work 20us --require p99=200us --count 300 --mechanism $mechanism
		done
		run compare compare $mix --repeat 2 --mechanisms halfsync,workqueue,oneshot,inline
		run bench bench --only rare --mechanisms halfsync,oneshot --repeat 1
		run timeline timeline --rate 50k --count 200 --arrival poisson --work 5us --work 200us@1% \
			--sleep 100us@5% --mechanisms halfsync,workqueue,oneshot --background --worst 2
		run few timeline
		run like-load-v1 load --rate 5k --count 20 --work 50us
		run like-compare-v1 compare --rate 5k --count 50 --sleep 1ms --sleep-every 25 --repeat 2
		run like-sweep-v1 sweep --rates 20k,80k --work 20us --duration 20ms
	END
	"$vm" --icount --share "$tmp" --add measure -- sh measure
}

# draws FILE... -- TEXT...: the picture has each text.
draws() {
	local files=()

	while [ "$1" != -- ]; do
		files+=("$1") && shift
	done
	"$tool" plot "${files[@]}" >plot.svg 2>stderr
	expect ! -s stderr
	for text in "${@:2}" '</svg>'; do
		grep -qF -e "$text" plot.svg || fail "the plot of ${files[*]} lacks '$text'"
	done
}

sweeps() {
	draws rates -- '>knee<' 'clock: instructions' 'work 20us'
	draws depths -- '>knee<'
	draws capacity-halfsync -- '>capacity<' '>limit<'
	draws capacity-halfsync capacity-oneshot -- '>halfsync<' '>oneshot<' '>limit<'
	jq '.points |= .[:1] | .knee = null' rates | draws - --
	refuses grep -q '>knee<' plot.svg
}

tails() {
	draws histogram -- 'arrival to handler' '5k/s poisson, work 50us'
	draws halfsync -- 'p99 limit'
	draws halfsync oneshot -- '>halfsync<' '>oneshot<' '>percentile<' 'p99 ≤ 200us' 'sleep 0 or 1ms@0.5%'
	draws halfsync histogram -- '>histogram<' 'different loads'
	draws compare -- '>workqueue<' '>halfsync, moderation' 'p99 ≤ 200us'
	refuses grep -q '>inline<' plot.svg
	draws halfsync --span queue -- 'waiting in the queue'
}

colours_differ() {
	draws like-compare-v1 --
	expect "$(grep -oE "<path stroke='rgb[^']*'" plot.svg | sort -u | wc -l)" -ge 10
}

timelines() {
	draws few -- '>top half<' '>7<' '>handler runs<'
	draws timeline -- '>workqueue<' '>handler sleeps<' '>line masked<' '>background<'
	"$tool" plot few --output few.PNG
	expect "$(head -c 4 few.PNG | tail -c 3)" = PNG
}

# Perfetto drops a slice that overlaps another of its row, unless one is inside the other.
slices_nest() {
	holds timeline '[.traceEvents[] | select(.ph == "X") |
		{tid, from: (.ts * 1000 | round), to: ((.ts + .dur) * 1000 | round)}] |
		length > 2000 and all(group_by(.tid)[] | sort_by(.from, -.to) |
			reduce .[] as $s ({open: [], ok: true};
				.open |= map(select(. > $s.from)) | .ok = (.ok and all(.open[]; . >= $s.to)) |
				.open += [$s.to]); .ok)'
	holds timeline '[.traceEvents[] | select(.cat == "event")] | group_by(.id) |
		length == 600 and all(.[]; map(.ph) == ["s", "f"] and .[0].ts < .[1].ts)'
}

# The histograms come from the module, and the slices from the trace.
slices_match_the_run() {
	holds timeline '. as $all | all(range(3); . as $run | $all.runs[$run] as $result |
		[$all.traceEvents[] | select(.pid == $run + 1)] as $own |
		[$own[] | select(.cat == "handler") | .dur * 1000 | round] as $handlers |
		($handlers | length) == $result.counters.completed and
		($handlers | add / length | floor) == $result.latency_ns.service.mean and
		([$own[] | select(.cat == "top-half")] | length) == $result.counters.interrupts and
		$result.worst[0].latency_ns == $result.latency_ns.total.max)'
}

released_results() {
	draws "$released/load-v1.json" -- 'arrival to handler' '5k/s periodic, work 50us'
	draws "$released/sweep-v1.json" -- '>knee<'
	draws "$released/compare-v1.json" -- '>oneshot<' 'arrival to handler'
	draws "$released/load-v1.json" like-load-v1 -- '>load-v1.json<' '5k/s periodic, work 50us'
	for kind in load compare sweep; do
		"$tool" diff "$released/$kind-v1.json" "$released/$kind-v1.json" | grep 'no figure is worse'
		"$tool" diff "$released/$kind-v1.json" "like-$kind-v1" >stdout || [ $? -eq 1 ]
		grep -E '^  start_p50_ns +[0-9.]+[um]s +[0-9.]+[um]s' stdout
	done
}

as_people_save_it() {
	draws halfsync --
	mv plot.svg clean.svg
	{ printf '\xef\xbb\xbf\n' && sed 's/$/\r/' halfsync; } | draws - --
	cmp plot.svg clean.svg
	sed -E 's/("\w+": ?[0-9]+),/\1.0,/g' halfsync | draws - --
	cmp plot.svg clean.svg
	cat halfsync oneshot | draws - -- '>halfsync<' '>oneshot<'

	iconv -t UTF-16 halfsync >bad.json
	rejects 'UTF-16' plot bad.json
	head -c 500 halfsync >bad.json
	rejects 'cut short' plot bad.json
	{ echo 'vm: booting' && cat halfsync; } >bad.json
	rejects "line 1: text that is not JSON.*vm: booting" plot bad.json
	{ cat halfsync && echo 'halfsync: missed'; } >bad.json
	rejects "line $(wc -l <bad.json): text that is not JSON" diff bad.json halfsync
	sed '3s/:/ /' halfsync >bad.json
	rejects 'line 3: ' plot bad.json
	: >bad.json
	rejects 'is empty' plot bad.json
	cat halfsync oneshot >bad.json
	rejects 'holds 2 results' diff halfsync bad.json
}

text_stays_text() {
	local text='it'\''s "a" `touch ran` @m \ x_1^2 6.12 100% <b>&µ'

	for name in rates histogram; do
		jq '.kernel = "x\"\nsystem(\"touch ran\")\n"' "$name" >odd.json
		"$tool" plot odd.json --title "$text" --output "|touch ran'.svg"
		expect ! -e ran
		sed 's/&lt;/</g; s/&amp;/\&/g' "|touch ran'.svg" | grep -F "$text"
	done
}

markup_stays_text() {
	"$tool" plot "$tmp/histogram" --title $'&#x41; ]]> \xff\xed\xa0\x80\xc3 €' >"$tmp/plot.svg"
	iconv -f UTF-8 -t UTF-16 "$tmp/plot.svg" >/dev/null
	grep -F '&#x26;#x41; ]]&#x3e; ????? €' "$tmp/plot.svg"
}

bad_plots() {
	echo kept >old.svg
	while read -r pattern filter; do
		jq "$filter" rates >bad.json
		rejects "$pattern" plot bad.json --output old.svg
	done <<-'END'
		version.2 .version = 2
		points/0 .points = []
		value .points[1].value = "x"
		is.missing .points[1] = null
		not.that.of .command = "stat"
	END
	rejects 'cannot read' plot absent.json
	rejects 'cannot show both' plot rates halfsync
	rejects 'differ in their axis' plot rates depths
	PATH=/nowhere exits 1 "$tool" plot rates --output old.svg 2>stderr
	grep 'need gnuplot' stderr
	expect "$(<old.svg)" = kept
}

# diffs STATUS FILE FILTER [OPTION]...: of the file against what the filter makes of it.
diffs() {
	jq "$3" "$2" >new.json
	exits "$1" "$tool" diff "$2" new.json "${@:4}" >stdout 2>stderr
}

worse_is_found() {
	for file in halfsync compare rates capacity-halfsync bench; do
		diffs 0 "$file" .
	done
	exits 1 "$tool" diff halfsync oneshot >stdout
	grep 'mechanism was halfsync, and is now oneshot' stdout
	grep -E '^  total_p99_ns .* WORSE' stdout
	diffs 0 halfsync '.latency_ns.total.p99 *= 1.09'
	diffs 1 halfsync '.latency_ns.total.p99 *= 1.11'
	diffs 0 halfsync '.latency_ns.total.p99 *= 1.11' --tolerance 12%
	diffs 0 halfsync '.latency_ns.total.p99 *= 0.5 | .latency_ns.total.max *= 3'
	diffs 1 halfsync '.completed_per_s *= 0.85'
	diffs 1 halfsync '.counters.completed -= 1'
	diffs 1 halfsync '.ok = false' --json
	holds stdout '.ok == false and [.figures[] | select(.verdict == "worse").name] == ["ok"]'
	diffs 1 capacity-halfsync '.capacity_per_s = null'
	diffs 1 rates '.points[2].cpu_ns_per_event *= 2'
	diffs 1 bench '.tables[0].rows[0].cpu_ns_per_event *= 2'
	diffs 1 compare 'del(.mechanisms[] | select(.name == "workqueue"))'
}

spread_is_allowed_for() {
	local slower='.mechanisms[0].cpu_ns_per_event *= 1.3'

	diffs 1 compare "$slower"
	diffs 0 compare "$slower | .mechanisms[0].spread_percent.cpu_ns_per_event = 44"
}

other_runs_are_refused() {
	while read -r pattern filter; do
		diffs 2 halfsync "$filter"
		grep -E "$pattern" stderr
	done <<-'END'
		clock.was.instructions .clock = "wall"
		rate.was.20000 .config.rate = 30000
		seed .config.seed = 2
		1ms@0.6% .config.sleep.shares[0].percent = 0.6
		background .config.background = true
		requirement .require = "p99=1ms"
		interrupted .interrupted = true
	END
	diffs 2 rates '.points[3].value = 90000'
	rejects 'command was load' diff halfsync compare
	rejects "not that of 'timeline'" diff few few
	rejects 'name two' diff halfsync
}

check "the tool builds with sanitizers" build_sanitized
check "a guest saves its results" measure_all
check "sweeps are drawn" sweeps
check "tails are drawn with the load and the requirement" tails
check "each mechanism has a colour of its own" colours_differ
check "timelines are drawn" timelines
check "a timeline's slices nest, and each event is linked" slices_nest
check "a timeline matches the counters and the histograms" slices_match_the_run
check "results saved by version 1.0.0 open in plot and diff" released_results
check "JSON is read as people save it, or the cause is named" as_people_save_it
check "titles, labels and file names stay text" text_stays_text
check "a title cannot make the SVG malformed" markup_stays_text
check "plot refuses what it cannot draw" bad_plots
check "diff finds what is worse, beyond its tolerance" worse_is_found
check "diff allows for the spread of repeats" spread_is_allowed_for
check "diff refuses another load, clock or command" other_runs_are_refused
finish
