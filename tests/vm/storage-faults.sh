#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# NVMe over Fabrics, strict at both ends, keeps its data whole through injected faults.
# long vm 6.12: --kernel 6.12 --strict
# long vm debug: --kernel debug --memory 2G --strict --timeout 1800
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh

storage=tests/vm/lib/storage

reconnects() { dmesg | grep -c 'nvme0: Successfully reconnected' || true; }

sum_of() { dd "if=$1" iflag=direct bs=1M status=none | cksum; }

verifies() {
	$storage write_and_verify /dev/nvme0n1
	equal "$(sum_of /dev/nvme0n1)" "$(sum_of /dev/ram0)"
}

# survives RECONNECTS END FAULT...: the fault hits while fio runs.
survives() {
	local before hits

	before=$(reconnects)
	swroce fault "${device[$2]}" "${@:3}"
	verifies
	hits=$(swroce fault "${device[$2]}" --json | jq '.[0].hits')
	swroce fault "${device[$2]}" clear
	at_least "$hits" 1 hits
	at_least $(($(reconnects) - before)) "$1" reconnects
}

reconnects_after_a_failed_verb() {
	swroce fault swr0 verb create_qp process nvme_rdma
	survives 1 a event qp-fatal after 40
	contains "$(swroce why swr0)" "[nvme_rdma]: create_qp failed with ENOMEM: fault"
}

no_kernel_address_is_told() {
	equal "$(swroce why --json | jq '[.[] | select(.pid == null)] | length > 0')" true
	equal "$(swroce why --json | jq -c '[.[] | select(.pid == null) | .wr_id // .address // empty]')" "[]"
}

use_veth
$storage nvme_serve "${address[b4]}"
$storage nvme_connect "${address[b4]}" --host-traddr "${address[a4]}" --reconnect-delay 1
check "with no fault" verifies
check "strict mode has nothing to say of it" equal "$(swroce why)" ""
check "the host's retries run out" survives 1 a completion retry-exceeded after 150
check "the target is denied access" survives 1 b completion remote-access after 200
check "a QP fails, and then the first try to replace it" reconnects_after_a_failed_verb
check "the host's CQ has an error" survives 1 a event cq-error after 40
check "the port flaps for longer than the retries last" survives 1 a port-down for 9s after 100
check "packets are lost" survives 0 b drop probability 1% seed 1
check "no kernel address is told" no_kernel_address_is_told
$storage nvme_disconnect
$storage nvme_stop
check "rmmod is clean" unloads_cleanly
finish
