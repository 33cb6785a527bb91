#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# 100 times nvme discover. The debug kernel has no NVMe.
# long vm 6.12: --kernel 6.12 --timeout 1200
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh

PATH=$PWD/build/unpacked/sbin:$PWD/build/unpacked/usr/sbin:$PATH

no_trouble() {
	equal "$(dmesg | grep -iE 'stale|nvme.*(reject|error|fail|timeout|timed out)' || true)" ""
}

use_veth
modprobe nvme-rdma
tests/vm/lib/storage nvme_serve "${address[b4]}"
gtest build/tests/soak/soak-test --gtest_filter=Churn.NvmeDiscover
check "no connection was stale, refused or broken" no_trouble
check "rmmod is clean under a listening target" unloads_cleanly
finish
