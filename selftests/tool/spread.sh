#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# --spread lets one shard use a second CPU.
# test-kernels: 6.12 7.3
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

# shellcheck disable=SC2016 # awk's fields
runs_on_two_cpus() {
	[ "$(worker_threads p1/ | sed 's,.*,/proc/&/stat,' | xargs awk '$3 == "R" { print $39 }' |
		sort -u | wc -l)" -ge 2 ]
}

# --verify checks the order within each key.
spreads() {
	start_load --spread --shards 1 --workers 4 --rate 2k --work 2ms --depth 64 --keys 8 --verify
	eventually runs_on_two_cpus
	eventually stat_is p1 completed -gt 200
	stop_load
}

if [ "$(nproc)" -ge 2 ]; then
	check "a shard that cannot keep up uses two CPUs, and keeps each key's order" spreads
else
	skip "--spread" "needs two CPUs"
fi
module_unload
finish
