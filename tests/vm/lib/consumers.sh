# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154,SC2034 # shares variables with tools.sh and links.sh
# More programs between two ends, in the manner of tools.sh.

# run_cm_example CLIENT SERVER FAMILY ucmatose|udaddy
run_cm_example() {
	# udaddy cannot change its port.
	local port=$port common=("$4" -c 2 -C 10 -S 1000)
	if [[ $4 == udaddy ]]; then port=7174; else common+=(-p "$port"); fi
	local server=("${common[@]}" -b "${address[$2$3]}")
	local client=("${common[@]}" -b "${address[$1$3]}" -s "${address[$2$3]}")

	converse "$1" "$2" cm_listens $((2 * 2 * 10 * 1000))
	contains "$output" "data transfers complete"
}

# run_rstream CLIENT SERVER FAMILY
run_rstream() {
	local common=(rstream -T verify -S 65536 -C 4 -I 2 -p "$port")
	local server=("${common[@]}" -b "${address[$2$3]}")
	local client=("${common[@]}" -b "${address[$1$3]}" -s "${address[$2$3]}")

	converse "$1" "$2" cm_listens $((2 * 65536 * 4 * 2))
	[[ $output =~ custom\ +64k\ +4\ +2\  ]] || fail "no result line"
}

# run_mckey SENDER RECEIVER: the receiver exits once it has every message.
# Only IPv4, because the kernel's rdma_cm refuses IPv6 groups on any RoCEv2 device.
run_mckey() {
	local group=239.1.2.3
	local common=(mckey -m "$group" -C 10 -S 1000)
	local server=("${common[@]}" -b "${address[${2}4]}")
	local client=("${common[@]}" -b "${address[${1}4]}" -s)
	local before after

	mapfile -t before < <(link_bytes "$2")
	on "$2" timeout "$limit" "${server[@]}" >"$scratch/server" 2>&1 &
	eventually has_joined "$2"
	on "$1" timeout "$limit" "${client[@]}"
	wait $! || fail "the receiver failed: $(<"$scratch/server")"
	contains "$(<"$scratch/server")" "data transfers complete"
	mapfile -t after < <(link_bytes "$2")
	at_least $((after[0] - before[0])) 10000 "bytes received on the link"
}

has_joined() { [[ $(on "$1" ip maddress show dev "${netdev[$1]}") == *" $group"* ]]; }

# run_qperf CLIENT SERVER: on RoCE it can connect only through rdma_cm, and so only RC.
run_qperf() {
	local tests=(rc_bw rc_rdma_read_bw rc_rdma_write_lat ver_rc_compare_swap ver_rc_fetch_add) test
	local server=(qperf -lp "$port")
	local client=(qperf -lp "$port" "${address[${2}4]}" -cm1 -t 1 "${tests[@]}" quit)

	converse "$1" "$2" tcp_listens $((2 * 65536))
	for test in "${tests[@]}"; do
		[[ $output =~ $test:$'\n'\ +[a-z_]+\ +=\ +[0-9.]*[1-9] ]] || fail "no result for $test"
	done
}

# run_ucx CLIENT SERVER FAMILY TRANSPORT: an eager size, then one that needs a rendezvous.
run_ucx() {
	local settings=(env "UCX_TLS=$4") server client

	# Without this UCX takes the IPv4 GID.
	[[ $3 == 4 ]] || settings+=("UCX_IB_GID_INDEX=${gid_index[$1$3]}")
	# rc_verbs sets up its connections over UD.
	[[ $4 != rc_verbs ]] || settings[1]+=,ud_verbs:aux
	printf '%s\n' "small -t tag_lat -s 100" "large -t tag_bw -s 262144" >"$scratch/batch"
	local common=(ucx_perftest -b "$scratch/batch" -n 10 -w 1 -f -p "$port")
	server=("${settings[@]}" "UCX_NET_DEVICES=${device[$2]}:1" "${common[@]}")
	client=("${settings[@]}" "UCX_NET_DEVICES=${device[$1]}:1" "${common[@]}" "${rendezvous[$2]}")

	converse "$1" "$2" tcp_listens $((10 * 262144))
	[[ $output =~ small\ +10\ .*large\ +10\  ]] || fail "no result lines"
}

# run_fabric CLIENT SERVER PROVIDER ENDPOINT SIZE
run_fabric() {
	local common=(fi_pingpong -c -p "$3" -e "$4" -S "$5" -I 8) suffix=
	[[ $4 != dgram ]] || suffix=-dgram
	local server=("${common[@]}" -d "${device[$2]}$suffix" -B "$port")
	local client=("${common[@]}" -d "${device[$1]}$suffix" -P "$port" "${rendezvous[$2]}")

	converse "$1" "$2" tcp_listens $((2 * 8 * $5))
	[[ $output =~ \ 8\ +=8\  ]] || fail "not every message was answered"
}

# run_rxm CLIENT SERVER
# libfabric 1.17 can see its peer's disconnect before the peer's last message. It then destroys the
# QP with that completion unread, and hangs or, on rxe, crashes. So neither end hears the other go.
run_rxm() {
	local end

	for end in "$1" "$2"; do
		# To QP 1, with the attribute of a disconnect request.
		on "$end" nft -f - <<-EOF
			add table ip deaf
			add chain ip deaf input { type filter hook input priority 0; }
			add rule ip deaf input udp dport 4791 @th,104,24 1 @th,352,16 0x15 drop
		EOF
	done
	run_fabric "$1" "$2" "verbs;ofi_rxm" rdm 262144
	for end in "$1" "$2"; do
		on "$end" nft delete table ip deaf
	done
}

# run_mpi TRANSPORTS: ranks 0 and 1 on end a, 2 and 3 on end b.
run_mpi() {
	local program=build/tests/mpi/mpi-check before after

	mapfile -t before < <(link_bytes a)
	# Open MPI's defaults admit only one vendor's devices to UCX.
	exits 0 env "UCX_TLS=$1,self" timeout 120 mpirun.openmpi --allow-run-as-root --oversubscribe \
		--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any \
		-n 2 env "UCX_NET_DEVICES=${device[a]}:1" $program : \
		-n 2 env "UCX_NET_DEVICES=${device[b]}:1" $program
	echo "$output"
	equal "$(grep -c '^rank [0-3] of 4: all results right$' <<<"$output")" 4
	mapfile -t after < <(link_bytes a)
	# The ring's largest message crosses once in each direction.
	at_least $((after[0] - before[0])) $((1 << 20)) "bytes received on the link"
	at_least $((after[1] - before[1])) $((1 << 20)) "bytes sent on the link"
}

# by_rdma SENT RECEIVED COMMAND...: while it runs, end a's device must send and receive that much
# payload, and its netdev too. The netdev's counters alone would not tell RDMA from TCP.
by_rdma() {
	local sent received old new

	sent=$(counters a tx_bytes)
	received=$(counters a rx_bytes)
	mapfile -t old < <(link_bytes a)
	"${@:3}"
	mapfile -t new < <(link_bytes a)
	at_least $(($(counters a tx_bytes) - sent)) "$1" "bytes sent by the device"
	at_least $(($(counters a rx_bytes) - received)) "$2" "bytes received by the device"
	at_least $((new[1] - old[1])) "$1" "bytes sent on the link"
	at_least $((new[0] - old[0])) "$2" "bytes received on the link"
}
