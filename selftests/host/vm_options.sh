#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The options of scripts/vm that reach outside the guest: kernels, files, disks and gdb.
# test-time: slow
# shellcheck disable=SC2317,SC2016 # check calls the functions; the guest expands
# shellcheck source=selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

vm=$(realpath "$(dirname "$0")/../../scripts/vm")
exec </dev/null

# The same edits, made by the guest and made here, must leave the same tree.
share_comes_back() {
	local edits='cd "$0" && echo more >>grown && rm gone && rm -r old && mkdir -p new/empty &&
		echo x >"new/a '\''b" && rm swapped && mkdir swapped && seq 900000 >swapped/big &&
		mv moved renamed && chmod +x mode && ln -s grown link && echo diff >same_size'
	local shared="$tmp/a, b" file

	mkdir -p "$shared/old/deep"
	for file in grown gone old/deep/file swapped moved mode same_size untouched; do
		echo data >"$shared/$file"
	done
	cp -a "$shared" "$tmp/model"
	sh -c "$edits" "$tmp/model"

	mkfifo "$tmp/go"
	"$vm" --share "$shared" -- sh -c "echo up; read go; $edits; exit 5" /share \
		<>"$tmp/go" >"$tmp/stdout" &
	eventually grep -q up "$tmp/stdout"
	echo "the host's edit" | tee "$tmp/model/untouched" >"$shared/untouched"
	echo >"$tmp/go"
	exits 5 wait $!
	diff -r --no-dereference "$tmp/model" "$shared"
	expect -x "$shared/mode"
}

lost_share_is_reported() {
	mkdir "$tmp/kept"
	echo data >"$tmp/kept/file"
	exits 125 "$vm" --share "$tmp/kept" -- sh -c 'rm /share/file; reboot -f' 2>"$tmp/stderr"
	grep 'is unchanged' "$tmp/stderr"
	expect -s "$tmp/kept/file"
}

# A legacy virtio disk has its size, in sectors, at offset 20 of its I/O ports.
drives_back_devices() {
	truncate -s 3M "$tmp/one,img"
	truncate -s 5M "$tmp/two"
	"$vm" --drive "$tmp/one,img" --device nvme,drive=drive0,serial=1 \
		--drive "$tmp/two" --device virtio-blk-pci,drive=drive1,addr=5 -- sh -c '
		cd /sys/bus/pci/devices && cat */class | grep -c 0x010802
		dd if=0000:00:05.0/resource0 bs=4 skip=5 count=1 2>/dev/null | od -An -tu4' |
		xargs >"$tmp/got"
	expect "$(<"$tmp/got")" = '1 10240'
}

recipes_have_their_programs() {
	"$vm" --program jq -- sh -c 'chrt -f 7 chrt -p 0; trace-cmd list -t; jq -n 6*7' >"$tmp/got"
	grep 'priority: 7' "$tmp/got"
	grep -w nop "$tmp/got"
	grep -x 42 "$tmp/got"
}

# stops_in_top_half KERNEL: on the second load, so that stale symbols would show.
stops_in_top_half() {
	local command

	: >"$tmp/stderr"
	"$vm" --kernel "$1" --gdb --timeout 900 -- sh -c 'insmod halfsync.ko && rmmod halfsync &&
		insmod planted.ko bug=none && insmod halfsync.ko && echo hi >/dev/halfsync' \
		2>"$tmp/stderr" &
	until command=$(grep -oP 'waiting for: \K.*' "$tmp/stderr"); do
		kill -0 $! || fail "$(<"$tmp/stderr")"
		sleep 0.2
	done
	eval "$command -batch -ex 'break halfsync_interrupt' -ex continue -ex backtrace \
		-ex delete -ex detach" 2>&1 | tee "$tmp/frames"
	wait $!
	grep -E '^#0 .*halfsync_interrupt \(.*=.*\) at .*module/.*\.c:[0-9]+' "$tmp/frames"
	grep -E '^#[0-9]+ .* generic_handle_domain_irq \(' "$tmp/frames"
	grep -E '^#[0-9]+ (.* )?sysvec_\w+ \(' "$tmp/frames"
}

lab_exercise() {
	local command lab=${vm%/*}/../docs/lab.md

	: >"$tmp/stderr"
	sed -n '/^```gdb/,/^```$/{/^```/!p}' "$lab" >"$tmp/typed"
	(cd "${vm%/*}/.." && sed -n '/^```sh gdb/{n;p}' "$lab" | bash) 2>"$tmp/stderr" &
	until command=$(grep -oP 'waiting for: \K.*' "$tmp/stderr"); do
		kill -0 $! || fail "$(<"$tmp/stderr")"
		sleep 0.2
	done
	eval "$command -batch -x $tmp/typed" 2>&1 | tee "$tmp/frames"
	wait $!
	grep '^#' "$tmp/frames" | tr '\n' ' ' |
		grep 'chain_top_half .*generic_handle_domain_irq .*#0  chain_run .*hsq_worker_thread .* kthread '
}

# refused PATTERN OPTION...
refused() {
	exits 2 "$vm" "${@:2}" -- true 2>"$tmp/stderr"
	grep -e "$1" "$tmp/stderr"
}

bad_values_are_refused() {
	refused 'not a directory' --share "$tmp/nowhere"
	refused 'not a file' --drive "$tmp"
	refused "no 'nonesuch'" --program nonesuch
	refused 'unknown kernel' --kernel 6.2
	refused 'only one CPU' --kernel 6.1 --icount --cpus 2
	mkdir "$tmp/large"
	truncate -s 60M "$tmp/large/file"
	refused 'needs --memory' --memory 128 --share "$tmp/large"
}

names_give_their_versions() {
	local name

	for name in 6.1 6.12 6.12-rt 6.12-arm64 7.3; do
		grep "UTS_RELEASE \"${name%-*}\.[0-9]" \
			"$("${vm%/*}/kernel" "$name")/build/include/generated/utsrelease.h"
	done
}

host_kernel_names_its_packages() {
	mkdir "$tmp/bin"
	printf '#!/bin/sh\necho 9.9-none\n' >"$tmp/bin/uname"
	chmod +x "$tmp/bin/uname"
	PATH=$tmp/bin:$PATH exits 1 "$vm" --kernel host -- true 2>"$tmp/stderr"
	grep 'apt install linux-headers-9.9-none, or dnf install kernel-devel-9.9-none' "$tmp/stderr"
}

check "a kernel's name gives that version" names_give_their_versions
check "--kernel host names the headers that it lacks" host_kernel_names_its_packages
check "--share brings back the guest's changes, and only those" share_comes_back
check "--share says when the guest died with them" lost_share_is_reported
check "--drive backs each device with its file" drives_back_devices
check "the guest has chrt, trace-cmd and a --program" recipes_have_their_programs
# The symbols of one of Debian's kernels are a download of 1 GB, so name it as an argument.
for kernel in minimal "$@"; do
	check "gdb stops in the top half on $kernel, below named frames" stops_in_top_half "$kernel"
done
check "the lab's gdb exercise shows each half's stack" lab_exercise
check "bad values are refused with their cause" bad_values_are_refused
finish
