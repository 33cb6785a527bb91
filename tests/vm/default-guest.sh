#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The default guest: its traffic crosses its link, and the link fails and returns as a real one does.
# vm 6.12: --kernel 6.12
# long vm 6.1: --kernel 6.1
# long vm 7.3: --kernel 7.3
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh
. tests/vm/lib/tools.sh

# plain_rping SERVER-END ADDRESS: the client names no source.
plain_rping() {
	local common=(rping -V -S 20000 -C 3 -p "$port" -a "$2")
	local server=("${common[@]}" -s) client=("${common[@]}" -c -v)

	converse "$(tr ab ba <<<"$1")" "$1" cm_listens $((2 * 20000 * 3)) | cut -c 1-120 >"$scratch/rping"
	equal "$(grep -c '^ping data: rdma-ping-' "$scratch/rping")" 3
}

crosses() {
	plain_rping b "${address[b4]}"
	port=$((port + 100)) plain_rping b "${address[b6]}"
	port=$((port + 200)) plain_rping a guest
}

stays_on_one_device() {
	local before

	before=$(link_bytes b | sed 1q)
	run_rping b b 4 60000 3
	at_least 60000 $(($(link_bytes b | sed 1q) - before)) "a message, against the link's bytes"
}

qp_failures() { echo $(($(counters a qp_failures) + $(counters b qp_failures))); }
more_failures_than() { (($(qp_failures) > $1)); }

# ends_when COMMAND...: a connection that would go on for ever.
ends_when() {
	local server client failures

	rping -s -p "$port" -a 192.0.2.2 &>/dev/null &
	server=$!
	eventually cm_listens b
	stdbuf -oL rping -c -p "$port" -a 192.0.2.2 -v &>"$scratch/pings" &
	client=$!
	eventually grep -q rdma-ping-5: "$scratch/pings"
	failures=$(qp_failures)
	"$@"
	eventually more_failures_than "$failures"
	contains "$(swroce why | tail -n 2)" "rping["
	# An end with no request out hears nothing, and waits on.
	kill -KILL $server $client 2>/dev/null || true
	wait $server $client || true
}

# both_ends FORMAT ip|tc
# shellcheck disable=SC2059
both_ends() { printf "$1\n" veth0 veth1 | "$2" -batch -; }

shape() {
	ip -4 route
	ip -6 route | sort
	ip -brief address show scope global
	ip rule
	ibv_devinfo -v | grep -E 'GID\[|state'
}

is_as_it_was() { [[ $(shape) == "$before" ]]; }

nothing_goes_round() {
	exits 1 busybox ping -c 1 -W 1 192.0.2.2
	exits 1 busybox ping -c 1 -W 1 2001:db8::2
}

flap() {
	local before

	before=$(shape)
	ends_when both_ends "link set %s down" ip
	nothing_goes_round
	both_ends "link set %s up" ip
	eventually is_as_it_was
	port=$((port + 300)) crosses
}

total_loss() {
	ends_when both_ends "qdisc add dev %s root netem loss 100%%" tc
	both_ends "qdisc del dev %s root" tc
}

special_files() {
	fallocate -l 1M "$1/file" && mkfifo "$1/fifo" &&
		/usr/bin/python3 -Ic "import socket; socket.socket(socket.AF_UNIX).bind('$1/socket')"
}

limit_is_named() {
	special_files "$scratch"
	grep -q 'fallocate.*FIFOs.*Unix sockets' Documentation/vm.md
}

use_veth
check "the guest's name is its first address" equal "$(hostname -i)" 192.0.2.1
check_tool "a client that names no source crosses the link, either way" crosses
check_tool "one that names the server's address stays on its device" stays_on_one_device
check_tool "a connection fails when the link loses all" total_loss
check_tool "a connection fails when the ports go down, and the link comes back whole" flap
check "special files work in /tmp, and the manual says where they do not" limit_is_named
finish
