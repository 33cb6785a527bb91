#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# swroce status, top, apply and reload. reload.sh has the slow cases of the last.
# vm 6.1: --kernel 6.1
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh
. tests/vm/lib/tools.sh
. tests/vm/lib/admin.sh

file=$scratch/links

status_agrees_with_verbs() {
	exits 0 swroce status swr1
	contains "$output" "swr1: ACTIVE on veth1, MTU 4200, path MTU 4096"
	contains "$output" "GID ${gid_index[b4]}   192.0.2.2"
	contains "$output" "GID ${gid_index[b6]}   2001:db8::2"
	[[ $output != *swr0* ]]
	swroce status --json | json_says "[d['device'] for d in it] == ['swr0', 'swr1'] and
		{'index': ${gid_index[a4]}, 'address': '192.0.2.1', 'netdev': 'veth0',
			'foreign': False} in it[0]['gids']"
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
		second two gso never max_window 1
		later absent
		first one gso never
	EOF
	exits 1 swroce apply --file "$file"
	contains "$output" "$file:1: veth0 already has the device swr0"
	contains "$output" "$file:2: cannot add swr1 on three: another RDMA device has that name"
	contains "$output" "$file:3: cannot add small on tiny: the netdev cannot carry RoCE: tiny has an MTU"
	contains "$output" "$file:4: max_window must be from 64 to 262144, not 1"
	[[ ! -e /sys/class/infiniband/second ]]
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

# Only the kernel can refuse the last line. lib/reload-released has such a line for a new device.
applies_whole_lines() {
	local before holder

	before=$(swroce set first)
	echo "first one gso always max_window 1" >"$file"
	exits 1 swroce apply --file "$file"
	equal "$(swroce set first)" "$before"

	unshare --map-root-user --net sleep 600 &
	holder=$!
	eventually grep -q sleep /proc/$holder/comm
	ip link add inner netns $holder type dummy
	echo "inner inner gso never strict 1" >"$file"
	nsenter --target $holder --net swroce apply --file "$file"
	echo "inner inner gso always poll_ms 1" >"$file"
	exits 1 nsenter --target $holder --net --user swroce apply --file "$file"
	contains "$output" "poll_ms needs CAP_NET_ADMIN"
	contains "$(nsenter --target $holder --net swroce set inner --json)" '"gso":"never"'
	rdma link delete inner
	kill $holder
}

# As udev runs it, which keeps nothing but the exit status and the system log.
names_mistyped_lines() {
	local line

	perl -MSocket -e '$| = 1; socket(S, AF_UNIX, SOCK_DGRAM, 0); bind(S, sockaddr_un("/dev/log"));
		print "$_\n" while defined recv(S, $_, 999, 0)' >"$scratch/log" &
	eventually test -S /dev/log
	for line in "second two gso nevr" "second,two" "second gso never"; do
		echo "$line" >"$file"
		exits 1 swroce apply --file "$file" two
		contains "$output" "$file:1: "
	done
	eventually grep -q "swroce: $file:1: gso must be auto, always or never, not 'nevr'" "$scratch/log"
	kill $!
	rm /dev/log
	[[ ! -e /sys/class/infiniband/second ]]

	printf '%s\n' "second two gso nevr" "first one" >"$file"
	exits 0 swroce apply --file "$file" one
}

names_vlan_lines() {
	ip link add tagged link two type vlan id 7
	echo "second tagged" >"$file"
	exits 1 swroce apply --file "$file" tagged
	contains "$output" "tagged is a VLAN; name two, whose device serves its VLANs"
}

json_takes_any_name() {
	local name=$'caf\xe9\xc3\xa9"'

	ip link add "$name" type dummy
	rdma link add $'odd\xff' type swroce netdev "$name"
	swroce status --json | json_says "(r'odd\xff', r'caf\xe9' + chr(233) + chr(34)) in
		[(d['device'], d['netdev']) for d in it]"
	swroce set --json | json_says "r'odd\xff' in it"
	ip link delete "$name"
}

status_lists_other_namespaces() {
	link_in blue swr_blue 198.51.100.1
	exits 0 swroce status
	contains "$output" "swr_blue: ACTIVE on eth0 in namespace blue, MTU 1500"
	swroce status --json swr_blue | json_says "it[0]['namespace'] == 'blue' and
		'198.51.100.1' in [g['address'] for g in it[0]['gids'] if not g['foreign']]"
	[[ $(ip netns exec blue swroce status) != *swr0* ]]
}

reload_refuses() {
	local before

	before=$(rdma dev)
	ip netns exec blue rping -s -a 198.51.100.1 -p 7000 &
	eventually listens rping
	exits 1 swroce reload
	kill $!
	contains "$output" "swr_blue is used by process $! (rping): listens at 198.51.100.1 port 7000"
	contains "$output" "nothing was changed"

	exits 1 unshare --mount sh -c 'mount -t tmpfs none /lib/modules && swroce reload --force'
	contains "$output" "no swroce module is installed"
	equal "$(rdma dev)" "$before"
}

reload_keeps_everything() {
	local before family

	ip link delete absent
	ip link delete one
	ip netns exec blue swroce set swr_blue gso never poll_ms 5
	swroce set swr1 max_window 128
	echo 32 >$PARAMETERS/max_rd_atomic
	eventually test ! -e /sys/class/infiniband/first
	before=$(state blue) family=$(module_instance)
	exits 0 swroce reload
	contains "$output" "swr_blue on eth0 in namespace blue: restored"
	[[ $(module_instance) != "$family" ]]
	equal "$(state blue)" "$before"
	find_gids
	run_rping a b 4 64 3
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
check "a line applies whole or not at all" applies_whole_lines
check "apply NETDEV fails on a mistyped line, and logs it" names_mistyped_lines
check "apply says why a VLAN takes no device" names_vlan_lines
check "JSON is valid with names that are not UTF-8" json_takes_any_name
check "status lists the devices of other namespaces" status_lists_other_namespaces
check "reload changes nothing under a user, or with no module to load" reload_refuses
check "reload brings back links, settings and parameters" reload_keeps_everything
finish
