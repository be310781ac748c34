#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# scripts/vm behaves as a local command: on a terminal, in a pipe and in the background.
# test-time: slow
# shellcheck disable=SC2317,SC2016 # check calls the functions; inner shells expand
# shellcheck source=selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

vm=$(realpath "$(dirname "$0")/../../scripts/vm")
export vm tmp

# on_terminal SCRIPT: runs it on a pseudo-terminal, and prints what that shows.
# What is written to $tmp/keys is typed.
on_terminal() {
	[ -p "$tmp/keys" ] || mkfifo "$tmp/keys"
	SHELL=/bin/bash script -qec "$1" /dev/null <>"$tmp/keys" | stdbuf -o0 tr -d '\r'
	return "${PIPESTATUS[0]}"
}

output_survives_a_busy_host() {
	local cpu hog

	cpu=$(field /proc/self/status Cpus_allowed_list:)
	cpu=${cpu%%[,-]*}
	taskset -c "$cpu" timeout 600 sh -c 'while :; do :; done' &
	hog=$!
	# shellcheck disable=SC2064 # it is local
	trap "kill $hog" EXIT
	for _ in 1 2 3; do
		expect "$(on_terminal "taskset -c $cpu \"\$vm\" -- echo hello")" = hello
	done
	on_terminal "taskset -c $cpu \"\$vm\" -- seq 5000" | cmp - <(seq 5000)
}

runs_under_timeout_in_a_script() {
	expect "$(on_terminal 'timeout 300 "$vm" -- echo hello; echo "status $?"')" \
		= $'hello\nstatus 0'
}

terminal_takes_keys_and_is_restored() {
	on_terminal 'stty rows 31 cols 97; stty -g >"$tmp/before"
		"$vm" -- sh -c "stty size; echo apart >&2; read line; echo got \$line; sleep 600" \
			2>"$tmp/stderr"
		echo "status $?"; stty -g >"$tmp/after"' >"$tmp/screen" &
	eventually grep -qx '31 97' "$tmp/screen"
	printf 'some keys\r' >"$tmp/keys"
	eventually grep -qx 'got some keys' "$tmp/screen"
	printf '\003' >"$tmp/keys"
	wait $!
	grep 'status 130$' "$tmp/screen"
	expect "$(<"$tmp/stderr")" = apart
	cmp "$tmp/before" "$tmp/after"
}

input_arrives() {
	expect "$(echo hello | "$vm" -- wc -c)" = 6
}

# More than a serial port or a pipe holds, with every byte value, to readers that are late.
streams_are_exact() {
	head -c 1000000 /bin/bash >"$tmp/data"
	"$vm" -- sh -c 'sleep 2; cat' <"$tmp/data" |
		{ dd bs=1 count=1 status=none; sleep 2; cat; } >"$tmp/got"
	cmp "$tmp/data" "$tmp/got"
}

# A closed reader ends a command that would not end, and so does a signal.
ends_with_its_pipeline() {
	local job

	mkdir "$tmp/own"
	yes | TMPDIR=$tmp/own "$vm" -- cat | head -n 1 >"$tmp/got"
	expect "${PIPESTATUS[1]}:$(<"$tmp/got")" = 141:y

	mkfifo "$tmp/silent"
	TMPDIR=$tmp/own "$vm" -- sh -c 'echo up; sleep 600' <>"$tmp/silent" >"$tmp/got" &
	job=$!
	eventually grep -q up "$tmp/got"
	kill "$job"
	exits 143 wait "$job"
	expect -z "$(ls "$tmp/own")"
	expect -z "$(grep -lsF -f <(echo "$tmp/own") /proc/[0-9]*/cmdline)"
	expect -z "$(find /proc/[0-9]*/fd -lname "$tmp/silent" 2>/dev/null)"
}

"$vm" -- true </dev/null || echo "# the guest does not boot"
check "a terminal gets all the output, beside a CPU hog" output_survives_a_busy_host
check "it runs under timeout(1) in a script on a terminal" runs_under_timeout_in_a_script
check "a terminal gives its size and keys, and is restored" terminal_takes_keys_and_is_restored
check "a pipe's input reaches the command" input_arrives
check "a megabyte of binary goes in and out unchanged" streams_are_exact
check "it ends with its pipeline or a signal, and leaves nothing behind" ends_with_its_pipeline
finish
