#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Stock tools between two guests, over virtio-net.
# long vm 6.1: --kernel 6.1 --cpus 1 --peer tests/vm/lib/agent
# long vm strict: --kernel 6.12 --cpus 1 --strict --peer tests/vm/lib/agent
# long vm 6.12: --kernel 6.12 --cpus 1 --peer tests/vm/lib/agent
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh
. tests/vm/lib/tools.sh

use_two_guests
check_stock_tools "two guests" a b 4
check_tool "two guests, IPv6: rping" run_rping b a 6 20001 5
check_tool "two guests, IPv6: ib_write_bw" run_perftest b a 6 ib_write_bw 65536 16
check "no packet was rejected" nothing_rejected a
check "rmmod is clean in the peer" on b rmmod swroce
check "rmmod is clean" unloads_cleanly
release_peer
finish
