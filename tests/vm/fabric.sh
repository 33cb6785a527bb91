#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# ECN, priorities, batches and recovery from loss, also against rxe; the cases are in tests/fabric/.
# host
. tests/vm/lib/suite.sh

# The guest sees the current folder, but not $scratch.
modules=build/tests/fabric/modules
mkdir -p $modules
cp -p tests/vm/lib/{dcb_entry,fixed_id}.c $modules
echo "obj-m := dcb_entry.o fixed_id.o" >$modules/Kbuild
check "the test modules build" make -C "$(scripts/kernel 6.12)/build" M="$PWD/$modules" modules

# cases FILTER VM-OPTION...
cases() {
	# shellcheck disable=SC2016 # for the guest's shell
	gtest scripts/vm --kernel 6.12 --bare --env DCB_MODULE=$modules/dcb_entry.ko \
		--env FIXED_ID_MODULE=$modules/fixed_id.ko "${@:2}" -- sh -ec '
		modprobe -a swroce rdma_rxe rdma_ucm
		build/tests/fabric/fabric-test --gtest_filter="$1"
		rmmod swroce' sh "$1"
}

cases '-Timed*'
cases 'Timed*' --meter count
finish
