#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# fio's rdma engine and QEMU's migration, between two namespaces.
# long vm 6.1: --kernel 6.1 --bare
# long vm 6.12: --kernel 6.12 --bare
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh
. tests/vm/lib/tools.sh
. tests/vm/lib/consumers.sh

bytes=$((16 << 20))
pattern=0x0123456789

# run_fio VERB: only with SEND does the server see the data, and check it.
run_fio() {
	local result='err= 0:.*io=16.0MiB'
	# A fio that waits for its peer outlasts SIGTERM.
	local common=(timeout -s KILL 50 fio --thread --ioengine=rdma "--port=$port"
		--bs=1m --size=16m)
	# fio asks for no RNR retries, so the server posts a receive for every message at the start.
	local server=("${common[@]}" --name=server --rw=read --iodepth=16)
	local client=("${common[@]}" --name=client --rw=write "--hostname=${address[b4]}" "--verb=$1")

	if [[ $1 == send ]]; then
		server+=(--verify=pattern "--verify_pattern=$pattern")
		client+=("--buffer_pattern=$pattern")
	fi
	converse a b cm_listens $bytes
	[[ $output =~ $result ]] || fail "no result from the client"
	[[ $1 != send || $(<"$scratch/server") =~ $result ]] || fail "no result from the server"
}

# monitor END COMMAND: prints the answer of that end's QEMU.
monitor() { echo "$2" | on "$1" busybox nc 127.0.0.1 4444; }

# monitor_says END COMMAND TEXT
monitor_says() { [[ $(monitor "$1" "$2" 2>&1) == *"$3"* ]]; }

# start_qemu END OPTION...
start_qemu() {
	on "$1" timeout -s KILL 120 qemu-system-x86_64 -m 64 -nodefaults -display none \
		-monitor tcp:127.0.0.1:4444,server=on,wait=off "${@:2}" &
	eventually monitor_says "$1" "info status" "VM status"
}

# run_migration on|off: the machine has random bytes at 16 MiB and runs its firmware.
run_migration() {
	local uri=rdma:${address[b4]}:$port end

	head -c $bytes /dev/urandom >"$scratch/payload"
	start_qemu b -S -incoming "$uri"
	start_qemu a -device "loader,file=$scratch/payload,addr=$bytes,force-raw=on"
	monitor_says a "info status" "VM status: running"
	monitor a "migrate_set_capability rdma-pin-all $1" >/dev/null
	monitor_says a "info migrate_capabilities" "rdma-pin-all: $1"
	monitor a "migrate -d $uri" >/dev/null
	eventually monitor_says a "info migrate" "Migration status: completed"
	eventually monitor_says b "info migrate" "Migration status: completed"
	for end in a b; do
		monitor $end "pmemsave 0 $((64 << 20)) \"$scratch/memory-$end\"" >/dev/null
	done
	equal "$(stat -c %s "$scratch/memory-b")" $((64 << 20))
	cmp "$scratch"/memory-{a,b}
	cmp -n $bytes -i 0:$bytes "$scratch"/{payload,memory-b}
	rm "$scratch"/memory-{a,b}
	monitor b cont >/dev/null
	monitor_says b "info status" "VM status: running"
	for end in a b; do
		monitor $end quit >/dev/null
	done
	wait
}

use_namespaces swroce
check_tool "fio: SEND, and the server verifies" by_rdma $bytes 0 run_fio send
check_tool "fio: WRITE" by_rdma $bytes 0 run_fio write
check_tool "fio: READ" by_rdma 0 $bytes run_fio read
check_tool "QEMU migrates, registering as it goes" by_rdma $bytes 0 run_migration off
check_tool "QEMU migrates, with all memory pinned" by_rdma $bytes 0 run_migration on
check "no packet was rejected" nothing_rejected a b
check "rmmod is clean" unloads_cleanly
finish
