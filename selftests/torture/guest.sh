#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Runs in a guest of scripts/torture: guest.sh SECONDS SEED
#
# Takes the installed selftests in a seeded order, each time with a new seed. Each
# ends by checking its ledger. CPUs come and go beside those that
# do not mind where they run.

cd "$(dirname "$0")/kselftest/halfsync" || exit
end=$(($(date +%s) + $1))
seed=$2
cpus=$(nproc)

# below BOUND: sets "drawn".
below() {
	state=$(((state * 1103515245 + 12345) % 2147483648))
	drawn=$((state / 65536 % $1))
}

replug() {
	while [ ! -e /tmp/stop ]; do
		below $((cpus - 1))
		echo 0 >"/sys/devices/system/cpu/cpu$((drawn + 1))/online" || exit
		sleep "0.$((state % 5))"
		echo 1 >"/sys/devices/system/cpu/cpu$((drawn + 1))/online" || exit
		sleep "0.$((state % 7))"
	done
}

with_hotplug() {
	local status

	rm -f /tmp/stop
	[ "$cpus" -eq 1 ] || replug &
	"$@"
	status=$?
	touch /tmp/stop
	wait $! || status=1
	return $status
}

run_one() {
	below 16
	case $drawn in
	0 | 1 | 2) set -- with_hotplug ./fuzz -t random_loads ;;
	3 | 4) set -- with_hotplug ./fuzz -t calls_from_several_threads ;;
	5) set -- with_hotplug ./fuzz -t rings_rewritten_under_the_kernel -t ioctl_structures ;;
	6) set -- with_hotplug ./kills -t owners -t creators ;;
	7) set -- with_hotplug ./races -t shutdown_loses_no_accepted_event ;;
	8) set -- ./kills -t writers_and_readers -t rmmod ;;
	9) set -- ./fuzz -t creation_requests ;;
	10) set -- ./races -t round_trips_never_stall -t watermark_never_leaves_the_line_masked ;;
	11) set -- with_hotplug ./races -t users_race_with_insmod_and_rmmod ;;
	12 | 13) set -- ./queue_races.sh ;;
	14 | 15) set -- with_hotplug ./queue_races.sh ;;
	esac
	echo "seed $seed: $*"
	HALFSYNC_SEED=$seed "$@" >/tmp/output 2>&1 && grep -q '^ok' /tmp/output && return
	cat /tmp/output
	exit 1
}

state=$((seed % 2147483648))
run_one
while [ "$(date +%s)" -lt $end ]; do
	seed=$((seed + 1))
	run_one
done
