#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The Spin model of the hand-off holds, and fails without any one of its safeguards.
# The argument "deep" adds a larger case, which takes a few gigabytes of memory.
# test-time: slow
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

model=$(realpath "$(dirname "$0")/../model/handoff.pml")

# search OPTIMISATION DEFINITION...: leaves the verifier's report in the file "report".
search() {
	cd "$tmp" || return
	spin "${@:2}" -a "$model"
	gcc "$1" -w -DSAFETY -DNOFAIR -o pan pan.c
	# The model judges its own end states.
	./pan -E -n -w24 | tee report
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

# The ends of a batch matter only from this depth on, and with a second worker idle.
batches=(-DDEPTH=3 -DHIGH=3 -DLOW=1 -DMIN_WORKERS=2)

check "the protocol holds at depth 1" holds -DDEPTH=1 -DHIGH=1 -DLOW=0
check "the protocol holds at depth 2" holds
check "the protocol holds at depth 3" holds "${batches[@]}"
[ "${1-}" != deep ] || check "the protocol holds for 4 events" holds -DEVENTS=4 "${batches[@]}"
while read -r switch; do
	sizes=()
	[[ $switch != *_STOP ]] || sizes=("${batches[@]}")
	check "it fails $switch" fails "-D$switch" "${sizes[@]}"
done < <(grep -o 'WITHOUT_[A-Z_]\+' "$model" | sort -u)
finish
