#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The manual's commands run, and its links and names exist. tool.sh and transcripts.sh run more.
# test-time: slow
# shellcheck disable=SC2317,SC2016 # check calls the functions; backquotes are Markdown's
# shellcheck source=selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

cd "$(dirname "$0")/../.." || exit
pages=(README.md docs/*.md)

# block PAGE PATTERN: the page's first sh block that matches.
block() {
	awk -v pattern="$2" '
		/^```/ && text ~ pattern { printf "%s", text; found = 1; exit }
		/^```/ { inside = $0 == "```sh"; text = ""; next }
		inside { text = text $0 "\n" }
		END { exit !found }' "$1" >"$tmp/block"
}

readme_walk() {
	block README.md insmod
	scripts/vm --add "$tmp/block" -- sh -e block >"$tmp/stdout"
	grep -E '^ *[0-9]+:.*halfsync' "$tmp/stdout"
	grep 'ledger: exact' "$tmp/stdout"
	expect "$(field "$tmp/stdout" interrupts_in_hardirq)" -gt 0
}

readme_demo() {
	block README.md 'make demo'
	make -s demo >"$tmp/stdout" </dev/null
	grep -E '^top half +\|.*\^' "$tmp/stdout"
}

sample_walk() {
	block docs/driver-guide.md 'device edu'
	bash -e "$tmp/block" >"$tmp/stdout" </dev/null
	expect "$(field "$tmp/stdout" handled)" -gt 0
}

csv_replays() {
	block docs/replay.md events.csv
	scripts/vm --add "$tmp/block" -- sh -ec 'insmod halfsync.ko; . ./block' </dev/null |
		grep -E ' completed +3 '
}

# recording_replays PATTERN: the device to record is the module's own, at 20 events a second.
recording_replays() {
	block docs/replay.md "$1"
	mv "$tmp/block" "$tmp/record"
	block docs/replay.md 'compare --replay'
	scripts/vm --icount --program perf --add "$tmp/record" --add "$tmp/block" -- sh -ec '
		insmod halfsync.ko rate=20; . ./record; rmmod halfsync
		insmod halfsync.ko; . ./block' </dev/null >"$tmp/stdout"
	grep -E 'replay of 2[0-9]{2} events' "$tmp/stdout"
	grep '^winner' "$tmp/stdout"
}

make_targets_exist() {
	grep -ohE '(`|^)make [a-z]+' "${pages[@]}" | cut -d' ' -f2 | sort -u >"$tmp/targets"
	expect -s "$tmp/targets"
	xargs -a "$tmp/targets" -I{} grep -qE '^([a-z]+ )*{}( [a-z]+)*:' Makefile
}

links_resolve() {
	local page link file heading

	for page in "${pages[@]}"; do
		while read -r link; do
			file=$(dirname "$page")/${link%#*}
			[[ $link != \#* ]] || file=$page
			expect -e "$file"
			heading=${link#*#}
			[[ $link != *#* ]] || grep -qix "#* ${heading//-/[-., ]*}" "$file" ||
				fail "$page: no heading for $link"
		done < <(grep -oP '\]\(\K[^)]+' "$page")
	done
}

names_are_documented() {
	{
		grep -oP '^\tABI_(RANGE|WORD)\(\K\w+|\sABI_COUNTER\(\K\w+' module/common/abi_tables.h |
			grep -vx field
		grep -oP '^PARAMETER\(\K\w+' module/driver/params.c
		grep -oP '^HALFSYNC_TRACE\(\K\w+' module/common/trace.h
	} >"$tmp/names"
	expect "$(wc -l <"$tmp/names")" -gt 70
	while read -r name; do
		grep -qF "\`$name\`" docs/device.md || fail "docs/device.md lacks $name"
	done <"$tmp/names"
}

# defined FUNCTION FILE: prints its body.
defined() {
	sed -n "/^[a-z].*[ *]$1(/,/^}/p" "module/$2" | grep . || fail "no $1() in $2"
}

one_event_is_true() {
	local event name file

	tr '\n' ' ' <docs/one-event.md | grep -oP '`\K\w+\(\)` (in|\|) \[[^]]+' | tr -d '()`[' >"$tmp/places"
	expect "$(wc -l <"$tmp/places")" -gt 25
	while read -r name _ file; do
		defined "$name" "$file" >/dev/null
	done <"$tmp/places"
	grep -oP ': \Khalfsync_\w+(?=:)' docs/one-event.md | while read -r event; do
		read -r name _ file < <(grep -oP "^\| \`$event\` \| \K[^]]+" docs/one-event.md | tr -d '()`[')
		defined "$name" "$file" | grep -F "trace_$event("
	done
}

code_names_exist() {
	local name

	while read -r name; do
		grep -rqw "$name" module || fail "the module has no $name()"
	done < <(grep -ohP '`\K(hsq|halfsync|chain|sim|handler|records)_\w+(?=\(\))' "${pages[@]}")
	while read -r name; do
		expect -e "module/$name"
	done < <(grep -ohP '`\K(queue|sim|mechanisms|driver|include|samples)/[\w.]+(?=`)' "${pages[@]}")
}

check "each line of one event's trace is made where the manual says" one_event_is_true
check "the functions and files that the manual names exist" code_names_exist
check "the README's walk through the module runs" readme_walk
check "make demo runs" readme_demo
check "the driver guide's sample runs" sample_walk
check "the CSV example replays" csv_replays
for way in 'trace-cmd record' 'perf record' 'tracing/trace'; do
	check "a recording by $way replays" recording_replays "$way"
done
check "every make target that the manual names exists" make_targets_exist
check "links lead to files and headings" links_resolve
check "every setting, parameter, counter and tracepoint is documented" names_are_documented
finish
