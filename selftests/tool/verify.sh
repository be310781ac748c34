#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Checking a run does not make it lose events. Needs the instruction clock, without sanitizers.
# test-config: !KASAN !KCSAN
# test-kernels: 6.12
# shellcheck shell=dash disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/lib.sh
. "$(dirname "$0")/support/lib.sh"

loses_nothing() {
	load --verify --count 10k --rate "$1"
	expect "$(counter completed)" -eq 10000
}

needs_instruction_clock
module_load
for rate in 110k 150k 300k; do
	check "--verify keeps up with $rate events/s" loses_nothing $rate
done
module_unload
finish
