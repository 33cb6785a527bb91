#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# rdma-core's own suite, as Debian ships it. It puts both ends of each case on one device.
# long vm 6.1: --kernel 6.1
# vm 6.12: --kernel 6.12
# long vm trixie: --kernel 7.3 --trixie --env ROOT=/
# long vm strict: --kernel 6.12 --strict --env STRICT=1
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh

unpacked=${ROOT-$PWD/build/unpacked}

passes() { sed -n 's/^ok //p' "$scratch/verdicts" | sort; }

passes_all_that_rxe_does() {
	local wanted

	wanted=$(grep -v '^#' tests/vm/lib/rxe-passes.txt | sort)
	equal "$(comm -23 - <(passes) <<<"$wanted")" ""
}

use_veth
echo 8 >/proc/sys/vm/nr_hugepages
cp -r "$unpacked/usr/share/doc/rdma-core/tests" "$scratch"
gunzip -r "$scratch/tests"
PYTHONPATH=$unpacked/usr/lib/python3/dist-packages /usr/bin/python3 -Bu \
	tests/vm/lib/run_upstream.py "$scratch/tests" --dev "${device[a]}" --gid "${gid_index[a4]}" |
	tee "$scratch/verdicts" || failures=$((failures + 1))

check "at least 140 cases pass" at_least "$(passes | wc -l)" 140 passes
# The list is of rdma-core 44's cases.
[[ ${ROOT-} ]] || check "every case passes that rxe passes" passes_all_that_rxe_does
check "no packet was rejected" nothing_rejected a
check "rmmod is clean" unloads_cleanly
finish
