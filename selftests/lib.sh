# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# TAP output and access to the module, for tests in busybox sh or bash.
#
#   . "$(dirname "$0")/lib.sh"
#   completes() {
#           module_load
#           load --rate 1k --count 10
#           expect "$(counter completed)" -eq 10
#   }
#   check "ten events complete" completes
#   finish
#
# HALFSYNC_MODULES is the directory of the .ko files, HALFSYNC_SEED seeds every
# random choice, and HALFSYNC_SCALE is the percentage of iterations to run.

modules=${HALFSYNC_MODULES:-/root}
debugfs=/sys/kernel/debug/halfsync
export HALFSYNC_SEED="${HALFSYNC_SEED:-1}"
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
checks=0
failures=0

echo "TAP version 13"

# check DESCRIPTION COMMAND...: one test, in a subshell that stops at the first
# failing command. Its output is shown if it fails.
check() {
	local description="$1" status

	shift
	checks=$((checks + 1))
	: >"$tmp/notes"
	# In a condition, the shell would ignore "set -e".
	(
		set -e
		"$@"
	) >"$tmp/output" 2>&1
	status=$?
	sed 's/^/# /' "$tmp/notes"
	if [ $status -eq 0 ]; then
		echo "ok $checks $description"
	else
		failures=$((failures + 1))
		tail -n 60 "$tmp/output" | awk '{ print "# " $0 }'
		echo "not ok $checks $description"
	fi
}

# skip DESCRIPTION REASON
skip() {
	checks=$((checks + 1))
	echo "ok $checks $1 # SKIP $2"
}

# Prints the plan and exits.
finish() {
	echo "1..$checks"
	exit $((failures > 0))
}

# note WORDS: within a check, a line that is shown even if it passes.
note() {
	echo "$*" >>"$tmp/notes"
}

fail() {
	echo "$*" >&2
	exit 1
}

# expect EXPRESSION: as test(1), but says what was false.
expect() {
	test "$@" || fail "expected: $*"
}

# exits STATUS COMMAND...
exits() {
	local wanted="$1" status=0

	shift
	"$@" || status=$?
	[ $status -eq "$wanted" ] || fail "exit status $status, not $wanted: $*"
}

# refuses COMMAND...: "set -e" does not see a failure of "! COMMAND".
refuses() {
	local status=0

	"$@" || status=$?
	[ $status -ne 0 ] || fail "should have failed: $*"
	[ $status -lt 126 ] || fail "did not run, or was killed (status $status): $*"
}

# eventually COMMAND...: retries for at least a minute.
eventually() {
	local tries=1200

	until "$@"; do
		[ $((tries -= 1)) -gt 0 ] || fail "never true: $*"
		sleep 0.05
	done
}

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

module_unload() {
	[ ! -d /sys/module/halfsync ] || rmmod halfsync
}

# module_load [PARAMETER...]: a fresh halfsync.ko.
# shellcheck disable=SC2120
module_load() {
	module_unload
	insmod "$modules/halfsync.ko" "$@"
}

# field FILE NAME: the value on the line "NAME value".
field() {
	awk -v name="$2" '$1 == name { print $2; found = 1; exit } END { exit !found }' "$1" ||
		fail "no '$2' in $1"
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
