#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Multicast across a bridge that forwards a group only to the ports that reported it.
# long vm 6.1: --kernel 6.1 --bare
# vm 6.12: --kernel 6.12 --bare
. tests/vm/lib/suite.sh

modprobe -a bridge veth rdma_ucm
sysctl -qw net.ipv4.conf.all.accept_local=1 net.ipv{4.conf.{all,default}.rp_filter,6.conf.default.accept_dad}=0
ip link add switch up type bridge mcast_snooping 1 mcast_query_response_interval 10
for end in 0 1; do
	ip -batch - <<-EOF
		link add veth$end up type veth peer name port$end
		link set port$end master switch up
		link set port$end type bridge_slave mcast_flood off
		address add 192.0.2.$((end + 1))/24 dev veth$end
		address add 2001:db8::$((end + 1))/64 dev veth$end nodad
	EOF
	rdma link add swr$end type swroce netdev veth$end
done
ip link set switch type bridge mcast_querier 1

gtest build/tests/verbs/verbs-test --gtest_filter='*/Multicast.*'
finish
