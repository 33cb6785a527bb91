# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # the variables come from /run/vm/settings
# What every topology does to make a link and an RDMA device on it.
set -euo pipefail
# shellcheck source=/dev/null
. /run/vm/settings

MTU=4200

# prepare MODULE...
prepare() {
	local scope

	for scope in all default; do
		echo 0 >/proc/sys/net/ipv4/conf/$scope/rp_filter
		echo 0 >/proc/sys/net/ipv6/conf/$scope/accept_dad
		echo 1 >/proc/sys/net/ipv6/conf/$scope/keep_addr_on_down
	done
	modprobe -a rdma_ucm "${driver/rxe/rdma_rxe}" "$@"
}

# address NETDEV NUMBER [IPV6-PEER]: commands for ip -batch.
address() {
	echo "link set $1 mtu $MTU up"
	echo "address add 192.0.2.$2/24 dev $1"
	echo "address add 2001:db8::$2${3:+ peer $3}/64 dev $1 nodad"
}

# A capture should hold single packets.
segment_for_capture() {
	[[ -z $capture ]] || ethtool -K "$1" tx-udp-segmentation off tso off gso off
}

has_gids() {
	local port=/sys/class/infiniband/$1/ports/1 four six

	read -r four <"$port/gids/1" && read -r six <"$port/gids/2" &&
		[[ $four == *:ffff:c000:* && $six == 2001:0db8:* ]]
}

# finish_device DEVICE
finish_device() {
	local deadline=$((SECONDS + 30))

	until has_gids "$1"; do
		((SECONDS < deadline)) || { echo "$1 got no GIDs for its addresses" >&2; exit 1; }
		sleep 0.05
	done
	[[ -z $strict ]] || swroce set "$1" strict 1
}

# add_device DEVICE NETDEV
add_device() {
	segment_for_capture "$2"
	rdma link add "$1" type "$driver" netdev "$2"
	finish_device "$1"
}
