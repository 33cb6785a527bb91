# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # links.sh and suite.sh set the variables
# Stock programs, run between two ends. Each function takes CLIENT SERVER FAMILY first.

limit=60
port=18000

# Matches a listening socket in /proc/net/tcp or tcp6.
tcp_listens() {
	on "$1" grep -qE ":$(printf %04X $port) 0+:0000 0A" /proc/net/tcp /proc/net/tcp6
}

cm_listens() { [[ $(on "$1" rdma resource show cm_id) == *LISTEN*:$port* ]]; }

# converse CLIENT SERVER READY BYTES: runs ${server[@]} and then ${client[@]}, and leaves what the
# client printed in $output. Both must succeed, and between two ends the link must carry BYTES.
converse() {
	local pid status=0 before after

	[[ $1 == "$2" ]] || mapfile -t before < <(link_bytes "$1")
	on "$2" timeout $limit "${server[@]}" >"$scratch/server" 2>&1 &
	pid=$!
	eventually "$3" "$2" && output=$(on "$1" timeout $limit "${client[@]}" 2>&1) || status=$?
	wait $pid || status=$?
	printf '%s\n' "${server[*]}" "$(<"$scratch/server")" "${client[*]}" "${output-}"
	# As it ends, rping closes its channel under its own thread, which can then exit with an error.
	[[ ${output-} != *"rdma_get_cm_event: Bad file descriptor"* ]] || status=$((status % 255))
	((status == 0)) || fail "exit status $status"

	[[ $1 != "$2" ]] || return 0
	mapfile -t after < <(link_bytes "$1")
	at_least $((after[0] - before[0])) 1 "bytes received on the link"
	at_least $((after[1] - before[1])) 1 "bytes sent on the link"
	at_least $((after[0] - before[0] + after[1] - before[1])) "$4" "bytes on the link"
}

# run_rping CLIENT SERVER FAMILY SIZE COUNT
run_rping() {
	local common=(rping -V -S "$4" -C "$5" -p "$port" -a "${address[$2$3]}")
	local server=("${common[@]}" -s) client=("${common[@]}" -c -v -I "${address[$1$3]}")

	converse "$1" "$2" cm_listens $((2 * $4 * $5)) | cut -c 1-120 | tee "$scratch/rping"
	# rping can exit with 0 after a broken connection.
	equal "$(grep -c '^ping data: rdma-ping-' "$scratch/rping")" "$5"
}

# run_pingpong CLIENT SERVER FAMILY PROGRAM SIZE COUNT [OPTION...]
run_pingpong() {
	local common=("$4" -s "$5" -n "$6" -p "$port" "${@:7}")
	local result=success
	# There, -c is the number of clients.
	[[ $4 == ibv_xsrq_pingpong ]] || common+=(-c) result="$6 iters in"
	local server=("${common[@]}" -d "${device[$2]}" -g "${gid_index[$2$3]}")
	local client=("${common[@]}" -d "${device[$1]}" -g "${gid_index[$1$3]}" "${rendezvous[$2]}")

	converse "$1" "$2" tcp_listens $((2 * $5 * $6))
	contains "$output" "$result"
	[[ $(<"$scratch/server") != *"invalid data"* ]]
}

# run_perftest CLIENT SERVER FAMILY PROGRAM SIZE COUNT [OPTION...]
run_perftest() {
	local common=("$4" -F -n "$6" -p "$port" "${@:7}")
	[[ $4 == ib_atomic_* ]] || common+=(-s "$5")
	local server=("${common[@]}" -d "${device[$2]}" -x "${gid_index[$2$3]}")
	local client=("${common[@]}" -d "${device[$1]}" -x "${gid_index[$1$3]}" "${rendezvous[$2]}")

	# Each message brings at least a BTH and an ICRC, 16 bytes.
	converse "$1" "$2" tcp_listens $((($5 + 16) * $6))
	[[ $output =~ $'\n '$5\ +$6\  ]] || fail "no result line"
}

# check_tool NAME FUNCTION ARGUMENT...: a check on a port that no earlier one has used.
check_tool() {
	port=$((port + 1))
	check "$@"
}

# check_paging_tools LABEL CLIENT SERVER FAMILY: perftest refuses atomics on demand.
check_paging_tools() {
	local ends=("$2" "$3" "$4") verb

	for verb in write read send; do
		check_tool "$1: ib_${verb}_bw --odp" \
			run_perftest "${ends[@]}" "ib_${verb}_bw" 65536 16 --odp
	done
}

# check_stock_tools LABEL CLIENT SERVER FAMILY
check_stock_tools() {
	local label="$1, IPv$4" ends=("$2" "$3" "$4") verb

	check_tool "$label: rping" run_rping "${ends[@]}" 20001 5
	check_tool "$label: ibv_rc_pingpong" run_pingpong "${ends[@]}" ibv_rc_pingpong 16384 16
	check_tool "$label: ibv_ud_pingpong" run_pingpong "${ends[@]}" ibv_ud_pingpong 2047 16
	for verb in write read send; do
		check_tool "$label: ib_${verb}_bw" run_perftest "${ends[@]}" "ib_${verb}_bw" 65536 16
		check_tool "$label: ib_${verb}_lat" run_perftest "${ends[@]}" "ib_${verb}_lat" 1001 16
	done
	check_tool "$label: ib_atomic_bw" run_perftest "${ends[@]}" ib_atomic_bw 8 64
	check_tool "$label: ib_atomic_lat" run_perftest "${ends[@]}" ib_atomic_lat 8 32
}
