# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# What the parts of the benchmark do inside a guest. Never source this on a host.

bench=build/tests/bench/verbs-bench

# measure NAME COMMAND...: prints one line, with NAME and then the command's JSON or its complaint.
measure() {
	local name=$1 result

	shift
	if result=$("$@" 2>/run/complaint); then
		echo "$name $result"
	else
		echo "$name failed ($?): $(tail -n 3 /run/complaint | tr '\n' ' ')"
	fi
}

# The limit is in the guest's time, of which a lossy run spends minutes waiting.
verbs_bench() { timeout 3600 $bench "$@"; }

# segmentation on|off NETDEV
segmentation() { ethtool -K "$2" tso "$1" gso "$1" tx-udp-segmentation "$1" >/dev/null; }

# A stateful ruleset, in which each packet passes some rules that are not for it.
firewall() {
	nft -f - <<-EOF
		table ip bench {
			chain rules {
				ct state invalid drop
				$(printf 'ip saddr 198.51.100.%d drop\n' {1..20})
				ct state established,related accept
			}
			chain in { type filter hook input priority 0; jump rules; }
			chain out { type filter hook output priority 0; jump rules; }
		}
	EOF
}

# set_link MTU SEGMENTATION GRO [singly|qdisc|firewall]
# With singly, swroce makes no batches, as on a route that takes none. The firewall stays for good.
set_link() {
	local netdev gso=auto

	[[ ${4-} != singly ]] || gso=never
	for netdev in veth0 veth1; do
		ip link set $netdev mtu "$1"
		segmentation "$2" $netdev
		ethtool -K $netdev gro "$3" >/dev/null
		[[ ${4-} != qdisc ]] || tc qdisc replace dev $netdev root fq_codel
		[[ ${4-} == qdisc ]] || tc qdisc replace dev $netdev root noqueue
		[[ ! -e /sys/module/swroce ]] || swroce set "swr${netdev#veth}" gso $gso
	done
	[[ ${4-} != firewall ]] || firewall
}

# lose N: each end drops one IPv4 packet in N, at random. With 0 the filter still runs, so that
# its cost is not taken for that of loss.
lose() {
	local netdev dice=()

	(($1 == 0)) || dice=(random netrand drop "$1")
	for netdev in veth0 veth1; do
		tc qdisc del dev $netdev ingress 2>/dev/null || true
		tc qdisc add dev $netdev ingress
		tc filter add dev $netdev ingress protocol ip matchall action pass "${dice[@]}"
	done
}

# Prints how many packets `lose` has seen and dropped.
losses() {
	local netdev

	for netdev in veth0 veth1; do
		tc -s filter show dev $netdev ingress
	done | awk '$1 == "Sent" { seen += $4; dropped += $7 } END { print seen + 0, dropped + 0 }'
}

# lossy N ARGUMENT...: verbs-bench under that loss, with the share of packets that was dropped.
lossy() {
	local result seen dropped

	lose "$1" || return
	shift
	result=$(verbs_bench "$@") || return
	read -r seen dropped < <(losses)
	echo "${result%\}}, \"packets\": $seen, \"dropped\": $dropped}"
}

# add_device DEVICE DRIVER NETDEV
add_device() {
	local tries

	rdma link add "$1" type "$2" netdev "$3" || return
	[[ $2 != siw ]] || return 0
	for ((tries = 0; tries < 200; tries++)); do
		! grep -qs :ffff: "/sys/class/infiniband/$1/ports/1/gids/"[0-7] || return 0
		sleep 0.05
	done
	return 1
}

# use_driver swroce|rxe|PATH-OF-SIW NETDEV...: replaces the guest's devices.
use_driver() {
	local driver=$1 number=0 netdev module

	shift
	for netdev; do
		rdma link delete swr$((number++))
	done
	for module in swroce rdma_rxe; do
		[[ ! -e /sys/module/$module ]] || rmmod $module
	done
	if [[ $driver == *.ko ]]; then
		modprobe -a libcrc32c iw_cm
		insmod "$driver"
		driver=siw
	else
		modprobe "${driver/rxe/rdma_rxe}"
	fi
	number=0
	for netdev; do
		add_device swr$((number++)) "$driver" "$netdev"
	done
}

# build_incast DRIVER SENDERS MBPS, in a --bare guest. Device swrN has 198.51.100.(4N + 1) and its
# own link to a router, and swr0 receives. rxe knows no namespaces, so only the router has one, and
# rules ahead of the local table send the traffic through it.
build_incast() {
	local n

	modprobe -a veth rdma_ucm "${1/rxe/rdma_rxe}"
	sysctl -qw net.ipv4.conf.{all,default}.rp_filter=0 net.ipv4.conf.all.accept_local=1
	ip netns add router
	# The shaped link would drop the router's own packets, so it sends none: no IPv6 and no ARP.
	ip netns exec router sysctl -qw net.ipv4.ip_forward=1 net.ipv6.conf.default.disable_ipv6=1
	for ((n = 0; n <= $2; n++)); do
		echo "link add host$n mtu 4200 up type veth peer name port$n mtu 4200 netns router"
		echo "address add 198.51.100.$((4 * n + 1))/30 dev host$n"
		echo "route add default via 198.51.100.$((4 * n + 2)) table $((100 + n))"
		echo "rule add pref 10 iif lo from 198.51.100.$((4 * n + 1)) lookup $((100 + n))"
	done >/run/hosts
	printf '%s\n' "rule add pref 100 lookup local" "rule del pref 0" | ip -batch <(cat /run/hosts -)
	for ((n = 0; n <= $2; n++)); do
		echo "link set port$n up"
		echo "address add 198.51.100.$((4 * n + 2))/30 dev port$n"
	done | ip -n router -batch -
	ip neigh add 198.51.100.2 dev host0 \
		lladdr "$(ip netns exec router cat /sys/class/net/port0/address)"
	ip -n router neigh add 198.51.100.1 dev port0 lladdr "$(</sys/class/net/host0/address)"
	# With the least burst that red allows, it marks by the present queue, as a switch does.
	tc -n router -batch - <<-EOF
		qdisc add dev port0 root handle 1: tbf rate $3mbit burst 16000 limit 2000000
		qdisc add dev port0 parent 1:1 red limit 2000000 min 50000 max 200000 probability 0.2 \
			avpkt 4200 burst 12 bandwidth $3mbit ecn
	EOF
	for ((n = 0; n <= $2; n++)); do
		segmentation off host$n
		add_device swr$n "$1" host$n
	done
}

# incast ARGUMENT...: adds the router's counters from before, halfway and the end.
incast() {
	local result

	: >/run/qdiscs
	result=$(verbs_bench incast "$@" \
		probe='tc -n router -s -j qdisc show dev port0 >>/run/qdiscs') || return
	echo "${result%\}}, \"qdiscs\": [$(paste -sd , /run/qdiscs)]}"
}

# idle MODULE ARGUMENT...: adds how many of the module's timers and work items ran while the QPs
# were busy, and while they were idle.
idle() {
	local module=$1 tracing=/sys/kernel/debug/tracing result

	shift
	echo 16384 >$tracing/buffer_size_kb
	echo timer:{hr,}timer_expire_entry workqueue:workqueue_execute_start >$tracing/set_event
	result=$(verbs_bench idle "$@" marks=$tracing/trace_marker) || return
	echo >$tracing/set_event
	grep -F -e "[$module]" -e mark- $tracing/trace | awk -v result="${result%\}}" '
		/mark-/ { phase = $NF; marks++; next }
		{ ran[phase]++ }
		END {
			printf "%s, \"busy_wakeups\": %d, \"idle_wakeups\": %d}\n", result, ran["mark-busy"],
				ran["mark-begin"]
			exit marks != 3
		}'
}

# traced ARGUMENT...: adds how many system calls strace saw in the timed part.
traced() {
	local result

	result=$(strace -f -o /run/strace $bench time "$@") || return
	awk -v result="${result%\}}" '
		/mark-begin/ { begin = NR }
		/mark-end/ { end = NR }
		END {
			printf "%s, \"system_calls\": %d}\n", result, end - begin - 1
			exit !begin || !end
		}' /run/strace
}

# perftest_server PORT DEVICE PROGRAM ARGUMENT...: both ends spin, so each has its own CPU.
perftest_server() { timeout 60 taskset -c 1 "${@:3}" -F -x 1 -p "$1" -d "$2" >/dev/null; }

# perftest_client SERVER PORT PROGRAM ARGUMENT...: prints its result line.
perftest_client() {
	local tries output

	for ((tries = 0; tries < 100; tries++)); do
		output=$(timeout 60 taskset -c 0 "${@:3}" -F -x 1 -p "$2" -d swr0 "$1" 2>&1) && break
		[[ $output == *"Couldn't connect"* ]] || break
		sleep 0.2
	done
	awk '/^ [0-9]+ +[0-9]+ / { $1 = $1; print "{\"line\": \"" $0 "\"}"; found = 1 }
		END { exit !found }' <<<"$output" || { echo "$output" >&2 && false; }
}
