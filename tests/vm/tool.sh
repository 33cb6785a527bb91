#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# swroce status, top and apply.
# vm 6.1: --kernel 6.1
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh
. tests/vm/lib/tools.sh

file=$scratch/links

# json_says ASSERTION: of "it", the JSON on standard input.
json_says() {
	/usr/bin/python3 -S -c "import json, sys; it = json.load(sys.stdin); assert ($1), it"
}

status_agrees_with_verbs() {
	exits 0 swroce status swr1
	contains "$output" "swr1: ACTIVE on veth1, MTU 4200, path MTU 4096"
	contains "$output" "GID ${gid_index[b4]}   192.0.2.2"
	contains "$output" "GID ${gid_index[b6]}   2001:db8::2"
	[[ $output != *swr0* ]]
	swroce status --json | json_says "[d['device'] for d in it] == ['swr0', 'swr1'] and
		{'index': ${gid_index[a4]}, 'address': '192.0.2.1', 'netdev': 'veth0'} in it[0]['gids']"
}

shows() { [[ $(swroce status "$1") == *"$2"* ]]; }

status_follows_netdev() {
	local mtu

	ip link add spare type dummy
	rdma link add spare type swroce netdev spare
	shows spare "spare: DOWN on spare"
	for mtu in 1107 1108; do
		ip link set spare up mtu $mtu
		shows spare "path MTU $(ibv_devinfo -d spare | awk '/active_mtu/ { print $2 }')"
	done
	ip link add tagged link spare up type vlan id 7
	ip address add 198.51.100.1/24 dev tagged
	eventually shows spare "198.51.100.1 on tagged"
	ip link delete spare
}

status_of_nothing() {
	exits 1 unshare --net swroce status
	contains "$output" "no swroce device has its netdev in this namespace"
	equal "$(unshare --net swroce status --json)" "[]"
	exits 1 swroce status swr9
}

carrying() { (($(counters b rx_packets) > 100)); }

# Leaves a stream of WRITEs from a to b running.
start_traffic() {
	local test=(ib_write_bw -F -D 600 -t 4 -p "$port")

	"${test[@]}" -d swr1 -x "${gid_index[b4]}" >/dev/null 2>&1 &
	sink=$!
	eventually tcp_listens b
	"${test[@]}" -d swr0 -x "${gid_index[a4]}" localhost >/dev/null 2>&1 &
	source=$!
	eventually carrying
}

top_shows_traffic() {
	local before most

	before=$(counters a tx_packets)
	swroce top --json --count 1 --interval 2 swr0 >"$scratch/top"
	most=$((($(counters a tx_packets) - before) / 2))
	json_says "len(it) == 1 and $most / 10 < it[0]['per_second']['tx_packets'] <= $most and
		[(q['type'], q['state'], q['owner']) for q in it[0]['qps'] if q['pid'] == $source] ==
		[('RC', 'RTS', 'ib_write_bw')]" <"$scratch/top"

	exits 0 swroce top --count 2 --interval 0.5
	equal "$(grep -cE "^swr1 +[0-9]+ +RC RT.* $sink ib_write_bw$" <<<"$output")" 2
	contains "$output" "[ib_core]"
}

top_shows_qp_figures() {
	swroce top --json --count 1 swr0 | json_says "(q := it[0]['qps'][0])['pid'] == $source and
		q['window'] > 0 and q['rtt_us'] is not None and q['rate_mbps'] is not None and
		q['per_second']['tx_bytes'] > 0 and it[0]['per_second']['tx_bytes'] > 0"
}

top_names_drops() {
	(while echo -n junk >/dev/udp/192.0.2.2/4791; do sleep 0.1; done) &
	exits 0 swroce top --count 1 --interval 2 swr1
	kill $!
	contains "$output" "dropped: rx_malformed "
	at_least "$(awk '$1 == "swr1" { print $NF; exit }' <<<"$output")" 1 "drops a second"
}

# The server makes a QP of each kind, and then waits for a client.
top_names_xrc_qps() {
	local server

	ibv_xsrq_pingpong -d swr1 -g "${gid_index[b4]}" -p "$port" >/dev/null 2>&1 &
	server=$!
	eventually tcp_listens b
	swroce top --json --count 1 --interval 0.1 swr1 >"$scratch/top"
	exits 0 swroce top --count 1 --interval 0.1 swr1
	kill $server
	json_says "sorted(q['type'] for q in it[0]['qps']) == ['GSI', 'XRC_INI', 'XRC_TGT']" <"$scratch/top"
	contains "$output" " XRC_INI INIT "
	contains "$output" " XRC_TGT INIT "
}

applies_links() {
	ip -batch - <<-EOF
		link add one type dummy
		link add two type dummy
		link add three type dummy
		link add tiny mtu 300 type dummy
	EOF
	cat >"$file" <<-EOF
		other veth0
		swr1 three
		small tiny
		second two max_window 1
		later absent
		first one gso never
	EOF
	exits 1 swroce apply --file "$file"
	contains "$output" "$file:1: veth0 already has the device swr0"
	contains "$output" "$file:2: cannot add swr1 on three: another RDMA device has that name"
	contains "$output" "$file:3: cannot add small on tiny: the netdev cannot carry RoCE"
	contains "$output" "$file:4: second: max_window must be from 64 to 262144"
	contains "$output" "later on absent: waiting"
	contains "$output" "first on one: added"
	contains "$(swroce set first --json)" '"gso":"never"'
}

applies_one_netdev() {
	swroce set first gso auto
	ip link add absent type dummy
	exits 0 swroce apply --file "$file" absent
	equal "$output" "later on absent: added"
	contains "$(swroce set first --json)" '"gso":"auto"'
	swroce apply --json --file "$file" one |
		json_says "it == {'links': [{'device': 'first', 'netdev': 'one', 'result': 'present'}],
			'errors': []}"
	contains "$(swroce set first --json)" '"gso":"never"'
}

use_veth
check "status gives the GID indices that libibverbs has" status_agrees_with_verbs
check "status follows a netdev's state, MTU and VLANs" status_follows_netdev
check "status without a device" status_of_nothing
check "top names the types of XRC QPs" top_names_xrc_qps
start_traffic
check "top shows the rate of a device, and its QPs" top_shows_traffic
check "top shows the figures of a QP" top_shows_qp_figures
kill $sink $source
check "top names the reason for drops" top_names_drops
check "apply adds what it can, and names each line that fails" applies_links
check "apply NETDEV touches that link alone" applies_one_netdev
finish
