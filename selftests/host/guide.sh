#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The driver guide quotes code that the tests run, and its way to embed the queue works.
# test-time: slow
# shellcheck disable=SC2317,SC2016 # check calls the functions; backquotes are Markdown's
# shellcheck source=selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

cd "$(dirname "$0")/../.." || exit
guide=docs/driver-guide.md

unindented() {
	sed 's/^[[:space:]]*//' "$@"
}

# Each quotation is split at the ends of functions, and each piece must be in its file.
quotes_match() {
	local piece

	awk -v to="$tmp/piece" '
		/^```/ { file = "" }
		file && (started || NF) {
			if (!started++)
				print file >(to (++n))
			print >(to n)
			started = $0 != "}"
		}
		previous == "```c" && /^\/\* .*\.c \*\/$/ { file = $2; started = 0 }
		{ previous = $0 }' "$guide" docs/one-event.md
	expect -s "$tmp/piece1"
	for piece in "$tmp"/piece*; do
		[[ $(unindented "$(head -n 1 "$piece")") == *"$(sed 1d "$piece" | unindented)"* ]] ||
			fail "no longer in $(cat "$piece")"
	done
}

recipes_are_quotes() {
	for recipe in 'A device mask' 'A shared line' 'Managed vectors' 'A slow bus' \
		'Reset and suspend'; do
		sed -n "/^### $recipe/,/^##/p" "$guide" | grep -E '^/\* .*\.c \*/$'
	done
}

# lines_of HEADING: of code in the NVMe sample, from that comment to the next.
lines_of() {
	sed -n "\,^/\* $1,,\,^/\*,p" module/samples/halfsync_nvme.c | grep -cvE '^(/\*|$)'
}

glue_is_counted() {
	local queue threads

	queue=$(lines_of 'Completion through') threads=$(lines_of 'Completion in')
	grep "That is $queue lines.* threaded interrupts in $threads," "$guide" ||
		fail "the counts are $queue and $threads"
}

# edu, which depends on halfsync.ko in this tree, has a copy of its own outside it.
embeds_elsewhere() {
	local driver=$tmp/driver build

	build=(make -s -C "$(scripts/kernel 6.12)/build" "M=$driver")
	mkdir -p "$driver/halfsync"
	cp -r module/{queue,include} "$driver/halfsync"
	cp module/samples/halfsync_edu.c "$driver/mydriver.c"
	sed -n '/^### Embedding a copy/,/^```$/p' "$guide" | sed '1,/^```make/d; $d' >"$driver/Kbuild"
	"${build[@]}" modules
	scripts/vm --kernel 6.12 --device edu --add "$driver/mydriver.ko" -- sh -ec '
		insmod mydriver.ko events=100
		test -d /sys/kernel/tracing/events/mydriver/halfsync_item_start
		until halfsync stat mydriver/edu | grep -E "handled +100$"; do sleep 0.1; done' </dev/null
	"${build[@]}" clean
	expect -z "$(find "$driver" -name '*.hsq*')"
}

# The same driver again, built with the section's three blocks as they stand.
depends_from_elsewhere() {
	local section driver=$tmp/dependent tree=$tmp/halfsync

	section=$(sed -n '/^### Depending on/,/^### Testing/p' "$guide")
	mkdir "$driver" "$tree"
	cp -r Kbuild Makefile module scripts "$tree"
	cp module/samples/halfsync_edu.c "$driver/mydriver.c"
	sed -n '/^```make/,/^```$/{/^```/!p}' <<<"$section" >"$driver/Kbuild"
	sed -n '/^```sh/,/^```$/{/^```/!p}' <<<"$section" |
		sed "s,/path/to/halfsync,$tree,g; s,/lib/modules/[^/]*/build,\$KDIR," >"$tmp/build"
	(KDIR=$(scripts/kernel 6.12)/build && export KDIR && cd "$driver" && bash -e "$tmp/build")
	scripts/vm --kernel 6.12 --device edu --add "$driver/mydriver.ko" -- sh -ec '
		insmod halfsync.ko; insmod mydriver.ko events=100
		until halfsync stat edu | grep -E "handled +100$"; do sleep 0.1; done' </dev/null
}

nvme_walk() {
	sed -n '/^### NVMe/,/^```$/p' "$guide" | sed '1,/^```sh/d; $d' >"$tmp/walk"
	bash -e "$tmp/walk" </dev/null | grep -E 'handled +[0-9]{4}'
}

check "what the guide and the walk through one event quote is in the sources" quotes_match
check "every recipe has a quotation" recipes_are_quotes
check "the guide counts each way's lines rightly" glue_is_counted
check "a driver outside the tree embeds the queue as the guide says" embeds_elsewhere
check "one depends on halfsync.ko as the guide says" depends_from_elsewhere
check "the guide's NVMe command runs" nvme_walk
finish
