#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Each kind of netdev, and containers; the cases are in tests/networks/.
# vm 6.12: --kernel 6.12 --bare --nic virtio-net --nic e1000
. tests/vm/lib/suite.sh

cases='Netdev.*:*/Nic.*:SameHost.*:Containers.*:ExclusiveMode.*'

modprobe -a swroce rdma_ucm virtio_net tun
modprobe bonding max_bonds=0
modprobe dummy numdummies=0
if [[ ! -e /sys/module/e1000 ]] && ! modprobe -q e1000; then
	skip "e1000 carries RoCE" "this test kernel has no e1000 module"
	cases+='-*/E1000'
fi
gtest build/tests/networks/networks-test --gtest_filter="$cases"
check "rmmod is clean" rmmod swroce
finish
