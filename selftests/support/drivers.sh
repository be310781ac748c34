# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Binding the samples and the recipes to QEMU's devices. Source it after lib.sh.

pci=/sys/bus/pci/devices/0000:00
queues=/sys/kernel/debug/halfsync-queues

# unload MODULE
unload() {
	[ ! -d "/sys/module/$1" ] || rmmod "$1"
}

# bind MODULE SLOT
bind() {
	local status=0

	echo "$1" >"$pci:$2.0/driver_override"
	echo "0000:00:$2.0" >"/sys/bus/pci/drivers/$1/bind" || status=1
	echo >"$pci:$2.0/driver_override"
	return $status
}

# unbind SLOT
unbind() {
	echo "0000:00:$1.0" >"$pci:$1.0/driver/unbind"
}

# queue_total MODULE/QUEUE COUNTER: over all its shards.
queue_total() {
	awk -v name="$2" '$1 ~ "^shard[0-9]+[.]" name "$" { sum += $2; found = 1 }
		END { print sum; exit !found }' "$queues.$1"
}

# nvme_load PARAMETER...: a fresh driver on slot 6. /dev/disk is its disk.
# shellcheck disable=SC2120
nvme_load() {
	unload halfsync_nvme
	# shellcheck disable=SC2154 # lib.sh sets it
	insmod "$modules/halfsync_nvme.ko" "$@"
	[ ! -e $pci:06.0/driver ] || fail "the driver took a device without being asked"
	nvme_bind
}

nvme_bind() {
	bind halfsync_nvme 06
	ln -sf "$(ls $pci:06.0/block)" /dev/disk
}
