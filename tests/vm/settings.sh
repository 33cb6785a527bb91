#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# swroce set, and the netlink family behind it. The table in the manual is what is expected.
# long vm 6.1: --kernel 6.1
# vm 6.12: --kernel 6.12
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh
. tests/vm/lib/tools.sh

# Lines of NAME DEFAULT LOW HIGH [host]. For gso, LOW and HIGH are words.
table=$(awk -F '|' '/^\| `/ { print $2, $3, $4 }' Documentation/settings.md |
	sed 's/–/ /; s/[`*,]//g; s/ always / /')

# column N: each setting's name, and its Nth column.
column() { awk -v n="$1" '{ print $1, $n }' <<<"$table"; }
shown() { swroce set "$1" | tr -s ' '; }

defaults() { equal "$(shown swr0)" "$(column 2)"; }

doctor_knows_defaults() {
	install -D /dev/stdin /etc/swroce/links <<<"swr0 veth0"
	exits 0 swroce doctor --only links
	rm /etc/swroce/links
	contains "$output" "ok       links: every link"
}

takes_column() {
	column "$1" | xargs swroce set swr0
	equal "$(shown swr0)" "$(column "$1")"
	equal "$(shown swr1)" "$(column 2)"
	column 2 | xargs swroce set swr0
}

refuses_beyond_ranges() {
	local name low high

	while read -r name _ low high _; do
		[[ $name != gso ]] || continue
		exits 1 swroce set swr0 "$name" $((high + 1))
		equal "$output" "swroce: swr0: $name must be from $low to $high"
		((low == 0)) || exits 1 swroce set swr0 "$name" $((low - 1))
	done <<<"$table"
	exits 1 swroce set swr0 ecn 4294967296
	defaults
}

all_or_nothing() {
	exits 1 swroce set swr0 ecn 0 max_window 1 direct 0
	defaults
}

# misspelt MESSAGE WORD...
misspelt() {
	exits 2 swroce set swr0 "${@:2}"
	contains "$output" "$1"
}

refuses_bad_words() {
	misspelt "no setting called 'colour'" colour 1
	misspelt "ecn needs a value" ecn
	misspelt "ecn must be a whole number, not '1x'" ecn 1x
	misspelt "gso must be auto, always or never, not '1'" gso 1
	misspelt "ecn is given twice" ecn 0 ecn 1
}

prints_json() {
	contains "$(swroce set --json swr0)" '"gso":"auto","direct":1,'
	contains "$(swroce --json set)" '},"swr1":{"ecn":'
}

gso_takes_effect() {
	swroce set swr0 gso never
	run_perftest a b 4 ib_write_bw 65536 16
	equal "$(counters a tx_batches)" "$(counters a tx_packets)"
	swroce set swr0 gso auto
	port=$((port + 1))
	run_perftest a b 4 ib_write_bw 65536 16
	at_least "$(counters a tx_packets)" $(($(counters a tx_batches) + 100)) packets
}

needs_privilege() {
	local user=(setpriv --bounding-set -net_admin)

	contains "$("${user[@]}" swroce set swr0)" max_window
	exits 1 "${user[@]}" swroce set swr0 ecn 0
	contains "$output" "not permitted"
}

in_a_container() {
	local holder name value scope inside

	unshare --map-root-user --net sleep 600 &
	holder=$!
	eventually grep -q sleep /proc/$holder/comm
	inside=(nsenter --target "$holder" --user --net)
	ip link add inner netns $holder type dummy
	nsenter --target $holder --net rdma link add inner type swroce netdev inner

	exits 1 swroce set inner
	contains "$output" "no such swroce device in this network namespace"
	exits 1 "${inside[@]}" swroce set swr0 ecn 0
	equal "$("${inside[@]}" swroce set | grep :)" inner:
	while read -r name value _ _ scope; do
		[[ $scope ]] || continue
		exits 1 "${inside[@]}" swroce set inner "$name" "$value"
		contains "$output" "$name needs CAP_NET_ADMIN in the initial user namespace"
	done <<<"$table"
	grep -v host <<<"$table" | awk '{ print $1, $3 }' | xargs "${inside[@]}" swroce set inner
	nsenter --target $holder --net swroce set inner poll_ms 1
	kill $holder
}

# More than one message of a dump holds.
dumps_many() {
	local n

	ip netns add many
	for n in {1..40}; do echo "link add d$n type dummy"; done | ip -n many -batch -
	for n in {1..40}; do echo "link add many$n type swroce netdev d$n"; done |
		ip netns exec many rdma -b -
	equal "$(ip netns exec many swroce set | grep -c '^many')" 40
}

# perftest asks of each device as many READs as the other one allows.
reads_with_an_adapters_limit() {
	local parameter=/sys/module/swroce/parameters/max_rd_atomic default

	default=$(<$parameter)
	echo 16 >$parameter
	rdma link delete "${device[a]}"
	rdma link add "${device[a]}" type swroce netdev "${netdev[a]}"
	echo "$default" >$parameter
	find_gids
	run_perftest a b 4 ib_read_bw 65536 16
	contains "$output" "Outstand reads  : 16"
}

without_module() {
	rmmod swroce
	exits 1 swroce set swr0
	contains "$output" "the swroce module is not loaded"
}

use_veth
check "the defaults are the manual's" defaults
check "doctor knows the same defaults" doctor_knows_defaults
check "each takes its lowest value, on one device alone" takes_column 3
check "each takes its highest value, on one device alone" takes_column 4
check "a value beyond its range is refused with the range" refuses_beyond_ranges
check "one bad value stops the whole change" all_or_nothing
check "a bad name or value is explained" refuses_bad_words
check "--json" prints_json
check_tool "gso never sends single packets" gso_takes_effect
check_tool "stock ib_read_bw serves a client that allows 16 READs" reads_with_an_adapters_limit
check "reading is free and changing needs CAP_NET_ADMIN" needs_privilege
check "a container sees its own devices and cannot spend the host's resources" in_a_container
check "a long dump is complete" dumps_many
check "a missing module is named" without_module
finish
