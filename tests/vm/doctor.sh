#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Each fault that swroce doctor knows: set it up, read the advice and, where it can be, follow it.
# vm 6.12: --kernel 6.12 --bare
. tests/vm/lib/suite.sh

PEER=192.0.2.2 PEER6=2001:db8::2
release=$(uname -r)
# What doctor runs under.
under=()

peer() { nsenter --net=/run/netns/peer "$@"; }

# examine CHECKS [PEER]: a run of all the checks takes seconds under emulation.
examine() {
	status=0 checks=$1
	report=$("${under[@]}" swroce doctor --only "$@" 2>&1) || status=$?
	echo "$report"
}

# finds LEVEL CHECK TEXT FIX, in the last report. FIX is a pattern. Leaves the command in $fix.
finds() {
	local line next pattern="^$1 +$2: "

	while read -r line; do
		[[ $line =~ $pattern && $line == *"$3"* ]] || continue
		read -r next
		fix=${next#fix: }
		# shellcheck disable=SC2053
		[[ $fix == $4 ]] || fail "the fix is '$fix', expected '$4'"
		[[ $1 != fault ]] || equal "$status" 1
		return
	done <<<"$report"
	fail "no $1 of $2 says '$3'"
}

# healthy CHECKS [PEER], where no CHECKS are all of them.
healthy() {
	examine "$@"
	equal "$status" 0
	contains "$report" "ok  "
	[[ $'\n'$report != *$'\n'[wsf]* ]] || fail "not every finding is ok"
}

# cured [PEER]: follows the last advice.
cured() {
	eval "$fix"
	healthy "$checks" "$@"
}

has_gids() {
	local gids

	gids=$(swroce status swr0)
	[[ $gids == *192.0.2.* && $gids == *2001:db8* ]]
}

# status_has TEXT LATER-TEXT
status_has() { [[ $(swroce status) == *"$1"*"$2"* ]]; }

# address NETDEV NUMBER
address() {
	echo "link set $1 mtu 4200 up"
	echo "address replace 192.0.2.$2/24 dev $1"
	echo "address replace 2001:db8::$2/64 dev $1 nodad"
}

restore_wire() {
	address wire 1 | ip -batch -
	eventually has_gids
}

module_missing() {
	under=(unshare --mount sh -c 'mount -t tmpfs none /lib/modules && exec "$@"' sh)
	examine module
	finds fault module "not installed for Linux $release" \
		"apt-get install linux-headers-$release && make install"
	install -D /dev/null /usr/src/swroce-1/dkms.conf
	examine module
	finds fault module "DKMS has not built it" "* && dkms autoinstall"
}

# Its ib_core cannot be had here, so modinfo stands in for it.
ofed() {
	install -D /dev/stdin "$scratch/ofed/modinfo" <<-'EOF'
		#!/bin/sh
		[ "$*" = "-F depends ib_core" ] && echo mlx_compat
	EOF
	PATH=$scratch/ofed:$PATH examine module
	finds fault module "ib_core is MLNX_OFED's" ofed_uninstall.sh
}

module_is_stale() {
	under=(unshare --mount sh -c 'mount -t tmpfs none /sys/module/swroce && cd /sys/module/swroce &&
		echo live >initstate && echo 0.0.1 >version && exec "$@"' sh)
	examine module
	finds warning module "the running module is 0.0.1, and the installed one is" "swroce reload"
}

# No emulated NIC has RoCE, so this is the part of sysfs that one would have.
adapter_has_roce() {
	local slot=$scratch/0000:3b:00.0

	install -D /dev/stdin "$slot/infiniband/mlx5_0/node_type" <<<"1: CA"
	mkdir -p "$scratch/net/wire"
	ln -s "$slot" "$scratch/net/wire/device"
	under=(unshare --mount sh -c "mount --bind $scratch/net /sys/class/net"' && exec "$@"' sh)
	examine adapter
	finds warning adapter "the NIC of wire has RoCE of its own, as mlx5_0" \
		"devlink dev param set pci/0000:3b:00.0 name enable_roce value false *"
	echo "4: RNIC" >"$slot/infiniband/mlx5_0/node_type"
	examine adapter
	equal "$report" ""
}

loopback_peer() {
	examine route 127.0.0.1
	finds fault route "rdma_cm cannot connect to 127.0.0.1" "swroce status"
}

# The host's firewall knows nothing of the container's netdev.
container_on_macvlan() {
	ip -batch - <<-EOF
		netns add pod
		link add net1 link wire netns pod type macvlan mode bridge
	EOF
	ip -n pod -batch - <<<$'link set net1 up\naddress add 192.0.2.50/24 dev net1'
	eventually status_has swr0 "192.0.2.50 on net1 of another namespace"
	nft_rules input drop "iifname wire accept"
	healthy device,gid,firewall
	nft flush ruleset
	under=(ip netns exec pod)
	healthy port,device,gid,route,batches $PEER
	contains "$report" "to $PEER from swr0, GID "
	ip -n pod link delete net1
	ip netns delete pod
}

port_held_by_process() {
	perl -MSocket -e 'socket(S, AF_INET, SOCK_DGRAM, 0); bind(S, sockaddr_in(4791, INADDR_ANY));
		sleep' &
	eventually grep -q :12B7 /proc/net/udp
	examine port
	finds fault port "(perl) has UDP port 4791" "kill $!"
	eval "$fix"
}

port_held_by_rxe() {
	modprobe rdma_rxe
	examine port
	finds fault port "rxe has UDP port 4791" "rmmod rdma_rxe"
	eval "$fix"
}

port_held_by_tunnel() {
	ip link add tunnel up type vxlan id 1 dstport 4791
	examine port
	finds fault port "by a tunnel" "ss -ulpn *"
	contains "$(eval "$fix")" "tunnel:"
	ip link delete tunnel
}

in_exclusive_mode() {
	rdma system set netns exclusive
	ip netns add apart
	ip -n apart link add inner up type dummy
	under=(ip netns exec apart)
	"${under[@]}" rdma link add inner type swroce netdev inner
	examine device
	finds fault device "exclusive mode" "rdma dev set inner netns NAMESPACE"
	eval "${fix/NAMESPACE/apart}"
	examine device
	contains "$report" "inner: inner is up"
	ip -n apart address add 198.51.100.9/24 dev inner
	eventually status_has "inner: ACTIVE on inner in namespace apart" 198.51.100.9
	ip netns delete apart
	eventually rdma system set netns shared
}

no_device() {
	examine device $PEER
	finds fault device "no swroce device" "rdma link add swr0 type swroce netdev wire"
	eval "$fix"
	eventually has_gids
}

cm_missing() {
	rmmod rdma_ucm 2>/dev/null || true
	install -D /dev/stdin /run/modprobe.d/test.conf <<<"blacklist rdma_ucm"
	examine provider
	finds fault provider "rdma_ucm is not loaded" "modprobe rdma_ucm"
	cured
}

peer_has_no_device() {
	examine peer $PEER
	finds fault peer "port 4791 of $PEER is closed" "swroce doctor 192.0.2.1"
	under=(ip netns exec peer)
	examine device 192.0.2.1
	finds fault device "no swroce device" "rdma link add swr1 type swroce netdev wire"
	peer sh -c "$fix"
}

all_is_well() {
	healthy "" $PEER
	contains "$report" "to $PEER from swr0, GID "
	contains "$report" "$PEER answers pings of 4160 bytes"
	healthy "" $PEER6
	contains "$report" "$PEER6 answers pings of 4180 bytes"
	equal "$(</sys/class/infiniband/swr1/ports/1/hw_counters/rx_unknown_qp)" 2
	equal "$(</sys/class/infiniband/swr1/ports/1/hw_counters/rx_icrc_errors)" 0
	healthy "" 192.0.2.1
	contains "$(swroce doctor --json)" '[{"check":"module","level":"ok","text":"loaded","fix":null},'
}

without_root() {
	under=(setpriv --bounding-set '-net_admin,-net_raw')
	examine firewall,peer $PEER
	equal "$status" 0
	contains "$report" "skipped  firewall: reading the rules takes root"
	contains "$report" "skipped  peer: pinging the peer takes root"
	sysctl -qw net.ipv4.ping_group_range="0 0"
	examine firewall,peer $PEER
	contains "$report" "answers pings of 4160 bytes"
}

provider_missing() {
	under=(env -u RDMAV_DRIVERS)
	examine provider
	finds fault provider "finds no provider" "make install-provider"
}

provider_of_another_release() {
	local version=/sys/class/infiniband_verbs/uverbs0/abi_version

	echo 999 >"$scratch/abi"
	mount --bind "$scratch/abi" $version
	examine provider
	umount $version
	finds fault provider "does not match" "make install && swroce reload"
}

node_missing() {
	rm /dev/infiniband/uverbs0
	examine provider
	finds fault provider "/dev/infiniband/uverbs0 is missing" "*mknod *"
	cured
}

node_forbidden() {
	chmod 0 /dev/infiniband/uverbs0
	under=(setpriv --bounding-set -dac_override)
	examine provider
	finds fault provider "Permission denied" "chmod 666 /dev/infiniband/uverbs0"
	cured
}

context_refused() {
	mkdir "$scratch/cgroup"
	mount -t cgroup2 none "$scratch/cgroup"
	cd "$scratch/cgroup"
	echo +rdma >cgroup.subtree_control
	mkdir tight
	echo "swr0 hca_handle=0" >tight/rdma.max
	echo 0 >tight/cgroup.procs
	umount --lazy "$scratch/cgroup"
	cd /
	examine provider
	finds fault provider "libibverbs cannot open swr0" "dmesg | tail"
}

low_memlock() {
	ulimit -l 64
	examine memlock
	equal "$status" 0
	finds warning memlock "can register 64 KiB" "echo '* - memlock unlimited' > /etc/security/*"
}

links_file() {
	install -D /dev/stdin /etc/swroce/links <<<$'swr0 wire\noops\nswr7 absent\nswr8 spare'
	examine links
	finds fault links "/etc/swroce/links:2: a line is" "editor +2 /etc/swroce/links"
	finds warning links ":3: there is no netdev called absent" "editor +3 /etc/swroce/links"
	finds fault links ":4: swr8 is not on spare" "swroce apply"
	sed -i 2,3d /etc/swroce/links
	eval "$fix"
	rm /etc/swroce/links
	examine gid
	finds warning gid "swr8 has no GID but" "ip address add ADDRESS/PREFIX dev spare"
}

links_differ() {
	ip link add tagged link spare type vlan id 7
	printf '%s\n' "swr0 wire gso never" "swr9 spare" "swr7 tagged" "swr6 lo ecn 2" >/etc/swroce/links
	swroce set swr0 ecn 0
	examine links
	ip link delete tagged
	finds fault links ":2: swr9 is not on spare; swr8 is on spare" "rdma link delete swr8 && swroce apply"
	finds fault links ":3: swr7 is not on tagged: tagged is a VLAN; name spare" "editor +3 *"
	finds fault links ":4: ecn must be from 0 to 1, not 2" "editor +4 *"
	sed -i 2,4d /etc/swroce/links
	finds warning links ":1: swr0 has ecn 0, and its line does not" "swroce set swr0 ecn 1"
	eval "$fix"
	finds fault links ":1: swr0 has gso auto, and its line says gso never" "swroce apply"
	cured
	rm /etc/swroce/links
	swroce set swr0 gso auto
}

netdev_faults() {
	ip link set spare down
	examine device
	finds fault device "swr8: spare is down" "ip link set spare up"
	eval "$fix"
	ip link set spare carrier off
	examine device
	finds fault device "spare has no carrier" "ethtool spare"
	ip link set spare carrier on mtu 300
	examine device
	finds fault device "spare has an MTU of 300" "ip link set spare mtu 1500"
	eval "$fix"
}

not_ethernet() {
	rdma link add looped type swroce netdev lo
	examine device
	rdma link delete looped
	finds warning device "lo is not Ethernet" "ip link add rdma0 up type dummy && rdma link add *"
}

no_source_address() {
	ip route add 2001:db8:1::/64 dev spare
	ip -6 address flush dev wire
	ip -6 address flush dev spare
	examine route 2001:db8:1::1
	restore_wire
	rdma link delete swr8
	finds fault route "spare, which has no address" "ip address add ADDRESS/PREFIX dev spare"
}

no_route() {
	peer ip address add 203.0.113.2/32 dev wire
	examine route 203.0.113.2
	finds fault route "no route to 203.0.113.2" "ip route replace 203.0.113.2 dev wire"
	cured 203.0.113.2
}

route_by_another_netdev() {
	ip -batch - <<-EOF
		link add tagged link spare up type vlan id 7
		address add 198.51.100.1/24 dev tagged
	EOF
	examine route 198.51.100.2
	finds fault route "tagged, which has no swroce device" \
		"rdma link add swr2 type swroce netdev spare"
	examine route 198.51.100.1
	finds fault route "is this host, but no swroce device" "swroce status"
	ip link delete spare
}

route_mtu() {
	ip route add $PEER dev wire mtu 1400
	examine route $PEER
	finds fault route "has an MTU of 1400, and swr0 sends up to 4160" "ip link set wire mtu 1400"
	cured $PEER
	ip route delete $PEER
	restore_wire
}

peer_mtu() {
	peer ip link set wire mtu 1500
	examine peer "$1"
	finds fault peer "answers small pings but not" "ip link set wire mtu 1500"
	cured "$1"
	peer ip link set wire mtu 4200
	restore_wire
}

# with_peer_rule RULE: examines the peer while its firewall has that rule.
with_peer_rule() {
	peer nft "table inet test { chain in { type filter hook input priority 0; $1; }; }"
	examine peer $PEER
	peer nft flush ruleset
}

only_small_pings() {
	with_peer_rule "meta length > 200 drop"
	finds fault peer "find the hop" "tracepath $PEER"
}

peer_rejects() {
	with_peer_rule "udp dport 4791 reject with icmpx admin-prohibited"
	finds fault peer "or on the way rejects UDP port 4791" "swroce doctor 192.0.2.1"
}

peer_ignores_pings() {
	with_peer_rule "icmp type echo-request drop"
	equal "$status" 0
	finds warning peer "does not answer pings" "swroce doctor 192.0.2.1"
}

peer_absent() {
	sysctl -qw net.ipv4.neigh.wire.retrans_time_ms=100
	examine peer 192.0.2.99
	finds fault peer "192.0.2.99 cannot be reached" "ping 192.0.2.99"
}

# nft_rules HOOK POLICY RULES [CHAINS]
nft_rules() {
	nft -f - <<-EOF
		flush ruleset
		table inet ${table:-test} {
			${4-}
			chain main { type filter hook $1 priority 0; policy $2; $3; }
		}
	EOF
}

nft_policy() {
	nft_rules input drop 'ct state vmap { established : accept, invalid : drop }; iif lo accept;
		meta l4proto { icmp, icmpv6 } accept; tcp dport 4791 accept;
		iifname vmap { "wire" : jump lan, "wan" : accept }' \
		'chain lan { udp dport { 53, 4000-4790 } counter accept comment "not drop"; }'
	examine firewall
	finds fault firewall "inet test main drops incoming UDP port 4791 on wire, by its policy" \
		"nft insert rule inet test main udp dport 4791 accept"
	cured $PEER
}

nft_by_source() {
	nft_rules input accept 'ip saddr 192.0.2.0/30 udp dport 4700-4800 accept;
		iifname != "lo" meta l4proto udp log prefix "no accept" reject'
	healthy firewall $PEER
	examine firewall $PEER6
	finds fault firewall "by the rule 'iifname != \"lo\" meta l4proto udp log" "nft insert *"
	examine firewall
	finds warning firewall "may drop incoming" "nft insert *"
}

# Each rule before the last would drop it, if it were misread.
nft_other_traffic() {
	nft_rules input accept 'tcp flags & (syn | ack) == syn drop; tcp option maxseg size 1 drop;
		ct state established,related drop; ct state ! new drop; ct status dnat drop;
		iifname "wa*" drop; th dport != 4791 drop; meta mark set 1 udp dport 4791 accept; drop'
	healthy firewall
	nft_rules input accept 'ip saddr @banned drop' 'set banned { type ipv4_addr; }'
	examine firewall $PEER
	finds warning firewall "may drop incoming UDP port 4791 on wire, by the rule 'ip saddr @banned drop'" \
		"nft insert *"
}

nft_output() {
	nft_rules output accept "udp dport 4791 drop"
	examine peer,firewall $PEER
	finds fault peer "this host refuses to send" "nft list ruleset; *"
	finds fault firewall "drops outgoing" "nft insert rule inet test main udp dport 4791 accept"
	cured $PEER
}

firewalld_table() {
	table=firewalld nft_rules input accept "ct status dnat accept; goto zone" \
		"chain zone { tcp dport 22 accept; reject; }"
	examine firewall
	nft flush ruleset
	finds fault firewall "by the rule 'reject'" "firewall-cmd --add-port=4791/udp && *"
}

# iptables_rules PROGRAM CHAIN
iptables_rules() {
	"$1-restore" <<-EOF
		*filter
		:INPUT DROP
		:$2 -
		-A INPUT -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT
		-A INPUT ! -p udp -m comment --comment "-j DROP" -j ACCEPT
		-A INPUT -j $2
		-A $2 -p udp -m multiport --dports 53,4000:4790 -j ACCEPT
		-A $2 ! -i wire -j ACCEPT
		COMMIT
	EOF
}

# iptables_policy PROGRAM
iptables_policy() {
	iptables_rules "$1" mine
	examine firewall
	finds fault firewall "$1 chain INPUT drops incoming" "$1 -I INPUT -p udp --dport 4791 -j ACCEPT"
	cured
	"$1" -P INPUT ACCEPT
}

ufw_chains() {
	iptables_rules iptables ufw-user-input
	examine firewall
	nft flush ruleset
	finds fault firewall "iptables chain INPUT drops" "ufw allow in 4791/udp"
}

nat() {
	nft "table ip nat { chain out { type nat hook postrouting priority 100;
		meta l4proto udp masquerade to :1000-1999; }; }"
	examine peer,nat $PEER
	finds fault nat "from 192.0.2.1 to $PEER goes through NAT" "nft *notrack*"
	examine nat
	finds fault nat "goes through NAT" "nft *notrack*"
	eval "$fix"
	healthy "" $PEER
}

# Of the probe that NAT broke.
icrc_errors() {
	under=(ip netns exec peer)
	examine icrc
	finds warning icrc "packets for a wrong ICRC" "swroce set DEVICE gso auto"
}

# Nothing more loads after this.
signatures() {
	local modules=/lib/modules/$release

	rmmod swroce
	echo 1 >/sys/module/module/parameters/sig_enforce
	examine module
	finds fault module "swroce is not signed" "*/sign-file sha256 MOK.key MOK.der */swroce.ko"

	cd "$scratch"
	ln -s "$(findmnt -no FSROOT /run/vm/stock-modules)/../../../build" "$modules/build"
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=tester \
		-keyout MOK.key -outform DER -out MOK.der
	eval "$fix"
	examine module
	finds warning module "the key of 'tester'" "mokutil --import *"
}

sysctl -qw net.ipv4.icmp_ratelimit=0 net.ipv6.conf.default.accept_dad=0
check "the module is not installed" module_missing
check "ib_core is MLNX_OFED's" ofed
check "a process has the port" port_held_by_process
check "rxe has the port" port_held_by_rxe
check "a tunnel has the port" port_held_by_tunnel
check "the device is in another namespace" in_exclusive_mode

ip -batch - <<-EOF
	netns add peer
	link set lo up
	link add spare up type dummy
	link add wire type veth peer name wire netns peer
	$(address wire 1)
EOF
address wire 2 | ip -n peer -batch -
peer sysctl -qw net.ipv4.icmp_ratelimit=0

check "there is no device" no_device
check "rdma_ucm does not load" cm_missing
check "the peer has no device" peer_has_no_device
check "a sound link has no finding" all_is_well
check "the running module is not the installed one" module_is_stale
check "the NIC has RoCE of its own" adapter_has_roce
check "the peer is 127.0.0.1" loopback_peer
check "a container's macvlan is no fault, outside it or inside" container_on_macvlan
check "what takes root is skipped" without_root
check "the provider is missing" provider_missing
check "the provider is of another release" provider_of_another_release
check "a device node is missing" node_missing
check "a device node is forbidden" node_forbidden
check "the kernel refuses a context" context_refused
check "memlock is low" low_memlock
check "the links file is wrong or not applied, and a netdev has no address" links_file
check "a device or a setting differs from its line" links_differ
check "a netdev is down, has no carrier, or a tiny MTU" netdev_faults
check "a netdev is not Ethernet" not_ethernet
check "the route has no source address" no_source_address
check "there is no route" no_route
check "the route avoids every device" route_by_another_netdev
check "the route's MTU is small" route_mtu
check "the peer's MTU is small, over IPv4" peer_mtu $PEER
check "the peer's MTU is small, over IPv6" peer_mtu $PEER6
check "only the smallest packets arrive" only_small_pings
check "the peer's firewall rejects" peer_rejects
check "the peer ignores pings" peer_ignores_pings
check "the peer is absent" peer_absent
check "an nft policy drops" nft_policy
check "an nft rule drops some sources" nft_by_source
check "nft rules for other traffic, and a named set" nft_other_traffic
check "an nft rule drops on the way out" nft_output
check "firewalld's table rejects" firewalld_table
check "an ip6tables policy drops" iptables_policy ip6tables
check "ufw's chains drop" ufw_chains
check "an iptables-legacy policy drops" iptables_policy iptables-legacy
check "NAT rewrites the packets" nat
check "packets arrive with a wrong ICRC" icrc_errors
check "the module is unsigned, or its key unknown" signatures
finish
