#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# On-demand paging between rxe (end a), which has it in newer kernels, and swroce (end b).
# long vm 7.3: --kernel 7.3 --trixie --bare
. tests/vm/lib/suite.sh
. tests/vm/lib/links.sh
. tests/vm/lib/tools.sh

use_namespaces rxe
check_paging_tools "swroce calls rxe" b a 4
check_paging_tools "rxe calls swroce" a b 4
# As the server rxe fails its own check of the data, also with rxe as the client.
check_tool "rxe calls swroce: ibv_rc_pingpong -o" run_pingpong a b 4 ibv_rc_pingpong 16384 16 -o
check "each of the seven runs met an absent page" at_least "$(counters b page_faults)" 7 "page faults"
check "no packet was rejected" nothing_rejected b
check "rmmod is clean" unloads_cleanly
finish
