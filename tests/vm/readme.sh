#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The README's first commands, as typed, but for make test. vm/install-source runs those for a host.
# long host
. tests/vm/lib/suite.sh
. tests/vm/lib/readme.sh

first_block() {
	exits 0 bash -ec "$(readme_block 1 | grep -v '^make test')"
	contains "$output" "rdma-ping-2"
	equal "$(grep -oP 'hca_id:\s*\K.*' <<<"$output" | xargs)" "swr0 swr1 swr3"
}

check "the commands for a guest work" first_block
check "there are no others than these two blocks" equal "$(readme_block 3)" ""
finish
