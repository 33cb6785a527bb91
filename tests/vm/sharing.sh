#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Order on two CPUs, and sharing the link and the CPU; the cases are in tests/sharing/.
# vm two-cpus: --kernel 6.12 --bare --env CASES=*TwoCpus*
# long vm timed: --kernel 6.12 --bare --meter count --env COUNT_METER=1 --env CASES=Timed*
# long vm pages: --kernel debug --bare --env CASES=LargePagesFail.*
# long vm deep-switch: --kernel 6.12 --bare --meter count --env COUNT_METER=1 --env CASES=Deep*
# long vm 6.1: --kernel 6.1 --bare --env CASES=*TwoCpus*
# long vm timed-6.1: --kernel 6.1 --bare --meter count --env COUNT_METER=1 --env CASES=Timed*
# long vm debug: --kernel debug --bare --memory 2G --timeout 1800 --env CASES=*TwoCpus*
# long vm kcsan: --kernel kcsan --bare --timeout 1800 --env CASES=*TwoCpus*
. tests/vm/lib/suite.sh

# Without this, a kernel that watches nothing would pass.
kcsan_has_watched() {
	at_least "$(sed -n 's/^setup_watchpoints: //p' /sys/kernel/debug/kcsan)" 1000 watchpoints
}

modprobe -a swroce rdma_ucm
gtest build/tests/sharing/sharing-test --gtest_filter="$CASES"
[[ $(uname -r) != *-kcsan ]] || check "KCSAN has watched the module" kcsan_has_watched
check "rmmod succeeds" rmmod swroce
finish
