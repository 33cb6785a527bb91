#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# NVMe over Fabrics and NFS between two guests. The peer, end b, has rxe at first and then swroce.
# long vm 6.1: --kernel 6.1 --cpus 1 --peer-driver rxe --peer tests/vm/lib/agent
# long vm strict: --kernel 6.12 --cpus 1 --strict --peer-driver rxe --peer tests/vm/lib/agent
# vm 6.12: --kernel 6.12 --cpus 1 --peer-driver rxe --peer tests/vm/lib/agent
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh

storage=tests/vm/lib/storage

# verify_over_link CLIENT FILE
verify_over_link() {
	local before after

	mapfile -t before < <(link_bytes a)
	on "$1" $storage write_and_verify "$2"
	mapfile -t after < <(link_bytes a)
	at_least $((after[0] - before[0])) $((8 << 20)) "bytes received on the link"
	at_least $((after[1] - before[1])) $((8 << 20)) "bytes sent on the link"
}

# nvme CLIENT SERVER FAMILY
nvme() {
	on "$2" $storage nvme_serve "${address[$2$3]}"
	on "$1" $storage nvme_connect "${address[$2$3]}"
	verify_over_link "$1" /dev/nvme0n1
	same_at_both_ends "$1" /dev/nvme0n1 "$2" /dev/ram0
	on "$1" $storage nvme_disconnect
	on "$2" $storage nvme_stop
}

# nfs CLIENT SERVER
nfs() {
	on "$1" $storage nfs_mount "${address[${2}4]}"
	verify_over_link "$1" /run/mount-point/file
	same_at_both_ends "$1" /run/mount-point/file "$2" /run/export/file
	on "$1" rm /run/mount-point/file
	on "$1" umount /run/mount-point
}

# same_at_both_ends CLIENT FILE SERVER FILE: this read goes through the client's page cache.
same_at_both_ends() {
	local seen stored

	seen=$(on "$1" cksum "$2")
	stored=$(on "$3" cksum "$4")
	equal "${seen%% /*}" "${stored%% /*}"
}

# Both protocols reconnect and retry, which would hide a broken connection from fio.
no_recovery() {
	local trouble='(nvme|rpcrdma|svcrdma|nfs: ).*(error|fail|timeout|timed out|reconnect|not resp)'
	local end log

	for end in a b; do
		log=$(on $end dmesg)
		equal "$(grep -iE "$trouble" <<<"$log" || true)" ""
	done
}

refuses_to_unload() {
	local end

	for end in a b; do
		exits 1 on $end rmmod swroce
		contains "$output" "in use"
	done
}

# Neither the host nor the target may lose its module under a file system.
mounted_over_nvme() {
	local disk=/dev/nvme0n1 folder=$scratch/ext4

	on b $storage nvme_serve "${address[b4]}"
	$storage nvme_connect "${address[b4]}"
	mkfs.ext4 -q $disk
	mkdir "$folder"
	mount $disk "$folder"
	head -c 1M /dev/urandom | tee "$scratch/data" >"$folder/before"
	refuses_to_unload
	cp "$folder/before" "$folder/after"
	umount "$folder"
	e2fsck -fn $disk
	mount -o ro $disk "$folder"
	cmp "$scratch/data" "$folder/before"
	cmp "$scratch/data" "$folder/after"
	umount "$folder"
	$storage nvme_disconnect
	eventually grep -qx 0 /sys/module/swroce/refcnt
	on b $storage nvme_stop
}

# What a forced reload relies on.
deleting_the_link_frees_the_module() {
	on b $storage nvme_serve "${address[b4]}"
	$storage nvme_connect "${address[b4]}"
	refuses_to_unload
	on b rdma link delete swr0
	on b rmmod swroce
	$storage nvme_disconnect
}

give_peer_swroce() {
	on b rdma link delete swr0
	on b rmmod rdma_rxe
	on b rdma link add swr0 type swroce netdev eth0
	find_gids
}

use_two_guests
# First, so that the grace period passes during the NVMe checks.
on a $storage nfs_serve
on b $storage nfs_serve

check "NVMe-oF: swroce host, rxe target" nvme a b 4
check "NVMe-oF: rxe host, swroce target" nvme b a 4
check "NFS: swroce client, rxe server" nfs a b
check "NFS: rxe client, swroce server" nfs b a
check "the peer changes to swroce" give_peer_swroce
check "NVMe-oF: swroce at both ends, IPv6" nvme a b 6
check "NFS: swroce at both ends" nfs b a
check "rmmod is refused under ext4 on NVMe-oF, which is unharmed" mounted_over_nvme
check "no connection had to recover" no_recovery
check "no packet was rejected" nothing_rejected a
check "deleting the link frees the module" deleting_the_link_frees_the_module
check "rmmod is clean under a listening NFS server" unloads_cleanly
release_peer
finish
