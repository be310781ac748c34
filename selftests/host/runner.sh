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
	echo '#!/bin/sh' | tee "$tmp/scripts/kernel" >"$tmp/scripts/setup"
	chmod +x "$tmp"/scripts/{build,vm,kernel,setup}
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

# runs_on OPTION...: prints the kernels that a run's guests had.
runs_on() {
	{ "$tmp/scripts/test" -j 1 -v "$@" || true; } | awk '/^--kernel/ { print $2 }' | sort | xargs
}

quick_and_rest_make_the_whole() {
	local all

	mock_runner
	echo 'default_kernel() { echo 6.12; }' >>"$tmp/scripts/lib.sh"
	all=$(runs_on)
	expect "$(runs_on --quick)" = 6.12
	expect "$(runs_on --quick -k host)" = host
	expect "$(runs_on --rest)" = "${all/ 6.12 / }"
	echo '/* test-time: slow */' >"$tmp/selftests/device/calls.c"
	expect -z "$(runs_on --quick)"
	expect -z "$(runs_on --quick -k host)"
	expect "$(runs_on --rest)" = "$all"
	echo '/* test-guest: --icount */' >"$tmp/selftests/device/calls.c"
	expect -z "$(runs_on --quick)"
	expect "$(runs_on --rest)" = "$all"
	echo '/* test-kernels: 6.12 7.3 */' >"$tmp/selftests/device/calls.c"
	expect "$(runs_on)" = '6.12 7.3'
	expect "$(runs_on debug)" = debug
}

# With no program on the PATH but the few that the script itself runs.
setup_names_what_is_missing() {
	mkdir "$tmp/bin"
	ln -s "$(type -P dirname)" "$(type -P readlink)" "$(type -P realpath)" "$tmp/bin"
	exits 1 env PATH="$tmp/bin" "$top/scripts/setup" vm cyclictest 2>"$tmp/stderr"
	grep -E 'apt-get install qemu-system-x86 .*xz-utils .*rt-tests$' "$tmp/stderr"
	grep -E 'dnf install qemu-system-x86 .* xz .*realtime-tests$' "$tmp/stderr"
}

check "--quick and --rest run each test once between them" quick_and_rest_make_the_whole
check "without apt, what is missing is named for apt and dnf" setup_names_what_is_missing
check "a test's declarations choose its kernels and guests" tests_declare_their_needs
check "scripts/test counts kernels whose directories share a name" runner_counts_each_kernel
check "scripts/test runs each case that is named" runner_keeps_each_case
finish
