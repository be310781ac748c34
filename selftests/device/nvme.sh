#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The NVMe sample keeps its data through all that can happen to a device. fio verifies it.
# test-guest: --memory 448 --append rootfstype=ramfs --blank-drive 96 --device nvme,addr=6,drive=drive0,serial=1
# test-config: BLOCK SWAP
# test-programs: fio
# test-time: slow
# test-kernels: 6.12 6.12-rt
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"
# shellcheck source=selftests/support/drivers.sh
. "$(dirname "$0")/support/drivers.sh"

queue=halfsync_nvme/nvme
sleep_us=/sys/module/halfsync_nvme/parameters/sleep_us
online=/sys/devices/system/cpu/cpu1/online

verify() {
	fio --verify=crc32c --verify_fatal=1 --verify_state_save=0 --randseed="$HALFSYNC_SEED" \
		--thread --eta=never "$@"
}

# start_fio OPTION...: jobs on each CPU write, and read back, until stop_fio. fio takes
# seconds to start in an emulated guest, so several checks share one.
start_fio() {
	rm -f "$tmp/status"
	{
		verify --filename=/dev/disk --direct=1 --ioengine=libaio --iodepth=16 --rw=randwrite \
			--bsrange=512-8k --verify_backlog=32 --fsync=64 --size=8m --time_based \
			--runtime=1h "$@" --name=first --cpus_allowed=0 \
			--name=second --offset=8m --cpus_allowed=1
		echo $? >"$tmp/status"
	} >"$tmp/fio" 2>&1 &
}

# Both jobs must have been without error.
stop_fio() {
	progresses
	killall -INT fio
	eventually test -s "$tmp/status"
	cat "$tmp/fio"
	expect "$(grep -c 'err= 0' "$tmp/fio")" -eq 2
	note "$(grep -o 'issued rwts: total=[0-9]*,[0-9]*' "$tmp/fio" | xargs)"
}

reads() {
	awk '{ print $1 }' "/sys/block/$(readlink /dev/disk)/stat"
}

has_read() {
	[ ! -s "$tmp/status" ] || fail "fio has stopped: $(cat "$tmp/fio")"
	[ "$(reads)" -ge "$1" ]
}

progresses() {
	eventually has_read $(($(reads) + 64))
}

# A signal is pending, or about to be, while the task that resets waits for the handlers.
resets_under_signals() {
	local resetter signals=0

	echo 20000 >"$sleep_us"
	sh -c 'trap : USR1; : >"$0"
		for _ in 1 2 3 4; do echo 1 >"$1" || exit; usleep 30000; done; exit 0' \
		"$tmp/trapped" "$pci:06.0/reset" &
	resetter=$!
	eventually test -e "$tmp/trapped"
	while kill -USR1 "$resetter" 2>/dev/null; do
		signals=$((signals + 1))
		usleep 2000
	done
	wait "$resetter"
	rm "$tmp/trapped"
	note "4 resets under $signals signals"
	echo 0 >"$sleep_us"
	for _ in 1 2 3; do
		progresses
		echo 1 >"$pci:06.0/reset"
	done
	progresses
}

# suspends LEVEL
suspends() {
	# The serial ports of a guest share a line, and the kernel warns if they resume at once.
	echo 0 >/sys/power/pm_async
	echo 0 >/sys/module/suspend/parameters/pm_test_delay
	echo "$1" >/sys/power/pm_test
	echo mem >/sys/power/state
	progresses
}

shard_has_handled() {
	[ "$(field "$queues.$queue" "shard$1.handled")" -gt "$2" ]
}

shard_progresses() {
	eventually shard_has_handled "$1" \
		"$(field "$queues.$queue" "shard$1.handled")"
}

# The kernel shuts a managed vector down with its CPU, and starts it again.
replugs() {
	trap 'echo 1 >$online' EXIT
	for _ in 1 2; do
		echo 0 >"$online"
		progresses
		echo 1 >"$online"
		progresses
	done
}

workers_are_on() {
	local thread

	for thread in $(worker_threads "nvme/$1"); do
		[ "$(field "/proc/$thread/status" Cpus_allowed_list:)" = "$2" ] || return
	done
	[ -n "${thread-}" ]
}

workers_follow() {
	local irq

	irq=$(awk '/halfsync_nvme/ { print $1 + 0; exit }' /proc/interrupts)
	for cpu in 1 0 1; do
		echo "$cpu" >"/proc/irq/$irq/smp_affinity_list"
		eventually workers_are_on 0 "$cpu"
		shard_progresses 0
		progresses
	done
}

both_vectors_work() {
	progresses
	expect "$(grep -c 'MSI.*halfsync_nvme' /proc/interrupts)" -eq 2
	shard_progresses 0
	shard_progresses 1
}

# fio must fail with an error, and what was written before must be there afterwards.
unbinds() {
	head -c 256k /dev/urandom >"$tmp/data"
	dd if="$tmp/data" of=/dev/disk bs=64k seek=256 oflag=direct
	echo 5000 >"$sleep_us"
	progresses
	unbind 06
	eventually test -s "$tmp/status"
	cat "$tmp/fio"
	expect "$(cat "$tmp/status")" -ne 0
	refuses grep -E 'verify:|verify failed' "$tmp/fio"
	expect -z "$(worker_threads nvme/)"
	echo 0 >"$sleep_us"
	nvme_bind
	dd if=/dev/disk bs=64k skip=256 count=4 iflag=direct | cmp - "$tmp/data"
}

# Leaves far less memory than fio and its file need, which so go through swap and back.
swaps() {
	nvme_load sleep_us=100
	mkswap /dev/disk
	mkdir "$tmp/ballast" "$tmp/swapped"
	mount -t ramfs none "$tmp/ballast"
	mount -t tmpfs -o size=64m none "$tmp/swapped"
	trap 'umount "$tmp/ballast" "$tmp/swapped"; swapoff /dev/disk' EXIT
	swapon /dev/disk
	dd if=/dev/zero of="$tmp/ballast/file" bs=1M \
		count=$(($(field /proc/meminfo MemAvailable:) / 1024 - 20))
	verify --name=swap --filename="$tmp/swapped/file" --size=36m --bs=256k --rw=write \
		--fallocate=none
	note "$(grep '^pswp' /proc/vmstat | xargs), $(queue_total "$queue" handled) items"
	expect "$(field /proc/vmstat pswpout)" -gt 2048
	expect "$(field /proc/vmstat pswpin)" -gt 1024
}

levels="freezer devices platform"
! grep -q deep /sys/power/mem_sleep || levels="$levels processors core"

check "the driver binds only when asked" nvme_load
start_fio
check "each CPU's requests complete through its own vector and shard" both_vectors_work
check "I/O goes on through resets under signals" resets_under_signals
for level in $levels; do
	check "I/O goes on through suspend to pm_test level $level" suspends "$level"
done
check "I/O goes on through CPU hotplug" replugs
check "fio has verified its data through all that" stop_fio

check "the driver loads with unmanaged vectors" nvme_load managed=0
# An unbound disk has no size, and with libaio fio would verify the reads that so get nothing.
start_fio --ioengine=psync --numjobs=4 --size=2m --offset_increment=2m
check "the workers follow a change of IRQ affinity" workers_follow
check "unbinding fails the I/O under way, and keeps the data" unbinds

check "the threaded twin loads" nvme_load threaded=1
start_fio
check "the twin goes on through resets under signals" resets_under_signals
check "fio has verified the twin's data" stop_fio

check "swap on the device works under memory pressure" swaps
check "the driver unloads" rmmod halfsync_nvme
finish
