#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Stock tools between two network namespaces, and on one device.
# long vm 6.1: --kernel 6.1 --bare
# long vm 6.12: --kernel 6.12 --bare
# long vm debug: --kernel debug --bare --memory 2G --timeout 1200
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh
. tests/vm/lib/tools.sh

use_namespaces swroce
check_stock_tools "two namespaces" a b 4
check_tool "two namespaces, IPv6: rping" run_rping b a 6 20001 5
check_tool "two namespaces, IPv6: ibv_ud_pingpong" run_pingpong b a 6 ibv_ud_pingpong 2047 16
check_stock_tools "one device" a a 4
check_tool "one device, IPv6: rping" run_rping b b 6 20001 5
check "no packet was rejected" nothing_rejected a b
check "rmmod is clean" unloads_cleanly
finish
