#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Stock tools use XRC, on-demand paging and device memory, and tshark understands their frames.
# long host 6.12: 6.12
# long host 6.1: 6.1
. tests/vm/lib/suite.sh

kernel=$1

capture() {
	exits 0 scripts/vm --kernel "$kernel" --capture "$scratch/pcap" -- tests/vm/lib/xrc-traffic
	[[ $output != *"dropped by kernel"* ]]
}

# fields FILTER FIELD...: each combination once.
fields() {
	local filter=$1

	shift
	tshark -r "$scratch/pcap" -Y "$filter" -T fields "${@/#/-einfiniband.}" 2>/dev/null | sort -nu
}

# SEND, WRITE and READ from FIRST to LAST, ACKs, and an atomic with its answer.
decodes_each_opcode() {
	local seen opcode

	seen=$(fields infiniband bth.opcode)
	for opcode in 0xa{0,1,2,6,7,8,c,d,e,f} 0xb{1,2,4}; do
		grep -qx $((opcode)) <<<"$seen" || fail "no opcode $opcode in: $seen"
	done
	equal "$(fields '_ws.malformed && udp.port == 4791' bth.opcode)" ""
}

check "the tools work" capture
check "tshark decodes each XRC opcode" decodes_each_opcode
check "every ICRC is right" /usr/bin/python3 -B tests/vm/lib/check_icrc.py "$scratch/pcap"
finish
