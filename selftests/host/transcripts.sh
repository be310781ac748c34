#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every console block of the manual is run in a copy of the tree, and prints what it shows.
#
# "$ " is a command on this machine, and "# " one in the guest that "$ scripts/vm" opened.
# A block that starts in a guest gets the instruction clock and a loaded module.
# test-time: slow
# shellcheck disable=SC2317,SC2016 # check calls the functions; backquotes are Markdown's
# shellcheck source=selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

top=$(cd "$(dirname "$0")/../.." && pwd)
mkdir "$tmp/tree"
cp -r "$top"/{Kbuild,Makefile,docs,module,scripts,selftests,userspace} "$tmp/tree"
cd "$tmp/tree" || exit

# Makes NAME.sh and NAME.shown of each block, where NAME is its page and line.
split_blocks() {
	awk -v to="$tmp/blocks/" '
		function leave_guest() { if (in_guest) print "END-OF-GUEST" >script; in_guest = 0 }
		function enter_guest(vm) {
			print "cat >guest.sh <<\"END-OF-GUEST\" && " vm " --add guest.sh -- sh guest.sh" >script
			in_guest = 1
		}
		$0 == "```console" {
			name = to base_name(FILENAME) ":" FNR
			script = name ".sh"
			printf "" >(name ".shown")
			next
		}
		function base_name(path) { sub(/.*\//, "", path); return path }
		!script { next }
		$0 == "```" { leave_guest(); script = ""; next }
		/^\$ / { leave_guest() }
		/^\$ scripts\/vm/ && !/ -- / { enter_guest(substr($0, 3)); next }
		/^# / && !in_guest { enter_guest("scripts/vm --icount"); print "insmod halfsync.ko" >script }
		/^[$#] / { print substr($0, 3) >script; next }
		{ print >(name ".shown") }' "$@"
}

# A timer tick can land on the one event that a block shows, so it gets three tries.
prints_what_it_shows() {
	for _ in 1 2 3; do
		bash "$1.sh" </dev/null &>"$tmp/printed" || true
		awk -f selftests/support/transcript.awk "$1.shown" "$tmp/printed" >"$tmp/verdict" && return
	done
	cat "$tmp/printed" "$tmp/verdict"
	false
}

notices_a_difference() {
	local line

	printf '%s\n' 'p99  10.0us  5 ok' 'worker |  0zzz0-' >"$tmp/printed"
	echo $'p99 11.1us 6 ok\nworker |.00zz0' >"$tmp/shown"
	awk -f selftests/support/transcript.awk "$tmp/shown" "$tmp/printed"
	for line in 'p99 20.0us 5 ok' 'p99 10.0ms 5 ok' 'p99 10.0us 5 bad' 'worker |0z1'; do
		echo "$line" >"$tmp/shown"
		refuses awk -f selftests/support/transcript.awk "$tmp/shown" "$tmp/printed"
	done
}

labels() {
	grep -oP '<text>\K[^<]+' "$1" | grep -vE '^(Linux|[0-9]|hs/|irq/|kworker|softirq|rcu|queue length)' | sort -u
}

pictures_are_current() {
	mkdir pictures
	scripts/figures pictures
	for picture in docs/*.svg; do
		labels "$picture" >"$tmp/shown"
		expect -s "$tmp/shown"
		refuses grep -vxFf <(labels "pictures/${picture##*/}") "$tmp/shown"
	done
}

mkdir "$tmp/blocks"
split_blocks "$top/README.md" docs/*.md
check "the comparison notices another figure, word or timeline" notices_a_difference
for script in "$tmp"/blocks/*.sh; do
	check "$(basename "$script" .sh)" prints_what_it_shows "${script%.sh}"
done
check "the exercises leave the sources as they were" diff -r "$top/module" module
check "the pictures can be drawn again" pictures_are_current
finish
