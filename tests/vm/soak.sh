#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Checked traffic with loss, link flaps, kill -9 and reloads, for $MINUTES. make soak runs it long.
# long vm debug: --kernel debug --bare --memory 2G --timeout 1400
# long vm kcsan: --kernel kcsan --bare --memory 2G --timeout 1400 --append slab_nomerge
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh

# Between two namespaces, traffic has no other way while the link is down.
device=([a]=swr0 [b]=swr1) namespace=([b]=far)
declare -A veth=([a]=veth0 [b]=veth1)

ip netns add far
ip link add veth0 type veth peer name veth1 netns far
for end in a b; do
	on $end sysctl -qw "net.ipv6.conf.${veth[$end]}."{accept_dad=0,keep_addr_on_down=1}
	on $end ip -batch - <<-EOF
		link set lo up
		link set ${veth[$end]} mtu 4200 up
		address add ${address[${end}4]}/24 dev ${veth[$end]}
		address add ${address[${end}6]}/64 dev ${veth[$end]} nodad
	EOF
done

gtest build/tests/soak/soak-test --gtest_filter='Soak.*'
check "rmmod is clean, and kmemleak finds nothing" unloads_cleanly
finish
