#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# scripts/vm passes a command through unchanged, and fails when the guest does.
# test-time: slow
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

vm=$(dirname "$0")/../../scripts/vm

# fails_with STATUS PATTERN ARGUMENT...
fails_with() {
	exits "$1" "$vm" "${@:3}" 2>"$tmp/stderr" </dev/null
	grep -E "$2" "$tmp/stderr"
}

arguments_arrive() {
	# shellcheck disable=SC2016,SC1003 # the point is that nothing expands
	local words=('' ' ' 'two words' "it's" "''" '"' '$HOME' '`id`' '$(id)' '\' '\n' '*' ';'
		'a&b|c>d' $'line\nbreak\n' $'tab\t\r' --cpus -- 'ünï' $'\xff')

	"$vm" -- printf '%s\0' "${words[@]}" >"$tmp/got"
	printf '%s\0' "${words[@]}" | cmp - "$tmp/got"
}

streams_and_status() {
	exits 7 "$vm" -- sh -c 'echo out; echo err >&2; exit 7' >"$tmp/stdout" 2>"$tmp/stderr"
	expect "$(<"$tmp/stdout")" = out
	expect "$(tail -n 1 "$tmp/stderr")" = err
}

options_and_shell() {
	echo added >"$tmp/a file"
	"$vm" --cpus 3 --add "$tmp/a file" >"$tmp/got" \
		<<<'nproc; cat "a file"; lsmod | grep halfsync; :'
	expect "$(<"$tmp/got")" = $'3\nadded'
}

# Where QEMU's threads may run, once a guest with one CPU is up.
pinned() {
	local qemu allowed first last

	allowed=$(field /proc/self/status Cpus_allowed_list:)
	first=${allowed%%[,-]*} last=${allowed##*[,-]}
	TMPDIR=$tmp "$vm" --pin --cpus 1 --timeout 120 -- sh -c 'echo up; sleep 600' >"$tmp/got" &
	eventually grep -q up "$tmp/got"
	qemu=$(cat "$tmp"/tmp.*/pid)
	# shellcheck disable=SC2064 # it is local
	trap "kill $qemu; wait" EXIT
	expect "$(field "/proc/$qemu/status" Cpus_allowed_list:)" = "$last"
	expect "$(field "$(grep -l '^Name:.CPU 0/' /proc/"$qemu"/task/*/status)" Cpus_allowed_list:)" \
		= "$first"
	exits 2 taskset -c "$first" "$vm" --pin --cpus 2 -- true
}

check "arguments arrive intact" arguments_arrive
check "a failing command's status and streams come back" streams_and_status
check "--cpus and --add reach a shell that reads standard input" options_and_shell
check "--pin places the threads, or refuses" pinned
check "a kernel warning fails the run" \
	fails_with 125 'reported.*WARNING' -- sh -c \
	'echo 0 >/proc/sys/kernel/panic_on_warn; insmod planted.ko bug=warn; true'
check "a panic fails the run" fails_with 125 'reported.*panic' -- insmod planted.ko bug=panic
check "a hang fails the run" fails_with 124 'no result after' --timeout 6 -- sleep 1000
check "a missing verdict fails the run" fails_with 125 'without a verdict' -- reboot -f
check "a bad option is a usage error" fails_with 2 "'many'" --cpus many -- true
finish
