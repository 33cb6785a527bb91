#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# One installation of the provider, with each libibverbs that can be fetched.
# long host
. tests/vm/lib/suite.sh
. tests/provider/lib.sh

staged=$PWD/build/tests/provider/staged
# The first and the last that conda-forge has and the provider serves, and each private ABI between.
conda_releases=(53 57 59 64 65) newest=65
libraries=()

# fetch KIND NAME
fetch() {
	local folder

	if folder=$(tests/provider/userland "$1" "$2" 2>"$scratch/errors"); then
		libraries+=("$1:$2:$folder")
	else
		skip "the libibverbs of $1 $2" "it cannot be fetched: $(head -n 1 "$scratch/errors")"
		return 1
	fi
}

build() { flock build/vm.lock make -s -j "$(nproc)" "$@"; }

# Flags like Debian's and Fedora's.
hardened_build_links() {
	local flags='-O2 -D_FORTIFY_SOURCE=3 -D_GLIBCXX_ASSERTIONS -fstack-protector-strong'

	flags+=' -fstack-clash-protection -fcf-protection -fexceptions -Werror=format-security'
	rm -rf build/hardened
	CXXFLAGS=$flags LDFLAGS='-Wl,-z,relro -Wl,-z,now -Wl,-z,pack-relative-relocs' \
		build BUILD=build/hardened provider
	contains "$(nm build/hardened/libswroce.so)" __stack_chk_fail
	grep -qa '__glibcxx_assert_fail' build/hardened/userspace/provider/slots.o
	needs_an_old_glibc build/hardened/libswroce.so
}

newer_build_suits_older_systems() {
	build trixie-amd64 GOALS=provider
	needs_an_old_glibc build/trixie-amd64/libswroce.so
}

check "it links with a distribution's flags" hardened_build_links
check "built on Debian 13, it needs no newer glibc" newer_build_suits_older_systems
check "it installs" stage "$staged"
check "the verbs tests build" build build/tests/verbs/verbs-test
for suite in bullseye trixie sid; do
	fetch debian $suite || true
done
for release in 28 "${conda_releases[@]}"; do
	fetch conda "$release" || true
done

options=()
if [[ ${libraries[-1]-} == conda:$newest:* ]]; then
	program=build/conda-$newest/tests/provider/wr-calls-test
	options=(--env "NEWEST_WR_CALLS=$program")
	check "a program builds with the newest headers" \
		build BUILD=build/conda-$newest IBVERBS_PREFIX="${libraries[-1]#*:*:}" "$program"
fi

status=0
scripts/vm --kernel 6.12 --timeout 900 "${options[@]}" -- \
	bash tests/provider/with-libraries "$staged" "${libraries[@]}" | grep -vx 'done' || status=$?
check "the guest's suite ends well" equal $status 0
finish
