#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# UCX, libfabric, Open MPI and the example programs, told nothing but device and transport.
# long vm 6.12: --kernel 6.12 --memory 2G
# long vm strict: --kernel 6.12 --memory 2G --strict --env STRICT=1
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh
. tests/vm/lib/tools.sh
. tests/vm/lib/consumers.sh

# Its sends are unsignalled, and it goes straight on to destroy their address handle and QP.
mckey_is_caught() {
	mckey -m 239.1.2.3 -C 10 -b "${address[a4]}" -s
	swroce why | grep -E ' mckey\[.*\[(never-started|bad-address-handle)\]$'
}

use_veth

check_tool "ibv_uc_pingpong" run_pingpong a b 4 ibv_uc_pingpong 16384 16
check_tool "ibv_srq_pingpong" run_pingpong a b 4 ibv_srq_pingpong 16384 32
for family in 4 6; do
	check_tool "ucmatose, IPv$family" run_cm_example a b $family ucmatose
	check_tool "udaddy, IPv$family" run_cm_example a b $family udaddy
	check_tool "rstream, IPv$family" run_rstream a b $family
done
if [[ ${STRICT-} ]]; then
	check "mckey is caught destroying what it has not seen complete" mckey_is_caught
else
	check "mckey" run_mckey a b
fi

check_tool "UCX rc_verbs" run_ucx a b 4 rc_verbs
check_tool "UCX ud_verbs, IPv4" run_ucx a b 4 ud_verbs
check_tool "UCX ud_verbs, IPv6" run_ucx a b 6 ud_verbs

check "Open MPI on rc_verbs" run_mpi rc_verbs,ud_verbs:aux
check "Open MPI on ud_verbs" run_mpi ud_verbs
check "no packet was rejected" nothing_rejected a b

# These clients cannot name their source, so in one namespace they would get the server's device.
ip link delete veth0
use_namespaces swroce
for end in a b; do
	on $end swroce set "${device[$end]}" strict "${STRICT-0}"
done
check_tool "qperf" run_qperf a b
check_tool "libfabric msg" run_fabric a b verbs msg 65536
check_tool "libfabric rxm" run_rxm a b
check_tool "libfabric dgram" run_fabric a b verbs dgram 1024
check "no packet was rejected between namespaces" nothing_rejected a b
check "rmmod is clean" unloads_cleanly
finish
