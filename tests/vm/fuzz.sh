#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The targets of tests/fuzz/: a short run from a fixed seed, or with FUZZ_SECONDS a long one that
# keeps its corpus. A failing input is saved beside the target, which replays it if given the file.
# host
. tests/vm/lib/suite.sh

fuzz() {
	local options=(-seed=1 -runs=40000)

	if [[ ${FUZZ_SECONDS-} ]]; then
		mkdir -p "$1.corpus"
		options=("-max_total_time=$FUZZ_SECONDS" "$1.corpus")
	fi
	"$1" -max_len=1024 -len_control=0 -timeout=60 "-artifact_prefix=$1-" "${options[@]}"
}

for source in tests/fuzz/*.cpp; do
	check "$(basename "$source" .cpp)" fuzz "build/${source%.cpp}"
done
finish
