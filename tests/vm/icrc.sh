#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Every ICRC on the wire is right by another implementation, which is itself checked first.
# host 6.12: 6.12
# long host 6.1: 6.1
. tests/vm/lib/suite.sh

kernel=$1 reference=../shared/roce-frames.txt

check_icrc() { /usr/bin/python3 -B tests/vm/lib/check_icrc.py "$@"; }

accepts_reference() {
	exits 0 check_icrc $reference
	contains "$output" "$(grep -c '^hex:' $reference) packets, 0 wrong"
}

capture() {
	exits 0 scripts/vm --kernel "$kernel" --capture "$scratch/pcap" -- tests/vm/lib/mixed-traffic
	[[ $output != *"dropped by kernel"* ]]
}

# SEND, WRITE and READ from FIRST to LAST, ACKs, atomics and UD, and each length of pad.
right_and_varied() {
	local network kind

	exits 0 check_icrc "$1"
	for network in IPv4 IPv6; do
		for kind in "opcode 0x"{00,01,02,04,06,07,08,0a,0c,0d,0e,0f,11,12,14,64} "opcode .* pad "{0..3}; do
			grep -q "^$network $kind" <<<"$output" || fail "no $network $kind in: $output"
		done
	done
}

rejects_damage() {
	/usr/bin/python3 - "$1" "$scratch/damaged.pcap" <<-EOF
		import sys
		data = bytearray(open(sys.argv[1], "rb").read())
		data[data.index(b"rdma-ping-1") + 20] ^= 4
		open(sys.argv[2], "wb").write(data)
	EOF
	exits 1 check_icrc "$scratch/damaged.pcap"
	contains "$output" "packets, 1 wrong"
}

if [[ -e $reference ]]; then
	check "the checker accepts frames from other implementations" accepts_reference
else
	skip "the checker accepts frames from other implementations" "there is no $reference"
fi
check "mixed traffic is captured" capture
check "every ICRC is right" right_and_varied "$scratch/pcap"
check "the checker finds one flipped bit in a capture" rejects_damage "$scratch/pcap"
check "the checker ignores exactly the variant bits" check_icrc --flip "$scratch/pcap"
finish
