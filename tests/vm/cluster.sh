#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Real jobs across four nodes, started as Documentation/cluster.md says.
# long vm 4: --nodes 4 --memory 2G --timeout 1200
. tests/vm/lib/suite.sh
. tests/vm/lib/nodes.sh

nodes=(node{1..4})
storage=tests/vm/lib/storage

# crossing BYTES NODE... -- COMMAND...: the switch counts that many each way for each node, and so
# does its device, which tells RDMA from TCP.
crossing() {
	local least=$1 node count now
	local -A before

	shift
	for (( ; ; )); do
		[[ $1 != -- ]] || break
		before[$1]="$(switched "$1" bytes-from) $(switched "$1" bytes-to) $(counter "$1" tx_bytes)"
		shift
	done
	"${@:2}"
	for node in "${!before[@]}"; do
		read -ra count <<<"${before[$node]}"
		now=("$(switched "$node" bytes-from)" "$(switched "$node" bytes-to)")
		at_least $((now[0] - count[0])) "$least" "bytes from $node"
		at_least $((now[1] - count[1])) "$least" "bytes to $node"
		at_least $(($(counter "$node" tx_bytes) - count[2])) "$least" "bytes from $node's device"
	done
}

all_right() { equal "$(grep -c '^rank [0-3] of 4: all results right$' <<<"$output")" 4; }

mpi() {
	exits 0 timeout 300 mpirun build/tests/mpi/mpi-check
	all_right
}

gloo() {
	local rank pids=() pid

	mkdir "$scratch/store"
	for rank in 0 1 2 3; do
		on "${nodes[rank]}" timeout 300 build/tests/gloo/gloo-check $rank 4 "$scratch/store" \
			&>"$scratch/rank$rank" &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		wait "$pid" || fail "$(cat "$scratch"/rank?)"
	done
	output=$(cat "$scratch"/rank?)
	all_right
}

has_sent() { (($(switched "$1" bytes-from) > $2)); }
qp_failures() { echo $(($(counter node1 qp_failures) + $(counter node2 qp_failures))); }
more_failures_than() { (($(qp_failures) > $1)); }

# node2 loses its connection in the middle of its write, while the other two go on.
nfs() {
	local node writer sent failures

	head -c 8M /dev/urandom >"$scratch/data"
	$storage nfs_serve
	for node in "${nodes[@]:1}"; do
		on "$node" $storage nfs_mount 192.0.2.1
	done
	# The first file waits for the server's grace period.
	on node2 touch /run/mount-point/node2

	wire shape node2 10mbit
	sent=$(switched node2 bytes-from)
	on node2 timeout 600 dd if="$scratch/data" of=/run/mount-point/node2 bs=256k oflag=direct &
	writer=$!
	eventually has_sent node2 $((sent + 500000))
	failures=$(qp_failures)
	wire cut node2
	for node in node3 node4; do
		on $node dd if="$scratch/data" of=/run/mount-point/$node bs=256k oflag=direct
	done
	eventually more_failures_than "$failures"
	kill -0 $writer
	wire heal node2
	wait $writer

	for node in "${nodes[@]:1}"; do
		cmp "$scratch/data" "/run/export/$node"
		on "$node" dd if=/run/mount-point/node2 bs=256k iflag=direct | cmp - "$scratch/data"
		on "$node" umount /run/mount-point
	done
}

check "an Open MPI job has a rank on each node" crossing $((1 << 20)) "${nodes[@]}" -- mpi
check "Gloo's allreduce" crossing $((1 << 20)) "${nodes[@]}" -- gloo
check "NFS keeps its data through a cut and a heal" crossing $((8 << 20)) "${nodes[@]}" -- nfs
finish
