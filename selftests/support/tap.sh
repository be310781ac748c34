# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Checks and their TAP output, for tests in busybox sh or bash. Host tests source
# this file, and guest tests get it through lib.sh.
#
# HALFSYNC_SEED seeds every random choice.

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

# field FILE NAME: the value on the line "NAME value".
field() {
	awk -v name="$2" '$1 == name { print $2; found = 1; exit } END { exit !found }' "$1" ||
		fail "no '$2' in $1"
}
