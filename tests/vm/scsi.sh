#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# iSER and SRP between two guests, with LIO as the target.
# long vm 6.1: --kernel 6.1 --cpus 1 --peer tests/vm/lib/agent
# long vm 6.12: --kernel 6.12 --cpus 1 --peer tests/vm/lib/agent
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh
. tests/vm/lib/consumers.sh

scsi=tests/vm/lib/scsi

disk_is_ready() { [[ -b /dev/sda ]] && dd if=/dev/sda of=/dev/null count=1 status=none; }

# The last read goes through the initiator's page cache.
verify_disk() {
	local trouble='(iser|srp|scsi|connection).*(error|fail|abort|reconnect)' seen stored

	eventually disk_is_ready
	by_rdma $((8 << 20)) $((8 << 20)) tests/vm/lib/storage write_and_verify /dev/sda
	seen=$(cksum /dev/sda)
	stored=$(on b cksum /dev/ram0)
	equal "${seen%% /*}" "${stored%% /*}"
	# The initiators reconnect and retry, which would hide a broken connection from fio.
	equal "$(counters a qp_failures)" 0
	equal "$(dmesg | grep -iE "$trouble" || true)" ""
}

iser() {
	on b $scsi disk_create
	on b $scsi iser_serve "${address[b4]}"
	$scsi iscsid_start
	$scsi iser_connect "${address[b4]}"
	verify_disk
	$scsi iser_disconnect
	eventually test ! -e /dev/sda
	on b $scsi iser_stop
	on b $scsi disk_remove
}

srp() {
	on b $scsi disk_create
	on b $scsi srp_serve "$($scsi srp_initiator)"
	$scsi srp_connect "${address[b4]}" "$(on b $scsi srp_guid)"
	verify_disk
	$scsi srp_disconnect
	eventually test ! -e /dev/sda
	on b $scsi srp_stop
	on b $scsi disk_remove
}

use_two_guests
check "iSER: fio verifies the disk, and both ends hold the same" iser
check "SRP: fio verifies the disk, and both ends hold the same" srp
check "no packet was rejected" nothing_rejected a
check "rmmod is clean" unloads_cleanly
release_peer
finish
