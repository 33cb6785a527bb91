#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# A host that has booted without IPv6.
# long vm 6.1: --kernel 6.1 --bare --append ipv6.disable=1
# vm 6.12: --kernel 6.12 --bare --append ipv6.disable=1
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh
. tests/vm/lib/tools.sh

device=([a]=swr0 [b]=swr1) netdev=([a]=veth0 [b]=veth1) namespace=([b]=far)

add_links() {
	local end

	[[ ! -e /proc/net/if_inet6 ]]
	modprobe rdma_ucm
	ip netns add far
	ip link add veth0 type veth peer name veth1 netns far
	for end in a b; do
		on $end ip link set lo up
		on $end ip link set "${netdev[$end]}" up
		on $end ip address add "${address[${end}4]}/24" dev "${netdev[$end]}"
		on $end rdma link add "${device[$end]}" type swroce netdev "${netdev[$end]}"
	done
}

check "links are added" add_links
check_tool "rping -V over IPv4" run_rping a b 4 20001 5
check "rmmod is clean" unloads_cleanly
finish
