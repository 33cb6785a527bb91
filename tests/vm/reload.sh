#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# swroce reload under storage, in exclusive mode, and when something goes wrong.
# long vm 6.1: --kernel 6.1 --bare
# long vm 6.12: --kernel 6.12 --bare
. tests/vm/lib/suite.sh
. tests/vm/lib/admin.sh

HERE=192.0.2.1 HERE6=2001:db8::1
storage=tests/vm/lib/storage scsi=tests/vm/lib/scsi
installed=$(modinfo -n swroce)

has_gids() { [[ $(swroce status swr0) == *$HERE6* ]]; }

add_swr0() {
	ip -batch - <<-EOF
		link add wire up type dummy
		address add $HERE/24 dev wire
		address add $HERE6/64 dev wire nodad
	EOF
	rdma link add swr0 type swroce netdev wire
	eventually has_gids
}

# The fix that reload has just printed must be doctor's too. Runs it.
follow_advice() {
	local fix

	fix=$(sed -n 's/^    fix: //p' <<<"$output")
	exits 1 swroce doctor --only targets
	contains "$output" "fault    targets: the $1 has lost its RDMA listener"$'\n'"    fix: $fix"
	sh -ec "$fix"
	exits 0 swroce doctor --only targets
}

not_loaded() {
	exits 0 swroce reload
	contains "$output" "the module is not loaded"
}

# One device has moved to its netdev's namespace, and one has stayed in ours.
exclusive_mode() {
	local before

	rdma system set netns exclusive
	link_in red swr_red 198.51.100.1
	link_in green swr_green 198.51.100.2
	rdma dev set swr_red netns red
	ip netns exec red swroce set swr_red gso never
	ip netns exec green swroce set swr_green ecn 0
	before=$(state red green)
	ip netns exec red rping -s -a 198.51.100.1 &
	eventually ip netns exec red sh -c 'rdma resource show cm_id | grep LISTEN'
	exits 1 swroce reload
	contains "$output" "swr_red is used by process $! (rping)"
	exits 0 ip netns exec green swroce reload --force
	kill $! || true
	equal "$(state red green)" "$before"
	ip -all netns delete
	eventually rdma system set netns shared
}

# As the scripts that set it do: the folder is gone again.
cm_default_without_its_folder() {
	local folder=/sys/kernel/config/rdma_cm/swr_tos

	modprobe rdma_cm
	mountpoint -q /sys/kernel/config || mount -t configfs configfs /sys/kernel/config
	ip link add tos up type dummy
	rdma link add swr_tos type swroce netdev tos
	mkdir $folder && echo 106 >$folder/ports/1/default_roce_tos && rmdir $folder
	swroce reload
	mkdir $folder
	equal "$(<$folder/ports/1/default_roce_tos)" 106
	rmdir $folder
	rdma link delete swr_tos
}

moved_from_its_netdev() {
	eventually rdma system set netns exclusive
	ip netns add blue
	ip link add stays up type dummy
	rdma link add swr_blue type swroce netdev stays
	rdma dev set swr_blue netns blue
	exits 1 swroce reload
	contains "$output" "add its own again in namespace blue"
	ip link delete stays
	ip netns delete blue
	eventually rdma system set netns shared
}

applies_without_run() {
	ip link add plain up type dummy
	echo "swr_plain plain" >"$scratch/links"
	unshare -m sh -c "mount -t tmpfs -o ro none /run && $(readlink -f "$(command -v swroce)") apply --file $scratch/links"
	rdma link delete swr_plain
}

unnamed_namespace() {
	local held

	link_in hidden swr_hidden 198.51.100.1
	exec {held}</run/netns/hidden
	ip netns delete hidden
	swroce reload --json | json_says "it['reloaded'] and not it['errors'] and
		[l['result'] for l in it['links'] if l['device'] == 'swr_hidden'] == ['restored']"
	contains "$(nsenter --net=/proc/self/fd/$held swroce status)" "swr_hidden: ACTIVE on eth0"
	rdma link delete swr_hidden
}

# Only a socket keeps this namespace, and nothing can enter it by that.
unreachable_namespace() {
	link_in lost swr_lost 198.51.100.1
	perl -MSocket -e 'require "syscall.ph"; open(THERE, "/run/netns/lost"); open(BACK, "/proc/1/ns/net");
		syscall(SYS_setns(), fileno THERE, 0); socket(S, AF_INET, SOCK_DGRAM, 0);
		syscall(SYS_setns(), fileno BACK, 0); close THERE; $0 = "holds"; sleep' &
	eventually grep -q holds /proc/$!/comm
	ip netns delete lost
	exits 1 swroce reload
	contains "$output" "swr_lost cannot be brought back"
	[[ -e /sys/class/infiniband/swr_lost ]]
	exits 1 swroce reload --force
	kill $!
	contains "$output" "swr_lost is not back"
	contains "$output" "swr0 on wire: restored"
}

keeps_what_others_set() {
	local tos=/sys/kernel/config/rdma_cm/swr0/ports/1/default_roce_tos limit=/sys/fs/cgroup/tight/rdma.max

	mount -t cgroup2 none /sys/fs/cgroup
	echo +rdma >/sys/fs/cgroup/cgroup.subtree_control
	mkdir /sys/fs/cgroup/tight /sys/kernel/config/rdma_cm/swr0
	echo "swr0 hca_handle=3" >$limit
	echo 104 >$tos
	echo -n "rack 7" >/sys/class/infiniband/swr0/node_desc
	swroce fault swr0 drop
	ip address add 192.0.2.9/24 dev wire
	eventually sh -c 'swroce status | grep 192.0.2.9'
	exits 0 swroce reload
	ip address delete 192.0.2.9/24 dev wire
	contains "$output" "swr0: the faults of swroce fault are gone (1)"
	contains "$output" "swr0: 192.0.2.9 was GID "
	equal "$(cat $limit $tos /sys/class/infiniband/swr0/node_desc)" \
		$'swr0 hca_handle=3 hca_object=max \n104\nrack 7'
}

broken_module() {
	local before

	before=$(module_instance)
	head -c 4096 "$installed" >"$scratch/short.ko"
	cp "$installed" "$scratch/foreign.ko"
	perl -pi -e 's/(vermagic=\S+ )SMP/$1XXX/' "$scratch/foreign.ko"
	for file in short foreign; do
		exits 1 unshare --mount sh -c "mount --bind $scratch/$file.ko $installed && swroce reload --force"
		[[ $output == *"would not load"* || $output == *"no swroce module is installed"* ]]
	done
	contains "$output" "Invalid module format"
	exits 1 swroce reload colour=red
	contains "$output" "no parameter called colour"
	exits 2 swroce reload now
	exits 1 unshare --pid --fork --mount-proc swroce reload
	contains "$output" "takes root, on the host"
	equal "$(module_instance)" "$before"
}

bad_parameter() {
	local before

	before=$(state)
	exits 1 swroce reload max_rd_atomic=999
	contains "$output" "does not load with max_rd_atomic=999"
	equal "$(state)" "$before"
}

load_fails() {
	swroce set swr0 gso never
	install -D /dev/stdin /run/modprobe.d/test.conf <<<"install swroce false"
	exits 1 swroce reload
	rm /run/modprobe.d/test.conf
	[[ $output == *"swr0 on wire is not back: "*"gso never"* ]]
	rdma link add swr0 type swroce netdev wire
	eventually has_gids
}

nvme_mounted() {
	$storage nvme_serve $HERE
	$storage nvme_connect $HERE
	modprobe ext4
	mkfs.ext4 -q /dev/nvme0n1
	mount --mkdir /dev/nvme0n1 /run/disk
	exits 0 swroce doctor --only targets
	exits 1 swroce reload
	[[ $output == *"swr0 is used by the kernel's nvme_rdma: "[1-9]" connections"* ]]
	[[ $output == *"the kernel's nvmet_rdma: "*"listens at $HERE port 4420"* ]]
	head -c 1M /dev/urandom | tee /run/disk/file >"$scratch/written"
	umount /run/disk
}

nvme_forced() {
	exits 1 swroce reload --force
	contains "$output" "swr0 on wire: restored"
	follow_advice "NVMe-oF target at $HERE port 4420"
	$storage nvme_connect $HERE
	mount /dev/nvme0n1 /run/disk
	cmp "$scratch/written" /run/disk/file
	umount /run/disk
	$storage nvme_disconnect
	$storage nvme_stop
}

# iser_target ADDRESS PORTAL
iser_target() {
	$scsi iser_serve "$2"
	exits 0 swroce doctor --only targets
	exits 1 swroce reload
	contains "$output" "the kernel's ib_isert: listens at $1 port 3260"
	exits 1 swroce reload --force
	follow_advice "iSER target at $1 port 3260"
	$scsi iser_connect "$2"
	$scsi iser_disconnect
	$scsi iser_stop
}

nfs_server() {
	$storage nfs_serve
	exits 0 swroce reload
	$storage nfs_mount $HERE
	exits 1 swroce reload
	contains "$output" "the kernel's rpcrdma: 2 connections"
	umount /run/mount-point
}

smc_needs_v1() {
	modprobe smc
	exits 0 swroce doctor --only smc
	contains "$output" "warning  smc: SMC-R needs RoCE v1"
	mkdir -p /etc/modprobe.d
	sh -ec "${output#*fix: }"
	exits 0 swroce doctor --only smc
	contains "$output" "ok       smc: RoCE v1 is on"
	rm /etc/modprobe.d/swroce-roce-v1.conf
	swroce reload
	equal "$(<$PARAMETERS/roce_v1)" Y
	swroce reload roce_v1=0
	equal "$(<$PARAMETERS/roce_v1)" N
}

# What doctor says of it is so.
loopback_fails() {
	local status=0

	timeout 60 rping -s -C 1 &
	eventually listens rping
	timeout 20 rping -c -a 127.0.0.1 -C 1 || status=$?
	at_least $status 1 "the exit status of rping"
	timeout 20 rping -c -a $HERE -C 1
	wait $!
}

modprobe -a dummy rdma_ucm
mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
check "with no module loaded there is nothing to do" not_loaded
check "in exclusive mode each device returns to its namespace" exclusive_mode
check "a device that was moved from its netdev has its addresses named" moved_from_its_netdev
check "an rdma_cm default comes back though its folder was gone" cm_default_without_its_folder
check "apply works where /run is read-only" applies_without_run
add_swr0
check "a namespace that only an open file holds" unnamed_namespace
check "a namespace that cannot be entered is named" unreachable_namespace
check "what others set for a device is kept, and what is not is named" keeps_what_others_set
check "a module that would not load is found out first" broken_module
check "a refused parameter leaves the old ones" bad_parameter
check "a load that fails names each link and its settings" load_fails
check "a mounted NVMe-oF disk stops it" nvme_mounted
check "forced, it names the NVMe-oF target, and the fix works" nvme_forced
$scsi disk_create
$scsi iscsid_start
check "the same for iSER" iser_target $HERE $HERE
check "the same for iSER over IPv6" iser_target $HERE6 "[$HERE6]"
check "SMC-R without roce_v1 is named, and the fix works" smc_needs_v1
check "rdma_cm does not connect to 127.0.0.1" loopback_fails
check "the NFS server listens again by itself, and a mount stops it" nfs_server
finish
