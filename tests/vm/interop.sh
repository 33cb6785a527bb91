#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Stock tools between rxe (end a) and swroce (end b).
# long vm 6.1-offloads-on: --kernel 6.1 --bare --env OFFLOADS=on
# long vm 6.1-offloads-off: --kernel 6.1 --bare --env OFFLOADS=off
# vm 6.12-ipv4: --kernel 6.12 --bare --env OFFLOADS=on --env FAMILIES=4
# long vm 6.12-offloads-on: --kernel 6.12 --bare --env OFFLOADS=on
# long vm 6.12-offloads-off: --kernel 6.12 --bare --env OFFLOADS=off
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh
. tests/vm/lib/tools.sh

use_namespaces rxe
offloads "$OFFLOADS"
for family in ${FAMILIES-4 6}; do
	check_stock_tools "swroce calls rxe" b a "$family"
	check_stock_tools "rxe calls swroce" a b "$family"
done
check "no packet was rejected" nothing_rejected b
check "rmmod is clean" unloads_cleanly
finish
