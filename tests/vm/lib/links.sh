# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2034 # the suites read these arrays
# Topologies. Each one describes two ends, a and b, in the same arrays.

declare -A device netdev namespace gid_index
declare -A address=([a4]=192.0.2.1 [b4]=192.0.2.2 [a6]=2001:db8::1 [b6]=2001:db8::2)
# Where an end's TCP port is: off the RDMA link if possible, so that its counters show RoCE alone.
declare -A rendezvous
remote_end=

# on END COMMAND...
on() {
	local end=$1

	shift
	if [[ $end == "$remote_end" ]]; then
		on_peer "$@"
	elif [[ ${namespace[$end]-} ]]; then
		ip netns exec "${namespace[$end]}" "$@"
	else
		"$@"
	fi
}

# The other half is lib/agent.
on_peer() {
	local agent line

	exec {agent}<>/dev/tcp/192.0.2.2/7000 || return
	echo "${*@Q}" >&$agent
	while IFS= read -r -u $agent line; do
		if [[ $line == "agent: exit "* ]]; then
			exec {agent}>&-
			return "${line##* }"
		fi
		echo "$line"
	done
	fail "the peer hung up"
}

# find_gid END FAMILY
find_gid() {
	local text=${address[$1$2]} found

	[[ $2 == 6 ]] || text=::ffff:$text
	found=$(on "$1" ibv_devinfo -v -d "${device[$1]}" |
		sed -n "s/.*GID\[ *\([0-9]*\)\]:\s*$text, RoCE v2/\1/p")
	[[ $found ]] && gid_index[$1$2]=$found
}

find_gids() {
	local end

	for end in a b; do
		eventually find_gid $end 4
		eventually find_gid $end 6
	done
}

# The two devices that scripts/vm makes by default.
use_veth() {
	device=([a]=swr0 [b]=swr1) netdev=([a]=veth0 [b]=veth1) namespace=()
	rendezvous=([a]=127.0.0.1 [b]=127.0.0.1)
	find_gids
}

# For scripts/vm --peer tests/vm/lib/agent. The suite must call release_peer.
use_two_guests() {
	device=([a]=swr0 [b]=swr0) netdev=([a]=eth0 [b]=eth0) namespace=() remote_end=b
	rendezvous=([a]=192.0.2.1 [b]=192.0.2.2)
	eventually on b true 2>/dev/null
	find_gids
}

release_peer() { echo quit >/dev/tcp/192.0.2.2/7000; }

# use_namespaces DRIVER-OF-A, in a --bare guest. rxe works only in the initial namespace.
use_namespaces() {
	local -A driver=([a]=$1 [b]=swroce) number=([a]=1 [b]=2)
	local end

	device=([a]=roce_a [b]=roce_b) netdev=([a]=wire_a [b]=wire_b) namespace=([a]=a [b]=b)
	rendezvous=([a]=198.51.100.1 [b]=198.51.100.2)
	[[ ${driver[a]} != rxe ]] || namespace[a]=
	modprobe -a veth rdma_ucm
	for end in "${namespace[@]}"; do
		[[ -z $end ]] || ip netns add "$end"
	done
	on a ip -batch - <<-EOF
		link add wire_a type veth peer name wire_b netns b
		link add side_a type veth peer name side_b netns b
	EOF
	for end in a b; do
		on $end sysctl -qw "net.ipv6.conf.wire_$end.accept_dad=0"
		on $end ip -batch - <<-EOF
			link set lo up
			link set wire_$end mtu 4200 up
			link set side_$end up
			address add ${address[${end}4]}/24 dev wire_$end
			address add ${address[${end}6]}/64 dev wire_$end nodad
			address add 198.51.100.${number[$end]}/24 dev side_$end
		EOF
	done
	for end in a b; do
		on $end rdma link add "${device[$end]}" type "${driver[$end]}" netdev wire_$end
	done
	find_gids
}

# offloads on|off, at both ends of a veth pair
offloads() {
	local end

	for end in a b; do
		on $end ethtool -K "${netdev[$end]}" rx "$1" tx "$1" sg "$1" tso "$1" gso "$1" gro "$1" \
			tx-udp-segmentation "$1" >/dev/null
	done
}

# link_bytes END: prints what its netdev has received and sent.
link_bytes() {
	local statistics=/sys/class/net/${netdev[$1]}/statistics

	on "$1" cat "$statistics/rx_bytes" "$statistics/tx_bytes"
}

# counters END NAME...: prints the sum of these counters of a device in this guest.
counters() {
	local directory=/sys/class/infiniband/${device[$1]}/ports/1/hw_counters name sum=0

	shift
	echo 0 >"$directory/lifespan"
	for name; do
		sum=$((sum + $(<"$directory/$name")))
	done
	echo $sum
}

nothing_rejected() {
	local end name

	for end; do
		for name in rx_malformed rx_icrc_errors rx_bad_{source,pkey,qkey,transport}; do
			equal "$end $name $(counters "$end" "$name")" "$end $name 0"
		done
	done
}

# Unloads the module with whatever links it still has, and looks for what it left behind.
unloads_cleanly() {
	local leaks=/sys/kernel/debug/kmemleak end

	# A kernel user takes a moment to destroy a connection that has ended.
	eventually grep -qx 0 /sys/module/swroce/refcnt
	rmmod swroce
	[[ ! -e /sys/module/swroce ]]
	for end in "${!device[@]}"; do
		[[ $end != "$remote_end" && ! ($end == a && -e /sys/module/rdma_rxe) ]] || continue
		[[ ! -e /sys/class/infiniband/${device[$end]} ]]
		equal "$(on "$end" ss -Hlun sport = :4791)" ""
	done
	[[ -e $leaks ]] || return 0
	# kmemleak reports an object that is five seconds old and unchanged between two scans.
	sleep 5
	echo scan >$leaks
	echo scan >$leaks
	equal "$(<$leaks)" ""
}
