#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The kernel's socket families over RDMA, RDS and SMC-R, between two guests.
# long vm 6.1: --kernel 6.1 --cpus 1 --peer tests/vm/lib/agent
# long vm 6.12: --kernel 6.12 --cpus 1 --peer tests/vm/lib/agent
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh
. tests/vm/lib/consumers.sh

bytes=$((4 << 20))

# echo_over rds|smc
echo_over() {
	local program=(/usr/bin/python3 -B tests/vm/lib/socket_echo.py "$1" "${address[b4]}") pid

	: >"$scratch/server"
	on b "${program[@]}" >>"$scratch/server" &
	eventually grep -q . "$scratch/server"
	pid=$(sed -n 's/^ready //p' "$scratch/server")
	[[ $pid ]] || fail "the server failed: $(<"$scratch/server")"
	exits 0 timeout 60 "${program[@]}" "${address[a4]}"
	equal "$output" "168 messages came back unchanged"
	on b kill "$pid"
	wait $! || equal $? 143
}

at_both_ends() {
	on a "$@"
	on b "$@"
}

rds() {
	at_both_ends modprobe rds_rdma
	by_rdma $bytes $bytes echo_over rds
	# RDS reconnects and resends, which would hide a broken connection.
	equal "$(counters a qp_failures)" 0
}

smc_falls_back() {
	local before

	at_both_ends modprobe smc
	before=$(counters a tx_bytes rx_bytes)
	echo_over smc
	equal "$(counters a tx_bytes rx_bytes)" "$before"
	equal "$(</sys/module/swroce/refcnt)" 0
}

# RDS and SMC-R keep a connection after its last socket has closed. Deleting the link ends it.
holds_the_module() {
	exits 1 rmmod swroce
	contains "$output" "in use"
	at_both_ends rdma link delete swr0
}

reload_with_roce_v1() {
	at_both_ends rmmod swroce
	at_both_ends modprobe swroce roce_v1=1
	at_both_ends rdma link add swr0 type swroce netdev eth0
	find_gids
}

smc() {
	by_rdma $bytes $bytes echo_over smc
	equal "$(counters a qp_failures)" 0
}

use_two_guests
check "SMC without roce_v1 falls back to TCP" smc_falls_back
check "RDS: every message comes back by RDMA" rds
check "no packet was rejected" nothing_rejected a
check "RDS holds the module until the link is deleted" holds_the_module
check "both ends reload with roce_v1=1" reload_with_roce_v1
check "SMC-R: every byte comes back by RDMA" smc
check "no packet was rejected with roce_v1=1" nothing_rejected a
check "SMC-R holds the module until the link is deleted" holds_the_module
check "rmmod is clean" unloads_cleanly
release_peer
finish
