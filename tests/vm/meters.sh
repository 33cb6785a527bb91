#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The two meters of make bench work, and so do their profiles. The first run compiles a kernel.
# long host
. tests/vm/lib/suite.sh

# profiles PART
profiles() {
	local output

	output=$(tests/bench/run --parts "$1" --rows write-64k --drivers rxe swroce --profile \
		--json "$scratch/json" --plots "$scratch")
	contains "$output" "| write-64k "
	contains "$output" "[rdma_rxe]"
	contains "$output" "swr_crc_gather"
}

check "the count meter gives a profile by function" profiles cost
check "the native meter gives a profile by function" profiles native
finish
