#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Containers on the host's device, on the debug kernel, which has no ipvlan.
# long vm debug: --kernel debug --bare --memory 2G
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh

modprobe -a swroce rdma_ucm
gtest build/tests/networks/networks-test --gtest_filter='SharedDevice*'
check "rmmod is clean, and kmemleak finds nothing" unloads_cleanly
finish
