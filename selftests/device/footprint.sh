#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# An idle module is small, and loads where memory is short.
# test-kernels: 6.12 7.3
# test-guest: --icount
# test-guest: --cpus 4 --memory 192
# test-time: slow
# test-config: !KASAN !KCSAN
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

# In KiB. The threads' stacks are part of what vmalloc has.
used() {
	echo 1 >/proc/sys/vm/stat_refresh
	awk '/^(SUnreclaim|VmallocUsed|Percpu):/ { sum += $2 } END { print sum }' \
		/proc/meminfo
}

# used_below BEFORE KIB
used_below() {
	[ $(($(used) - $1)) -le "$2" ]
}

# load_idle SHARDS: the ring of records goes with its reader.
load_idle() {
	module_load shards="$1"
	: </dev/halfsync
}

# shard_is_small SHARDS: what so many more add to one. That leaves out the module's code,
# for which newer kernels set 2 MiB aside.
shard_is_small() {
	local before

	load_idle 1
	before=$(used)
	load_idle $((1 + $1))
	note "$((($(used) - before) / $1)) KiB a shard"
	used_below "$before" $((1024 * $1))
}

# A full queue and FIFO of the largest payloads take 8 MiB.
payloads_are_given_back() {
	local before

	module_load shards=1 workers=1 sleep_us=1000
	before=$(used)
	dd if=/dev/zero of=/dev/halfsync bs=4096 count=2000
	refuses used_below "$before" 4096
	eventually used_below "$before" 1024
	dd if=/dev/zero of=/dev/halfsync bs=4096 count=10 conv=fsync
	expect "$(stat_of default completed)" -eq 2010
}

# As many shards for each MiB as 32 CPUs with 1 GiB have, or more.
loads() {
	module_load
	module_load shards=32
	echo hello >/dev/halfsync
	eventually stat_is default completed -eq 1
}

check "the module loads, also with 32 shards" loads
check "an idle shard takes 1 MiB at most" shard_is_small 1
check "so does each of 16" shard_is_small 16
check "an idle shard gives its payloads back" payloads_are_given_back
module_unload
finish
