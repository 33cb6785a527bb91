#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# usage: cell.sh KERNEL bookworm|trixie|conda
# Builds for one kernel and one libibverbs, and runs in-guest with them.
# host 6.1+44: 6.1 bookworm
# host 6.12+44: 6.12 bookworm
# host 6.12+conda: 6.12 conda
# host 6.12-cloud+44: 6.12-cloud bookworm
# host sid+44: sid bookworm
# host 7.3+56: 7.3 trixie
# host 6.12-arm64+56: 6.12-arm64 trixie
# host 7.3-arm64+56: 7.3-arm64 trixie
. tests/vm/lib/suite.sh

kernel=$1 userland=$2 architecture=amd64
[[ $kernel != *-arm64 ]] || architecture=arm64
conda=${SWROCE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/swroce}/conda-rdma-core

# quietly COMMAND...: it succeeds, and warns of nothing.
quietly() {
	exits 0 "$@"
	! grep -i 'warning:' <<<"$output" || fail "there were warnings"
}

build_module() {
	local folder

	folder=$(scripts/kernel "$kernel")
	# Or the next run would find nothing to compile, and so no warning.
	trap 'rm -rf "build/$(<"$folder/release")"' ERR
	quietly scripts/build-module "$folder/build" W=1 KCFLAGS=-Werror
}

fetch_conda() {
	[[ ! -e $conda/complete ]] || return 0
	rm -rf "$conda"
	micromamba create -q -y -p "$conda" --override-channels -c conda-forge rdma-core
	touch "$conda/complete"
}

# in_guest OPTION... -- SUITE ARGUMENT...: its checks count as ours.
in_guest() {
	local status=0

	scripts/vm --kernel "$kernel" --timeout 1200 "$@" | tee "$scratch/guest" | grep -vx 'done' ||
		status=$?
	check "the guest's suite ends well" equal "$status $(tail -n 1 "$scratch/guest")" "0 done"
}

icrcs_are_right() {
	local kind

	exits 0 /usr/bin/python3 -B tests/vm/lib/check_icrc.py "$scratch/pcap"
	for kind in IPv{4,6}" opcode "{0x{01,07,0e,11,64},".* pad "{0..3}}; do
		grep -q "^$kind" <<<"$output" || fail "no $kind in: $output"
	done
}

case $userland in
bookworm)
	build=build goals=(matrix-programs) options=() version=44
	;;
trixie)
	build=build/trixie-$architecture options=(--trixie) version=56
	goals=("trixie-$architecture" GOALS=matrix-programs)
	[[ $architecture != arm64 ]] || goals[1]+=" $build/tests/matrix/crc-test"
	;;
conda)
	if [[ ! -e $conda/complete ]] && ! command -v micromamba >/dev/null; then
		skip "the newest libibverbs" "micromamba, which fetches it from conda-forge, is not installed"
		finish
		exit
	fi
	check "conda-forge has rdma-core" fetch_conda
	version=$(basename "$conda"/conda-meta/rdma-core-*.json | cut -d - -f 3 | cut -d . -f 1)
	build=build/conda-$version
	goals=("BUILD=$build" "IBVERBS_PREFIX=$conda" matrix-programs)
	options=(--env "RDMAV_DRIVERS=$PWD/$build/libswroce"
		--env "PATH=$conda/bin:$PWD/$build:/usr/sbin:/usr/bin")
	;;
esac

check "the module builds with no warning" build_module
check "the programs build for libibverbs $version with no warning" \
	quietly flock build/vm.lock make -j "$(nproc)" "${goals[@]}"
if ((failures == 0)); then
	in_guest "${options[@]}" -- bash tests/matrix/in-guest "$build" "$kernel" "$version"
	if [[ $architecture == arm64 ]]; then
		in_guest --capture "$scratch/pcap" -- bash tests/matrix/arm64-crc "$build"
		check "zlib agrees with every ICRC that was sent" icrcs_are_right
	fi
fi
finish
