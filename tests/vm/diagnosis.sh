#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# swroce why, strict mode and swroce fault. Most cases are in tests/diagnosis/.
# vm 6.12: --kernel 6.12
# long vm 6.1: --kernel 6.1
# long vm debug: --kernel debug --memory 2G --timeout 2400
# long vm kcsan: --kernel kcsan --memory 2G --timeout 3000
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh

# refused STATUS MESSAGE WORD...: for swroce fault swr0 WORD...
refused() {
	exits "$1" swroce fault swr0 "${@:3}"
	contains "$output" "$2"
}

bad_faults_change_nothing() {
	refused 2 "a fault must be completion, verb, event, port-down, drop or delay, not 'lose'" lose
	refused 2 "completion needs a value" completion
	refused 2 "or local-qp-operation, not 'retry'" completion retry
	refused 2 "or post_recv, not 'destroy_qp'" verb destroy_qp
	refused 2 "errno must be a name such as ENOMEM, not '12x'" verb reg_mr errno 12x
	refused 2 "'errno' does not go with drop" drop errno EIO
	refused 2 "delay must be a time such as 500us, 20ms or 2s, up to an hour, not '5'" delay 5
	refused 2 "probability must be from 0.000001 to 1, or such as 5%, not '5'" drop probability 5
	refused 2 "count must be a whole number from 1 to 4294967295, not '0'" drop count 0
	refused 2 "after is given twice" drop after 1 after 2
	refused 2 "seed needs a probability" drop seed 1
	refused 2 "not 'soon'" drop soon
	refused 1 "swr0: errno cannot be EPROTONOSUPPORT" verb create_qp errno EPROTONOSUPPORT
	refused 1 "swr0: a delay must be from 1us to 10s" delay 11s
	refused 1 "swr0: qp: the device has no QP of that number" drop qp 5
	refused 1 "swr0: qp does not go with a verb that names none" verb reg_mr qp 1
	refused 1 "swr0: process: there is none with that id" drop process 999999
	refused 1 "swr0: no fault has that number" clear 77
	equal "$(swroce fault)" ""
}

listed_as_typed() {
	local words="delay 1500us after 3 count 9 probability 2.5% seed 7 process rping"

	# shellcheck disable=SC2086 # one argument for each word
	swroce fault swr0 $words
	swroce fault swr1 verb reg_mr
	equal "$(swroce fault swr0 --json | jq -r '.[] | "\(.fault) \(.hits)"')" "$words 0"
	swroce fault swr0 clear "$(swroce fault swr0 --json | jq '.[0].id')"
	equal "$(swroce fault | sed 's/ [0-9]*:/:/')" \
		"swr1 fault: verb reg_mr errno ENOMEM count 1: hit 0 of 0 times"
	swroce fault swr1 clear
}

only_an_administrator_injects() {
	install -m 755 "$(command -v swroce)" /tmp/swroce
	exits 1 setpriv --reuid 1000 /tmp/swroce fault swr0 drop
	contains "$output" "not permitted"
	equal "$(swroce fault)" ""
}

followed_once() { [[ $(jq -c "select(.verb == \"$1\")" "$scratch/follow") ]]; }

# The program is unchanged, and gives up at its first failed verb.
followed_and_traced() {
	local tracing=/sys/kernel/debug/tracing follower verb

	echo 1 >$tracing/events/swroce/swroce_incident/enable
	swroce why swr0 --follow --json >"$scratch/follow" &
	follower=$!
	for verb in reg_mr create_qp; do
		swroce fault swr0 verb $verb process ibv_rc_pingpong
		exits 1 ibv_rc_pingpong -d swr0 -g "${gid_index[a4]}"
		eventually followed_once $verb
	done
	kill $follower
	equal "$(jq -r '"\(.process) \(.verb) \(.errno) \(.reason) \(.vendor_err)"' "$scratch/follow")" \
		"$(printf 'ibv_rc_pingpong %s ENOMEM injected 2\n' reg_mr create_qp)"
	equal "$(grep -c 'swroce_incident: .* reason=2 status=0 errno=12' $tracing/trace)" 2
	swroce fault swr0 clear
}

unloads_with_faults_pending() {
	swroce fault swr0 delay 10s qp 1
	timeout 1 rping -c -a "${address[b4]}" -I "${address[a4]}" || true
	swroce fault swr1 port-down for 100s
	[[ $(swroce fault swr0) != *"hit 0 "* ]]
	unloads_cleanly
}

use_veth
check "a device that has had no trouble says nothing" equal "$(swroce why; swroce why --json)" "[]"
check "a bad fault names its word and changes nothing" bad_faults_change_nothing
check "a fault is listed as it was typed" listed_as_typed
check "only an administrator injects a fault" only_an_administrator_injects
check "why --follow prints each incident once, and each is traced" followed_and_traced
gtest build/tests/diagnosis/diagnosis-test --gtest_filter='-WhyLast.*'
check "rmmod is clean while faults hold packets and a port" unloads_with_faults_pending
rdma link add swr0 type swroce netdev veth0
rdma link add swr1 type swroce netdev veth1
find_gids
gtest build/tests/diagnosis/diagnosis-test --gtest_filter='WhyLast.*'
finish
