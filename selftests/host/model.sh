#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The Spin model of the hand-off holds, and fails without any one of its safeguards.
# The argument "deep" adds a larger case, which takes a few gigabytes of memory.
# test-time: slow
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

model=$(realpath "$(dirname "$0")/../model/handoff.pml")
megabytes=600
[ "${1-}" != deep ] || megabytes=8000

# search OPTIMISATION DEFINITION...: leaves the verifier's report in the file "report".
search() {
	cd "$tmp" || return
	spin "${@:2}" -a "$model"
	gcc "$1" -w -DSAFETY -DNOFAIR -DMEMLIM="$megabytes" -o pan pan.c
	# The model's observer judges the states in which it can end.
	./pan -E -n -w24 -m1000000 | tee report
}

holds() {
	search -O1 "$@"
	grep -q 'errors: 0$' report
	refuses grep -E 'not completed|too small|out of memory' report
	note "$(awk '/states, stored/ { print $1, "states" }' report)"
}

fails() {
	search -O0 "$@"
	grep -q 'assertion violated' report
}

check "the protocol holds at depth 1" holds -DDEPTH=1
check "the protocol holds at depth 3" holds -DDEPTH=3
check "the protocol holds for three workers" holds -DMAX_WORKERS=3
[ "${1-}" != deep ] || check "the protocol holds for 4 events" holds -DEVENTS=4 -DMAX_WORKERS=3
while read -r switch; do
	# It takes two running workers and one to spare.
	sizes=()
	[ "$switch" != WITHOUT_RECOUNT ] || sizes=(-DMAX_WORKERS=3)
	check "it fails $switch" fails "-D$switch" "${sizes[@]}"
done < <(grep -o 'WITHOUT_[A-Z_]\+' "$model" | sort -u)
finish
