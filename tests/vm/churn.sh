#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# $CYCLES rdma_cm connections, with kill -9 among them. make churn runs it long.
# long vm debug: --kernel debug --memory 2G --timeout 1400
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh

same_resources() { equal "$(rdma resource show)" "$resources"; }

use_veth
resources=$(rdma resource show)
gtest build/tests/soak/soak-test --gtest_filter=Churn.ConnectCycles
check "no object is left" same_resources
check "no packet was rejected" nothing_rejected a b
check "rmmod is clean, and kmemleak finds nothing" unloads_cleanly
finish
