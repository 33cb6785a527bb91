#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# scripts/vm --nodes: the hosts, how to reach them, and what can be done to their links.
# vm 3: --nodes 3
# long vm 6.1: --nodes 3 --kernel 6.1
# long vm debug: --nodes 3 --kernel debug --memory 2G --strict --timeout 1800
# long vm 32: --nodes 32 --timeout 1800
. tests/vm/lib/suite.sh
. tests/vm/lib/nodes.sh

mapfile -t nodes </run/vm/hosts
last=${nodes[-1]}

each_is_a_host() {
	local node number

	for node in "${nodes[@]}"; do
		number=${node#node}
		# shellcheck disable=SC2016 # for the node
		equal "$(on "$node" sh -c 'echo $(hostname) $(hostname -i) $(ibv_devinfo -l)')" \
			"$node 192.0.2.$number 1 HCA found: swr$number"
	done
	contains "$(on "$last" ibv_devinfo -v)" "2001:db8::${last#node}, RoCE v2"
	[[ $(on node2 cat /proc/sys/kernel/random/boot_id) != "$(</proc/sys/kernel/random/boot_id)" ]]
	on node2 test -d /sys/kernel/debug/bdi
	touch /dev/shm/mine
	exits 1 on node2 test -e /dev/shm/mine
}

on_passes_through() {
	cd "$scratch"
	# shellcheck disable=SC2016 # for the node
	WORD=kept exits 7 on node2 sh -c 'printf "<%s>" "$PWD" "$WORD" "$@" "$(cat)"; exit 7' - 'a b' '' <<<in
	equal "$output" "<$scratch><kept><a b><><in>"
	equal "$(ssh -x -o BatchMode=yes root@node2 -n hostname ';' hostname)" $'node2\nnode2'
	equal "$(ssh -n 2001:db8::2 "cat; hostname" <<<unread)" node2
	exits 125 on node0 true
	contains "$output" "they are node1 to $last"
}

through_the_switch() {
	local from to bystander

	from=$(switched node2 bytes-from) to=$(switched "$last" bytes-to)
	bystander=$(switched node1 bytes-to)
	rping_between node2 "$last"
	at_least $(($(switched node2 bytes-from) - from)) 120000 "bytes from the client"
	at_least $(($(switched "$last" bytes-to) - to)) 120000 "bytes to the server"
	at_least 60000 $(($(switched node1 bytes-to) - bystander)) "a message, against node1's bytes"
}

# pings PING-OPTION...: from node1 to node2. Prints how many came back, and the least milliseconds.
pings() {
	{ busybox ping -q -W 2 "$@" node2 || true; } |
		awk -F '[ /.]+' '/received/ { back = $4 } /round-trip/ { least = $6 } END { print back, least + 0 }'
}

cut_and_heal() {
	wire cut node2
	contains "$(wire show node2)" cut
	contains "$(on node2 rdma link show)" "state DOWN"
	equal "$(pings -c 1)" "0 0"
	wire heal node2
	contains "$(on node2 rdma link show)" "state ACTIVE"
	ip neighbour flush all
	rping_between node1 node2
}

# Only the least that a packet can take is asserted, which a slow machine cannot lower.
delay_and_shape() {
	local least

	wire delay node2 100ms
	read -r _ least < <(pings -c 1)
	at_least "$least" 200 "milliseconds there and back"
	wire shape node2 200kbit
	read -r _ least < <(pings -c 1 -s 4000)
	at_least "$least" $((2 * (100 + 4000 * 8 / 200))) "milliseconds for 4,000 bytes"
	contains "$(wire show node2)" "delay 100ms shape 200kbit"
	wire heal node2
	[[ $(on node2 tc qdisc; tc -n switch qdisc) != *netem* ]]
}

drop() {
	local back resent

	wire drop node2 100%
	equal "$(pings -c 1)" "0 0"
	ip neighbour replace 192.0.2.2 dev eth0 lladdr 02:00:00:00:00:02
	on node2 ip neighbour replace 192.0.2.1 dev eth0 lladdr 02:00:00:00:00:01
	# 49% come back, give or take 2.2. Loss one way only would leave 70%.
	wire drop node2 30%
	read -r back _ < <(pings -c 500 -i 0.002)
	((back > 180 && back < 310)) || fail "$back of 500 came back"
	wire drop node2 5%
	resent=$(counter node1 resent_packets)
	rping_between node1 node2 20
	at_least $(($(counter node1 resent_packets) - resent)) 1 "packets sent again"
	wire heal node2
	contains "$(wire show node2)" whole
	read -r back _ < <(pings -c 20 -i 0.01)
	equal "$back" 20
}

# refused MESSAGE WORD...
refused() {
	exits 2 wire "${@:2}"
	contains "$output" "$1"
}

bad_words() {
	refused "no host 'node0'" cut node0
	refused "not a time" delay node2 5
	refused "not a rate" shape node2 0mbit
	refused "0.01% to 100%" drop node2 101%
	refused usage cut
	contains "$(wire show node2)" whole
}

check "each node is a host with its name, its address and one device" each_is_a_host
check "on and ssh pass everything through" on_passes_through
check "traffic between two nodes goes through the switch, and to no third" through_the_switch
check "a cut link carries nothing, and a healed one works" cut_and_heal
check "delay and shape hold packets back both ways" delay_and_shape
check "drop loses its share both ways, and RC makes up for it" drop
check "wire refuses bad words by name" bad_words
finish
