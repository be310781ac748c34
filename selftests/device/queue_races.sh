#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The queue's calls race each other, with an exact ledger: see modules/race_queue.c.
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

races() {
	module_load
	insmod "$modules/race_queue.ko" "seed=$((HALFSYNC_SEED % 4294967296))" \
		"rounds=$((8 + $(scaled 100)))"
	rmmod race_queue
}

check "racing calls lose no item and no wake-up" races
module_unload
finish
