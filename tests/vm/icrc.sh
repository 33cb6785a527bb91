#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Every ICRC on the wire is right by another implementation, which is itself checked first.
# host
. tests/vm/lib/suite.sh

reference=../shared/roce-frames.txt

check_icrc() { /usr/bin/python3 -B tests/vm/lib/check_icrc.py "$@"; }

accepts_reference() {
	exits 0 check_icrc $reference
	contains "$output" "$(grep -c '^hex:' $reference) packets, 0 wrong"
}

capture() {
	exits 0 scripts/vm --kernel "$1" --capture "$scratch/$1.pcap" -- tests/vm/lib/mixed-traffic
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
for kernel in 6.1 6.12; do
	check "$kernel: mixed traffic is captured" capture $kernel
	check "$kernel: every ICRC is right" right_and_varied "$scratch/$kernel.pcap"
done
check "the checker finds one flipped bit in a capture" rejects_damage "$scratch/6.12.pcap"
check "the checker ignores exactly the variant bits" check_icrc --flip "$scratch/6.12.pcap"
finish
