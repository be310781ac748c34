#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The exported API: the sample driver on QEMU's edu device.
# test-time: slow
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

edu() {
	field /sys/bus/pci/drivers/halfsync_edu/*/counters "$1"
}

edu_has_handled() {
	[ "$(edu handled)" -ge "$1" ]
}

# edu_load MSI PARAMETER...
edu_load() {
	[ ! -d /sys/module/halfsync_edu ] || rmmod halfsync_edu
	insmod "$modules/halfsync_edu.ko" "msi=$1" "${2-}" "${3-}" "${4-}"
	expect "$(grep halfsync_edu /proc/interrupts | grep -c MSI)" -eq "$1"
}

# Every event that was raised has been handled, or is still in the device.
edu_unload() {
	rmmod halfsync_edu
	# shellcheck disable=SC2046 # three numbers
	set -- $(dmesg | sed -n 's/.*raised \(.*\) handled \(.*\) left /\1 \2 /p' | tail -n 1)
	expect "$1" -eq $(($2 + $3))
}

# none_lost MSI EVENTS WINDOW PARAMETER LEAST_INTERRUPTS
none_lost() {
	edu_load "$1" "events=$2" "window=$3" "$4"
	for tenth in 1 2 3 4 5 6 7 8 9 10; do
		eventually edu_has_handled $(($2 * tenth / 10))
	done
	note "$(edu handled) events, $(edu interrupts) interrupts, $(edu throttles) throttles"
	expect "$(edu raised)" -eq "$2"
	expect "$(edu handled)" -eq "$2"
	expect "$(edu interrupts)" -ge "$5"
	edu_unload
}

unloads_under_load() {
	for sleep_us in 0 100 0 2000 0; do
		edu_load "$1" events=1000000000 "sleep_us=$sleep_us"
		eventually edu_has_handled 200
		refuses rmmod halfsync
		edu_unload
	done
}

singly=$((100 + $(scaled 5000)))
check "the module loads" module_load
if grep -qsx 0x11e8 /sys/bus/pci/devices/*/device; then
	for interrupt in 0:INTx 1:MSI; do
		msi=${interrupt%:*} name=${interrupt#*:}
		check "$name: 100,000 events, none lost" none_lost "$msi" 100000 32 moderate=0 1
		check "$name: a sleep unmasks the line for the next event, none lost" \
			none_lost "$msi" "$singly" 1 sleep_us=200 $((singly / 2))
		check "$name: below the watermark, none lost" \
			none_lost "$msi" "$(scaled 100000)" 8 moderate=1 1
		check "$name: the sample unloads under load" unloads_under_load "$msi"
	done
else
	skip "the sample driver" "needs scripts/vm --device edu"
fi
module_unload
finish
