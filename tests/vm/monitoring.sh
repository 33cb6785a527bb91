#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The standard counters and sysfs attributes, and the programs that read them.
# long vm 6.1: --kernel 6.1
# long vm 6.12: --kernel 6.12
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh
. tests/vm/lib/tools.sh
. tests/vm/lib/consumers.sh

PATH=$PWD/build/unpacked/usr/bin:$PATH

# standard END NAME...
standard() {
	local name values=()

	for name in "${@:2}"; do
		values+=("$(<"/sys/class/infiniband/${device[$1]}/ports/1/counters/$name")")
	done
	echo "${values[*]}"
}

# pingpong CLIENT SERVER PROGRAM OPTION...
pingpong() {
	local common=(timeout 60 "${@:3}" -e -n 10 -p "$port")

	"${common[@]}" -d "${device[$2]}" -g "${gid_index[${2}4]}" &
	eventually tcp_listens "$2"
	"${common[@]}" -d "${device[$1]}" -g "${gid_index[${1}4]}" 127.0.0.1
	wait $!
}

# With its BTH, DETH and ICRC, each datagram has 256 words.
counts_datagrams() {
	local end

	pingpong a b ibv_ud_pingpong -s 1000
	for end in a b; do
		equal "$(standard $end port_{xmit,rcv}_data)" "2560 2560"
		equal "$(standard $end {port,unicast,multicast}_{xmit,rcv}_packets)" "10 10 10 10 0 0"
	done
}

counts_multicast() {
	run_mckey a b
	equal "$(standard a {port,unicast,multicast}_xmit_packets)" "20 10 10"
	equal "$(standard b {port,unicast,multicast}_rcv_packets)" "20 10 10"
}

# A SEND has 16 bytes around its payload, and an ACK has 20.
counts_the_direct_path() {
	local before after packets around

	read -ra before <<<"$(standard b port_xmit_{packets,data} port_rcv_data) $(counters b tx_bytes)"
	pingpong b b ibv_rc_pingpong -s 4096 -m 1024
	read -ra after <<<"$(standard b port_xmit_{packets,data} port_rcv_data) $(counters b tx_bytes)"
	packets=$(((after[3] - before[3]) / 1024))
	around=$((16 * packets + 20 * (after[0] - before[0] - packets)))
	at_least $packets 80 "packets with a payload"
	equal $((4 * (after[1] - before[1]))) $((1024 * packets + around))
	equal $((after[2] - before[2])) $((after[1] - before[1]))
}

counts_errors() {
	equal "$(standard a port_rcv_errors port_xmit_discards link_downed)" "0 0 0"
	echo short >"/dev/udp/${address[a4]}/4791"
	eventually equal_now 1 standard a port_rcv_errors

	nft -f - <<-EOF
		add table ip wall
		add chain ip wall output { type filter hook output priority 0; }
		add rule ip wall output udp dport 4791 drop
	EOF
	timeout 60 mckey -m 239.1.2.3 -C 10 -S 1000 -b "${address[a4]}" -s
	nft delete table ip wall
	equal "$(standard a port_xmit_discards)" 10

	ip link set "${netdev[a]}" down
	ip link set "${netdev[a]}" up
	equal "$(standard a link_downed)" 1
	eventually equal_now "4: ACTIVE" cat /sys/class/infiniband/swr0/ports/1/state
}

# equal_now EXPECTED COMMAND...
equal_now() { [[ $("${@:2}") == "$1" ]]; }

ibstat_describes() {
	local version

	version=$(</sys/class/infiniband_verbs/uverbs0/abi_version).0.0
	exits 0 ibstat swr0
	contains "$output" "CA type: swroce"
	contains "$output" "Firmware version: $version"
	contains "$output" "Hardware version: 0"
	contains "$output" "State: Active"
	contains "$output" "Link layer: Ethernet"
	contains "$(ibv_devinfo -d swr0 | grep fw_ver)" "$version"
}

# So far swr0 has sent ten datagrams of 1,024 bytes, and ten with immediate data of 1,028.
node_exporter_reports() {
	local labels='{device="swr0",port="1"}' metrics

	prometheus-node-exporter --web.listen-address=127.0.0.1:9100 --collector.disable-defaults \
		--collector.infiniband >"$scratch/exporter" 2>&1 &
	eventually curl -fso "$scratch/metrics" --noproxy '*' http://127.0.0.1:9100/metrics
	kill $!
	metrics=$(grep infiniband "$scratch/metrics")$'\n'
	contains "$metrics" 'node_scrape_collector_success{collector="infiniband"} 1'
	contains "$metrics" 'node_infiniband_info{board_id="swroce",device="swr0",'
	contains "$metrics" "node_infiniband_port_data_transmitted_bytes_total$labels 20520"$'\n'
	contains "$metrics" "node_infiniband_multicast_packets_transmitted_total$labels 10"$'\n'
	contains "$metrics" "node_infiniband_link_downed_total$labels 1"$'\n'
	contains "$metrics" "node_infiniband_state_id$labels 4"$'\n'
}

parent_follows_a_rename() {
	equal "$(</sys/class/infiniband/swr0/parent)" veth0
	ip link set veth0 down
	ip link set veth0 name renamed
	equal "$(</sys/class/infiniband/swr0/parent)" renamed
}

use_veth
check "datagrams are counted to the word" counts_datagrams
check "multicast is counted apart" counts_multicast
check "the direct path counts as its packets would" counts_the_direct_path
check "bad packets, discards and a flap are counted" counts_errors
check "ibstat describes the device" ibstat_describes
check "node_exporter reports the counters" node_exporter_reports
check "parent is the netdev's present name" parent_follows_a_rename
check "rmmod is clean" unloads_cleanly
finish
