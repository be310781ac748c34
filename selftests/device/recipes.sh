#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The driver guide's recipes, and several copies of the queue side by side. The edu devices
# in slots 5 and 13 share a line.
# test-guest: --append threadirqs --device edu,addr=5 --device edu,addr=d --null-drive --device nvme,addr=6,drive=drive0,serial=1
# test-time: slow
# test-kernels: 6.12 6.12-rt 7.3
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"
# shellcheck source=selftests/support/drivers.sh
. "$(dirname "$0")/support/drivers.sh"

# recipes_load PARAMETER...
recipes_load() {
	unload recipes
	insmod "$modules/recipes.ko" "$@"
}

# counted SLOT NAME
counted() {
	field "$pci:$1.0/events" "$2"
}

has_handled() {
	[ "$(counted "$1" handled)" -ge "$2" ]
}

unbinds_under_load() {
	echo 1000000000 >"$pci:$1.0/events"
	eventually has_handled "$1" $(($(counted "$1" handled) + 50))
	unbind "$1"
}

shared_line() {
	recipes_load
	bind recipes 05
	bind recipes 0d
	grep 'recipes, neighbour, recipes, neighbour' /proc/interrupts
	echo 200 >"$pci:05.0/events"
	eventually has_handled 05 200
	# The other device has had nothing yet, and must have said so.
	expect "$(counted 0d not_ours)" -gt 0
	echo 200 >"$pci:05.0/events"
	echo 400 >"$pci:0d.0/events"
	for slot in 05 0d; do
		eventually has_handled "$slot" 400
		expect "$(counted "$slot" handled)" -eq 400
	done
	expect "$(queue_total recipes/recipes throttles)" -gt 0

	# That leaves one device masked, which must not silence the other.
	unbinds_under_load 05
	unbinds_under_load 0d
	# Bit 3 of the PCI status says that a device is asserting its line.
	for slot in 05 0d; do
		expect $(($(od -An -tu1 -j6 -N1 "$pci:$slot.0/config") & 8)) -eq 0
	done
}

slow_bus() {
	recipes_load slow_bus=1
	bind recipes 05
	echo 300 >"$pci:05.0/events"
	eventually has_handled 05 300
	expect "$(counted 05 handled) $(counted 05 refused)" = "300 0"
	expect "$(queue_total recipes/recipes queued_max)" -eq 2
	unbinds_under_load 05
}

failed_probe() {
	recipes_load fail_probe=1
	refuses bind recipes 05
	dmesg | grep 'recipes.*failed with error -5'
	expect -z "$(worker_threads recip)"
	refuses grep recipes /proc/interrupts
}

# traces SYSTEM QUEUE: only that system's queue shows in its events.
traces() {
	local tracing=/sys/kernel/tracing

	: >"$tracing/trace"
	echo 1 >"$tracing/events/$1/halfsync_item_start/enable"
	dd if=/dev/disk of=/dev/null count=4 iflag=direct
	echo 1 >"$pci:05.0/events"
	eventually grep -q "halfsync_item_start: $2/" "$tracing/trace"
	echo 0 >"$tracing/events/$1/halfsync_item_start/enable"
	[ "$1" = halfsync ] || expect "$(grep -v '^#' "$tracing/trace" | grep -vc ": $2/")" -eq 0
}

side_by_side() {
	recipes_load
	bind recipes 05
	nvme_load
	# Neither copy has brought halfsync.ko along, or exports what it does.
	refuses grep -E '__ksymtab_.*\[(recipes|halfsync_nvme)\]' /proc/kallsyms
	module_load rate=20
	insmod "$modules/halfsync_edu.ko" msi=1 window=1 sleep_us=100000
	traces halfsync edu
	traces halfsync_nvme nvme
	traces recipes recipes

	halfsync top --count 1 >"$tmp/top"
	cat "$tmp/top"
	for name in default edu nvme recipes; do
		halfsync stat "$name" | tee "$tmp/stat"
		grep -E '(handled|completed) +[1-9]' "$tmp/stat"
		grep -w "$name" "$tmp/top"
	done
	rmmod halfsync_edu halfsync
	dd if=/dev/disk of=/dev/null count=4 iflag=direct
	rmmod halfsync_nvme
}

check "a device mask and a shared line work under forced threading" shared_line
check "a chip behind a slow bus loses nothing" slow_bus
check "a probe that fails under load leaves nothing behind" failed_probe
if kernel_has BLOCK; then
	check "two embedded copies, a dependent driver and the simulator show in stat and top" \
		side_by_side
fi
check "the recipes unload" rmmod recipes
finish
