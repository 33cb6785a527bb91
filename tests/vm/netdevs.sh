#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Each kind of netdev, and containers; the cases are in tests/networks/.
# long vm 6.12: --kernel 6.12 --bare --nic virtio-net --nic e1000
# long vm 6.1: --kernel 6.1 --bare --nic virtio-net --nic e1000
. tests/vm/lib/suite.sh

cases='Netdev.*:*/Nic.*:SameHost.*:Containers.*:ExclusiveMode.*:SharedDeviceLong.*:SharedByIpvlan.*'

modprobe -a swroce rdma_ucm virtio_net e1000 tun
modprobe bonding max_bonds=0
modprobe dummy numdummies=0
gtest build/tests/networks/networks-test --gtest_filter="$cases"
check "rmmod is clean" rmmod swroce
finish
