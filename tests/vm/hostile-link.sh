#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Malformed packets, and a link that loses good ones.
# long vm 6.1: --kernel 6.1
# vm 6.12: --kernel 6.12
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh
. tests/vm/lib/tools.sh

# Drops one IPv4 packet in twenty as it arrives. UD is spared: rping itself cannot cope with data
# that overtakes a lost RTU.
lose_packets() {
	tc -batch - <<-EOF
		qdisc add dev $1 ingress
		filter add dev $1 ingress pref 1 protocol ip u32 match u8 0x64 0xff at 28 action pass
		filter add dev $1 ingress pref 2 protocol ip matchall action pass random netrand drop 20
	EOF
}

rping_under_loss() {
	local link limit=200

	offloads off
	lose_packets veth0
	lose_packets veth1
	run_rping a b 4 65000 16
	for link in veth0 veth1; do
		[[ $(tc -s qdisc show dev $link ingress) =~ dropped\ ([0-9]+) ]]
		at_least "${BASH_REMATCH[1]}" 1 "packets dropped by $link"
		tc qdisc del dev $link ingress
	done
	at_least "$(counters b packet_seq_err implied_nak_seq_err local_ack_timeout_err)" 1 recoveries
}

injected_quietly() { equal "$(dmesg)" ""; }

use_veth
dmesg --clear
/usr/bin/python3 -B tests/vm/lib/inject.py
check "bad packets leave nothing in the kernel log" injected_quietly
check_tool "rping works after the bad packets" run_rping a b 4 20001 5
check_tool "rping -V survives 5% loss each way" rping_under_loss
check "rmmod is clean" unloads_cleanly
finish
