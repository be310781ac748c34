# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # the tests use the variables
# For host tests of the tool. They source this in place of tap.sh.

# shellcheck source=selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

top=$(cd "$(dirname "$0")/../.." && pwd)
vm=$top/scripts/vm
sanitized=$top/build/sanitized
tool=$sanitized/halfsync
sanitize=(-O1 -g '-fsanitize=address,undefined' -fno-sanitize-recover=all)
# A sanitizer's status must not pass for one of the tool's.
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99

build_sanitized() {
	mkdir -p "$sanitized"
	flock "$sanitized/lock" make -s -j2 -C "$top/userspace" O="$sanitized" CFLAGS="${sanitize[*]}"
}

# holds FILE FILTER [JQ_OPTION]...
holds() {
	jq -e "${@:3}" "$2" "$1" >/dev/null || fail "not true of $1: $2"
}

# rejects PATTERN ARGUMENT...
rejects() {
	exits 2 "$tool" "${@:2}" >"$tmp/stdout" 2>"$tmp/stderr" </dev/null
	grep -E -e "$1" "$tmp/stderr" || fail "'${*:2}' said: $(<"$tmp/stderr")"
	expect ! -s "$tmp/stdout"
}
