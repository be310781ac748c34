#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Includes point one way, between folders and between the files of a folder.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

cd "$(dirname "$0")/../.." || exit

# includes TREE: "FROM TO" for each include, with a .c and its .h as one.
includes() {
	local file name

	grep -rP --include='*.[ch]' -o '^#include "\K[^"]+' "$1" | while IFS=: read -r file name; do
		[ -e "${file%/*}/$name" ] && name=${file%/*}/$name || name=$1/$name
		echo "${file%.?} ${name%.h}"
	done
}

has_no_cycle() {
	includes "$1" >"$tmp/includes"
	expect "$(wc -l <"$tmp/includes")" -gt 100
	tsort "$tmp/includes" >/dev/null
	sed -E 's,/[^/ ]*( |$),\1,g' "$tmp/includes" | tsort >/dev/null
}

queue_stands_alone() {
	includes module | grep '^module/queue/' >"$tmp/includes"
	refuses grep -v ' module/queue/' "$tmp/includes"
}

check "the module's includes have no cycle" has_no_cycle module
check "nor have the tool's" has_no_cycle userspace
check "the queue includes nothing else of the module" queue_stands_alone
finish
