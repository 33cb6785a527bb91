#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Routers, filters and changes: the cases of tests/networks/ that netdevs.sh and roce-v1.sh leave.
# vm 6.12: --kernel 6.12 --bare
# long vm 6.1: --kernel 6.1 --bare
. tests/vm/lib/suite.sh

modprobe -a swroce rdma_ucm
others='Netdev.*:*/Nic.*:SameHost.*:Containers.*:ExclusiveMode.*:SharedDeviceLong.*:SharedByIpvlan.*'
gtest build/tests/networks/networks-test --gtest_filter="-$others:RoceV1.*"
check "rmmod is clean" rmmod swroce
finish
