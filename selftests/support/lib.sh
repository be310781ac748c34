# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Access to the module and the tool, for tests that run in a guest.
#
#   . "$(dirname "$0")/support/lib.sh"
#   completes() {
#           module_load
#           load --rate 1k --count 10
#           expect "$(counter completed)" -eq 10
#   }
#   check "ten events complete" completes
#   finish
#
# HALFSYNC_MODULES is the directory of the .ko files, and HALFSYNC_SCALE is the
# percentage of iterations to run.

# shellcheck source=selftests/support/tap.sh
. "$(dirname "$0")/support/tap.sh"

modules=${HALFSYNC_MODULES:-/root}
debugfs=/sys/kernel/debug/halfsync

# scaled COUNT
scaled() {
	echo $((($1 * ${HALFSYNC_SCALE:-100} + 99) / 100))
}

# Skips the whole script unless time is exact, and so safe from a busy host.
needs_instruction_clock() {
	[ "${HALFSYNC_CLOCK-}" != instructions ] || return 0
	echo "1..0 # SKIP needs scripts/vm --icount"
	exit 4
}

# kernel_has OPTION: whether the running kernel has CONFIG_OPTION.
kernel_has() {
	grep -qx "CONFIG_$1=[ym]" "/boot/config-$(uname -r)"
}

module_unload() {
	[ ! -d /sys/module/halfsync ] || rmmod halfsync
}

# module_load [PARAMETER...]: a fresh halfsync.ko.
# shellcheck disable=SC2120
module_load() {
	module_unload
	insmod "$modules/halfsync.ko" "$@"
}

# stat_of PIPELINE NAME: a counter from debugfs. The pipeline "." is the total.
stat_of() {
	field "$debugfs/$1/stats" "$2"
}

# stat_is PIPELINE NAME OPERATOR VALUE
stat_is() {
	test "$(stat_of "$1" "$2")" "$3" "$4"
}

# worker_threads [PIPELINE/SHARD]: their process ids.
# shellcheck disable=SC2120
worker_threads() {
	grep -ls "^hs/${1-}" /proc/[0-9]*/comm | cut -d/ -f3
}

# pipeline_threads PIPELINE: the process ids of its workers and interrupt threads.
# shellcheck disable=SC2013 # numbers
pipeline_threads() {
	local irq

	worker_threads "$1/"
	for irq in $(sed -n 's/^shard[0-9]*\.irq //p' "$debugfs/$1/shards"); do
		grep -ls "^irq/$irq-" /proc/[0-9]*/comm | cut -d/ -f3
	done
}

# mechanisms [KIND]: those that this kernel has, or only those of a kind.
mechanisms() {
	case ${1-} in
	with-threads) echo halfsync leader-followers kthread-worker threaded oneshot oneshot-split ;;
	atomic) echo inline softirq "$(! kernel_has NET || echo napi)" ;;
	*) echo "$(mechanisms with-threads)" workqueue workqueue-unbound workqueue-fifo \
		"$(mechanisms atomic)" ;;
	esac
}

# start_load OPTION...: starts "halfsync load" on a fresh module's first pipeline, p1, and
# waits for an event to complete. It runs until stop_load, or until the check ends.
start_load() {
	module_load
	echo "${launcher-} halfsync load $*"
	${launcher-} halfsync load --json --duration 900s "$@" >"$tmp/json" &
	tool=$!
	trap 'kill -KILL $tool; wait $tool' EXIT
	eventually test -e "$debugfs/p1/stats"
	eventually stat_is p1 completed -gt 0
}

stop_load() {
	kill -INT "$tool"
	wait "$tool"
	trap - EXIT
	take_result
}

# Turns JSON into lines such as "tenants.0.offered 5", leaving out the strings.
flatten_json() {
	tr '\n' ' ' | sed 's/\\.//g; s/"\([^"]*\)" *:/ @\1 /g; s/"[^"]*"/ /g; s/[][{},]/ & /g' |
		tr -s ' ' '\n' | awk '
		/^@/ { name = substr($0, 2) }
		$0 == "{" || $0 == "[" {
			path[depth + 1] = depth ? path[depth] name "." : ""
			place[++depth] = name = 0
		}
		$0 == "," { name = ++place[depth] }
		$0 == "}" || $0 == "]" { depth-- }
		/^(-?[0-9]|true|false)/ { print path[depth] name, $0 }'
}

# ledger_is_exact FILE [PREFIX]: of a pipeline at rest.
ledger_is_exact() {
	awk -v prefix="${2-}" '
		{ value[$1] = $2 }
		END {
			n = split("completed overrun rejected evicted expired cancelled", ends)
			for (i = 1; i <= n; i++)
				sum += value[prefix ends[i]]
			exit !(value[prefix "offered"] > 0 && value[prefix "offered"] == sum &&
			       value[prefix "in_flight"] == "0")
		}' "$1" || fail "the ledger is empty or inexact: $(grep "^${2-}" "$1")"
}

# load OPTION...: runs "halfsync load", which must succeed with an exact ledger.
load() {
	echo "halfsync load $*"
	halfsync load --json "$@" >"$tmp/json" || fail "exit status $?: $(head -c 1500 "$tmp/json")"
	take_result
}

# Takes the output of "halfsync load --json" from $tmp/json, and checks its ledger.
take_result() {
	flatten_json <"$tmp/json" >"$tmp/result"
	grep '^counters' "$tmp/result" | cut -d. -f2- | tr '\n' ' '
	echo
	ledger_is_exact "$tmp/result" counters.
}

# result PATH: a number from the last load, such as latency_ns.total.p99, rounded down.
result() {
	field "$tmp/result" "$1" | cut -d. -f1 | grep .
}

# counter NAME: of the last load.
counter() {
	result "counters.$1"
}
