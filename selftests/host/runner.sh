#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# scripts/test runs what it is asked to, and counts every result.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck disable=SC2016 # the mocks expand their own variables
# shellcheck source=selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

top=$(readlink -f "$(dirname "$0")/../..")

# A copy of scripts/test in $tmp/scripts. Its guests print their command lines,
# and pass on every kernel but bad/build.
mock_runner() {
	mkdir -p "$tmp"/{scripts,selftests/{device,tool},products/kselftest}
	cp "$top"/scripts/{test,lib.sh,tally.awk} "$tmp/scripts"
	touch "$tmp"/selftests/{device/calls.c,tool/load.sh}
	echo x86_64 >"$tmp/products/arch"
	echo halfsync:calls >"$tmp/products/kselftest/kselftest-list.txt"
	printf '#!/bin/sh\necho "${0%%/*}/../products"\n' >"$tmp/scripts/build"
	cat >"$tmp/scripts/vm" <<-'END'
		#!/bin/sh
		printf '%s\n' "$*" 1..1 '# selftests: halfsync: calls' '# 1..1' '# ok 1' \
			'ok 1 selftests: halfsync: calls'
		[ "$2" != bad/build ]
	END
	chmod +x "$tmp"/scripts/{build,vm}
}

runner_counts_each_kernel() {
	mock_runner
	exits 1 "$tmp/scripts/test" -j 1 bad/build good/build good/.build >"$tmp/stdout"
	grep -x '3 passed, 1 failed' "$tmp/stdout"
}

runner_keeps_each_case() {
	mock_runner
	"$tmp/scripts/test" 6.12 -v -t calls:one -t calls:two | grep 'CALLS_ARGS= -t one -t two '
	exits 2 "$tmp/scripts/test" 6.12 -t load:one
}

check "scripts/test counts kernels whose directories share a name" runner_counts_each_kernel
check "scripts/test runs each case that is named" runner_keeps_each_case
finish
