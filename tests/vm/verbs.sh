#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The verbs, one behaviour at a time; the cases are in tests/verbs/.
# long vm 6.1: --kernel 6.1
# vm 6.12: --kernel 6.12
# long vm debug: --kernel debug --memory 2G --timeout 1200
# long vm kcsan: --kernel kcsan --memory 2G --timeout 3000
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh

nothing_logged() { equal "$(dmesg | grep -iE 'swroce|swr[01]|infiniband' || true)" ""; }

use_veth
dmesg --clear
gtest build/tests/verbs/verbs-test --gtest_filter='-LongRun.*:Removal.*'
# The debug kernel alone can fail allocations. allocations.sh has the slow cases.
if [[ $(uname -r) == *-debug ]]; then
	gtest build/tests/verbs/faults-test --gtest_filter='-*.LoadModule:*.AddLink'
fi
check "bad requests and limits log nothing" nothing_logged
gtest build/tests/verbs/verbs-test --gtest_filter='Removal.*'
check "rmmod is clean" unloads_cleanly
finish
