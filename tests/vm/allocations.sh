#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Each allocation fails in turn as the module loads and a link is added. verbs.sh has the verbs.
# long vm debug: --kernel debug --memory 2G --timeout 2400
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh

use_veth
gtest build/tests/verbs/faults-test --gtest_filter='*.LoadModule:*.AddLink'
check "rmmod is clean, and kmemleak finds nothing" unloads_cleanly
finish
