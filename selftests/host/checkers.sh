#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each of the debug kernel's checkers fails a run in which a bug was planted for it.
# With the argument "kcsan", the same for the kcsan kernel.
# test-time: slow
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

kernel=${1:-debug}

plant() {
	"$(dirname "$0")/../../scripts/vm" --kernel "$kernel" --timeout 300 -- \
		insmod planted.ko "bug=$1" </dev/null
}

# caught BUG REPORT
caught() {
	exits 125 plant "$1" 2>"$tmp/stderr"
	grep -aE "$2" "$tmp/stderr" || fail "no '$2' in: $(<"$tmp/stderr")"
}

check "$kernel passes a run without a bug" plant none
if [ "$kernel" = kcsan ]; then
	check "KCSAN catches a data race" caught race 'KCSAN: data-race in race'
else
	check "lockdep catches an inversion" caught lockdep 'circular locking dependency'
	check "lockdep catches a spinlock inside a raw one" caught rawnest 'Invalid wait context'
	check "a sleep in atomic context is caught" caught atomic-sleep 'sleeping function called'
	check "KASAN catches a use after free" caught kasan 'KASAN: .*use-after-free'
	check "UBSAN catches a wide shift" caught ubsan 'UBSAN: shift-out-of-bounds'
	check "kmemleak catches a leak" caught leak 'kmemleak: .*(unreferenced|suspected)'
	check "debug objects catches a freed timer" caught debugobjects 'ODEBUG: free active'
fi
finish
