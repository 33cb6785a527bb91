#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# RoCE v1 between two devices, as tshark and the independent ICRC checker see it.
# host
. tests/vm/lib/suite.sh

reference=../shared/roce-frames.txt
# The guest can write only under the current folder.
capture=build/roce-v1.pcap
# SEND, WRITE and READ, in one packet and in several, and the ACK.
opcodes=(0 1 2 4 6 7 8 10 12 13 14 15 16 17)

check_icrc() { /usr/bin/python3 -B tests/vm/lib/check_icrc.py "$@"; }

accepts_reference() {
	grep -E '^hex: .{24}8915' $reference >"$scratch/frames"
	exits 0 check_icrc "$scratch/frames"
	contains "$output" "2 packets, 0 wrong"
	check_icrc --flip "$scratch/frames"
}

icrcs_are_right() {
	local kind

	exits 0 check_icrc $capture
	[[ $output != *IPv* ]] || fail "RoCE v2 was sent: $output"
	for kind in $(printf '0x%02x ' "${opcodes[@]}") ".* pad "{0..3}; do
		grep -q "^GRH opcode $kind" <<<"$output" || fail "no $kind in: $output"
	done
	check_icrc --flip $capture
}

# The payloads are random, so tshark must not guess at protocols in them.
tshark_decodes() {
	local rows

	rows=$(tshark -r $capture -Y 'eth.type == 0x8915' -T fields -E separator=, \
		--disable-protocol rpcordma --disable-protocol infiniband.eoib \
		-e infiniband.bth.opcode -e infiniband.grh.nxthdr -e infiniband.grh.sgid -e _ws.malformed)
	equal "$(cut -d , -f 1 <<<"$rows" | sort -nu | xargs)" "${opcodes[*]}"
	equal "$(cut -d , -f 2,4 <<<"$rows" | sort -u)" 27,
	contains "$rows" ,::ffff:192.0.2.1,
	contains "$rows" ,2001:db8::2,
	contains "$rows" ,fe80::
	contains "$(check_icrc $capture)" $'\n'"$(wc -l <<<"$rows") packets"
}

if [[ -e $reference ]]; then
	check "the checker accepts v1 frames from elsewhere" accepts_reference
else
	skip "the checker accepts v1 frames from elsewhere" "there is no $reference"
fi
rm -f $capture
gtest scripts/vm --kernel 6.12 --bare --env CAPTURE=$capture -- sh -ec '
	modprobe swroce roce_v1=1
	modprobe rdma_ucm
	modprobe dummy numdummies=0
	mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
	build/tests/networks/networks-test --gtest_filter="RoceV1.*"
	rmmod swroce'
check "every ICRC is right" icrcs_are_right
check "tshark decodes every frame" tshark_decodes
finish
