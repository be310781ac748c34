#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The benchmark's verdicts follow from its figures. Its runs here are too short to publish.
# test-time: slow
# shellcheck disable=SC2317,SC2016 # check calls the functions; jq expands its own variables
# shellcheck source=selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

bench() {
	"$(dirname "$0")/../../scripts/vm" --icount -- \
		sh -c 'insmod halfsync.ko && halfsync bench --json "$@"' sh "$@" >"$tmp/json" </dev/null
}

holds() {
	jq -e "$1" "$tmp/json" >/dev/null || fail "not true: $1"
}

bench_adds_up() {
	bench --duration 10ms --mechanisms halfsync,workqueue,workqueue-unbound \
		--only short,varied,bursts,heavy-tail,rare-sleep,some-sleep,all-sleep
	holds '(.tables | length) == 7 and all(.tables[];
		(.rows[1:] | max_by(.capacity_per_s)) as $best | .best_stock == $best.name and
		(.rows[0].capacity_per_s / $best.capacity_per_s / .ratio - 1 | fabs) < 0.001)'
	holds '([.tables[].ratio | [., 10] | min | log] | add / 7 | exp) -
		.headline.geometric_mean | fabs < 0.01'
	holds 'all(.tables[]; (.options | capture("p99=(?<us>[0-9]+)us").us | tonumber) as $us |
		all(.rows[]; .total_p99_ns <= 1000 * $us and .lost == 0))'
	holds '[.targets[].value] == [.tables[].ratio, .headline.geometric_mean]'
}

bench_judges_the_rest() {
	local parts=family,rare,closed,moderation,overload,flood,features,realtime,memory,tenfold

	bench --duration 20ms --mechanisms halfsync,oneshot --only "$parts,spread,polling,shards,rings"
	holds '[.targets[].part] | unique == ["closed", "family", "features", "flood",
		"memory", "moderation", "overload", "rare", "realtime", "tenfold"]'
	holds 'all(.targets[]; .met == (.value >= (.at_least // -infinite) and
		.value <= (.at_most // infinite))) and (.targets | length) == 20'
	holds '.tables[] | select(.judged_by == "background_percent").rows |
		.[0].share > 20 and .[1].share < 10'
	holds '[.tables[] | select(.name == "family").options] | unique | length == 16'
	holds '.skipped == ["spread", "polling", "shards", "rings"] and
		(has("headline") | not)'
}

# The tool fails if a mechanism that may sleep refuses a load.
realtime_suits_all() {
	bench --duration 2ms --only realtime
	holds '[.tables[].rows | length] | min >= 9'
}

check "the ratios and the headline follow from the capacities" bench_adds_up
check "every other target is judged" bench_judges_the_rest
check "each mechanism accepts the loads beside a real-time task" realtime_suits_all
finish
