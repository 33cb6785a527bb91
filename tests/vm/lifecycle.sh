#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Loading, adding and removing links, refusals, and unloading.
# long vm 6.1: --kernel 6.1 --bare
# vm 6.12: --kernel 6.12 --bare
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh
. tests/vm/lib/tools.sh

add() { rdma link add "$1" type swroce netdev "$2"; }
port_open() { [[ $("$@" ss -Hlun sport = :4791) ]]; }
port_closed() { ! port_open "$@"; }
gone() { [[ ! -e /sys/class/infiniband/$1 ]]; }

# refused NETDEV ERRNO-TEXT CAUSE
refused() {
	local log

	dmesg --clear
	output=$(add refused "$1" 2>&1) && fail "a link was added on $1"
	contains "$output" "$2"
	log=$(dmesg --notime | grep swroce)
	[[ $log == "swroce: $1: "*"$3"* && $log != *$'\n'* ]] || fail "the log says: $log"
	gone refused
}

loads_on_demand() {
	[[ ! -e /sys/module/swroce ]]
	add first dummy_a
	contains "$(rdma link show first/1)" "state ACTIVE"
	port_open
}

port_follows_devices() {
	add second dummy_b
	rdma link delete first
	port_open
	rdma link delete second
	eventually port_closed
}

# port_taken ADDRESS
port_taken() {
	local holder

	/usr/bin/python3 -S - "$1" <<-EOF &
		import signal, socket, sys
		holder = socket.socket(socket.AF_INET6 if ":" in sys.argv[1] else socket.AF_INET,
		                       socket.SOCK_DGRAM)
		holder.bind((sys.argv[1], 4791))
		signal.pause()
	EOF
	holder=$!
	eventually port_open
	refused dummy_a "Address already in use" "UDP port 4791 is in use"
	kill $holder
	eventually port_closed
	add retried dummy_a
	rdma link delete retried
	eventually port_closed
}

port_taken_by_rxe() {
	modprobe rdma_rxe
	refused dummy_a "Address already in use" "UDP port 4791 is in use"
	rmmod rdma_rxe
}

second_device_refused() {
	add first dummy_a
	refused dummy_a "File exists" "already has"
	rdma link delete first
}

foreign_vlan_refused() {
	ip netns add owner
	ip -n owner link add parent up type dummy
	ip -n owner link add lent link parent netns $$ type vlan id 7
	refused lent "Invalid argument" "ip link add NAME link lent type macvlan"
	ip netns delete owner
}

smallest_mtu() {
	ip link add tiny up mtu 339 type dummy
	refused tiny "Invalid argument" MTU
	ip link set tiny mtu 340
	add tiny tiny
	contains "$(ibv_devinfo -d tiny | grep active_mtu)" 256
	rdma link delete tiny
}

follows_netdev() {
	ip link add fleeting up type dummy
	add fleeting fleeting
	ip link set fleeting down
	eventually grep -q DOWN /sys/class/infiniband/fleeting/ports/1/state
	ip link set fleeting up
	eventually grep -q ACTIVE /sys/class/infiniband/fleeting/ports/1/state
	ip link delete fleeting
	eventually gone fleeting
}

follows_namespace() {
	eventually port_closed
	ip netns add brief
	ip -n brief link add inner up type dummy
	port_closed ip netns exec brief
	ip netns exec brief rdma link add inner type swroce netdev inner
	port_open ip netns exec brief
	port_closed
	ip netns delete brief
	eventually gone inner
}

carrying() { (($(counters b rx_packets) > 1000)); }

unloads_under_traffic() {
	local test=(ib_write_bw -F -D 600 -p "$port") server client

	ip netns exec b "${test[@]}" -d roce_b -x "${gid_index[b4]}" &
	server=$!
	eventually tcp_listens b
	ip netns exec a "${test[@]}" -d roce_a -x "${gid_index[a4]}" "${rendezvous[b]}" &
	client=$!
	eventually carrying
	unloads_cleanly
	kill $server $client || true
}

reloads() {
	modprobe swroce
	on a rdma link add roce_a type swroce netdev wire_a
	on b rdma link add roce_b type swroce netdev wire_b
	find_gids
	run_rping a b 4 20001 5
}

ip -batch - <<-EOF
	link add dummy_a up type dummy
	link add dummy_b up type dummy
	link add tagged link dummy_a up type vlan id 7
	link add red up type vrf table 7
EOF

check "rdma link add loads the module" loads_on_demand
check "port 4791 is open while there is a device" port_follows_devices
check "port 4791 taken over IPv4 is refused" port_taken 0.0.0.0
check "port 4791 taken over IPv6 is refused" port_taken ::1
check "port 4791 taken by rxe is refused" port_taken_by_rxe
check "a second device on a netdev is refused" second_device_refused
check "a VLAN is refused" refused tagged "Invalid argument" "type swroce netdev dummy_a"
check "a VLAN of another namespace's netdev is refused" foreign_vlan_refused
check "a VRF is refused" refused red "Invalid argument" "ip link show master red"
check "an MTU of 339 is refused and 340 is not" smallest_mtu
check "a device follows its netdev's state and end" follows_netdev
check "a device and its port stay with their namespace" follows_namespace
use_namespaces swroce
check_tool "rmmod is clean under traffic" unloads_under_traffic
check_tool "the module works when loaded again" reloads
check "rmmod is clean" unloads_cleanly
finish
