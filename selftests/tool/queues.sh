#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A driver's queue in "halfsync stat" and "halfsync top".
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

queues=/sys/kernel/debug/halfsync-queues

# edu_load PARAMETER...
edu_load() {
	[ ! -d /sys/module/halfsync_edu ] || rmmod halfsync_edu
	insmod "$modules/halfsync_edu.ko" "$@"
}

has_handled() {
	[ "$(field "$queues.halfsync/edu" shard0.handled)" -ge "$1" ]
}

stat_shows_it() {
	module_load
	edu_load events=500
	eventually has_handled 500
	halfsync stat edu --json | flatten_json >"$tmp/result"
	expect "$(result counters.handled)" -eq 500
	expect "$(result shards.0.admitted)" -eq 500
	expect "$(result config.depth)" -eq "$(field "$queues.halfsync/edu" depth)"
	expect "$(result wait.p99_ns)" -eq "$(field "$queues.halfsync/edu" wait.p99_ns)"
	halfsync stat halfsync/edu | grep -E ' handled +500$'
	halfsync stat >"$tmp/text"
	grep '^default: ' "$tmp/text"
	# The default pipeline's queue is not shown a second time.
	expect "$(grep '^halfsync/' "$tmp/text" | cut -d: -f1)" = halfsync/edu
	refuses grep -E '.{81}' "$tmp/text"
	exits 2 halfsync stat absent
}

top_shows_rates() {
	halfsync top --interval 50ms | grep 'admitted 0 .*handled 0 '
	edu_load events=1000000000 sleep_us=1000
	eventually top_is_busy
	grep -E '^ +0 +[0-9]+ .*\[[#.]+\]$' "$tmp/text"
	refuses grep -E '.{81}' "$tmp/text"
	edu_load events=20
	eventually has_handled 20
}

top_is_busy() {
	halfsync top --interval 200ms | sed -n '/^halfsync\/edu: /,$p' >"$tmp/text"
	grep 'admitted [1-9].*handled [1-9]' "$tmp/text"
}

# Two modules that embed the queue would leave these files, and no device.
without_the_device() {
	local odd

	odd=$(printf '.a"\033')
	cat "$queues.halfsync/edu" >"$tmp/file"
	mount -t tmpfs none /sys/kernel/debug
	trap 'umount /sys/kernel/debug' EXIT
	halfsync stat | grep '^default: '
	mkdir "$queues.one" "$queues.two"
	for file in one/rx two/rx "two/$odd"; do
		cp "$tmp/file" "$queues.$file"
	done
	rmmod halfsync_edu halfsync
	expect "$(halfsync stat | grep -c '^[a-z]*/.*: ')" -eq 3
	expect "$(halfsync top --interval 10ms | grep -c '^[a-z]*/.*: ')" -eq 3
	halfsync stat --json | grep -F '".a\"\\x1b"'
	halfsync stat two/rx | grep '^two/rx: '
	exits 2 halfsync stat rx 2>"$tmp/text"
	grep 'one/rx.*two/rx' "$tmp/text"
}

if ! grep -qs 0x11e8 /sys/bus/pci/devices/*/device; then
	skip "a driver's queue" "needs scripts/vm --device edu"
	finish
fi
check "stat gives a driver's queue as debugfs has it" stat_shows_it
check "top gives its rates and its shards" top_shows_rates
check "queues show without the device, and pipelines without debugfs" without_the_device
[ ! -d /sys/module/halfsync_edu ] || rmmod halfsync_edu
module_unload
finish
