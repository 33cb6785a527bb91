# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # suite.sh sets the variables
# For suites that run under scripts/vm --nodes.

listens() { [[ $(on "$1" rdma resource show cm_id) == *LISTEN* ]]; }

# switched NODE packets-from|bytes-from|packets-to|bytes-to: what the switch has counted.
switched() {
	wire show "$1" | awk -v name="${2^^}" '
		NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; next }
		{ print $column[name] }'
}

# counter NODE NAME: of its device.
counter() {
	local folder=/sys/class/infiniband/swr${1#node}/ports/1/hw_counters

	on "$1" sh -c "echo 0 >$folder/lifespan; cat $folder/$2"
}

# rping_between CLIENT SERVER [COUNT]: with 60,000 bytes each way in a round.
rping_between() {
	local common=(rping -V -S 60000 -C "${3-2}" -a "$2")

	on "$2" timeout 60 "${common[@]}" -s &>/dev/null &
	eventually listens "$2"
	# rping's exit status says nothing of a broken connection.
	on "$1" timeout 60 "${common[@]}" -c -v >"$scratch/rping" || true
	wait $! || true
	equal "$(grep -c '^ping data: rdma-ping-' "$scratch/rping")" "${3-2}"
}
