# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# What the suites of the swroce tool share.

PARAMETERS=/sys/module/swroce/parameters

# json_says ASSERTION: of "it", the JSON on standard input.
json_says() {
	/usr/bin/python3 -S -c "import json, sys; it = json.loads(sys.stdin.buffer.read().decode())
assert ($1), it"
}

# link_in NAMESPACE DEVICE ADDRESS: makes all three, with a dummy eth0.
link_in() {
	ip netns add "$1"
	ip -n "$1" -batch - <<<$'link set lo up\nlink add eth0 up type dummy\n'"address add $3/24 dev eth0"
	ip netns exec "$1" rdma link add "$2" type swroce netdev eth0
}

# listens OWNER
listens() { [[ $(rdma resource show cm_id) == *LISTEN*"$1"* ]]; }

# Differs each time that the module is loaded.
module_instance() { stat -c %i /sys/module/swroce; }

# state [NAMESPACE...]: what a reload must keep, here and in those.
state() {
	local name

	grep -r . $PARAMETERS | sort
	for name in "" "$@"; do
		${name:+ip netns exec "$name"} sh -c 'swroce set; rdma link | sort
			grep . /sys/class/infiniband/*/node_desc
			ibv_devinfo -v | grep -E "hca_id|max_qp_rd_atom" | paste - - | sort'
	done
}
