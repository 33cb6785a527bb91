#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# ECN, priorities and recovery from loss, also against rxe; the cases are in tests/fabric/.
# host
. tests/vm/lib/suite.sh

# The guest sees the current folder, but not $scratch.
module=build/tests/fabric/dcb
mkdir -p $module
cp -p tests/vm/lib/dcb_entry.c $module
echo "obj-m := dcb_entry.o" >$module/Kbuild
check "the DCB module builds" make -C "$(scripts/kernel 6.12)/build" M="$PWD/$module" modules

gtest scripts/vm --kernel 6.12 --bare --env DCB_MODULE=$module/dcb_entry.ko -- sh -ec '
	modprobe -a swroce rdma_rxe rdma_ucm
	build/tests/fabric/fabric-test "$@"
	rmmod swroce' sh "$@"
finish
