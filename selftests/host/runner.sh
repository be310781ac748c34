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
	truncate -s 0 "$tmp"/selftests/{device/calls.c,tool/load.sh}
	uname -m >"$tmp/products/arch"
	echo CONFIG_NET=y >"$tmp/products/config"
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

# runs_in DECLARATION...: prints the guests of a test that begins with these lines.
runs_in() {
	printf '%s\n' "$@" >"$tmp/selftests/device/calls.c"
	{ "$tmp/scripts/test" -j 1 -v some/build || true; } |
		sed -n 's/^--kernel some.build \(.*\) --timeout.*/\1/p' | paste -sd '|'
}

tests_declare_their_needs() {
	mock_runner
	expect "$(runs_in)" = '--device edu'
	expect "$(runs_in ' * test-guest: default' ' * test-guest: --icount --cpus 4')" \
		= '--device edu|--icount --cpus 4'
	expect "$(runs_in '/* test-programs: chrt perf */')" \
		= '--device edu --program chrt --program perf'
	expect "$(runs_in '# test-config: NET !KASAN')" = '--device edu'
	expect -z "$(runs_in '# test-config: NET KASAN')"
	expect -z "$(runs_in '# test-config: !NET')"
}

check "a test's declarations choose its kernels and guests" tests_declare_their_needs
check "scripts/test counts kernels whose directories share a name" runner_counts_each_kernel
check "scripts/test runs each case that is named" runner_keeps_each_case
finish
