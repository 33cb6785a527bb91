#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The provider as a file: what it needs of a system, and what is installed and removed.
# host
. tests/vm/lib/suite.sh
. tests/provider/lib.sh

has_no_private_version() {
	exits 0 readelf -V build/libswroce.so
	equal "$(grep -oE 'IBVERBS_[0-9A-Z_.]+' <<<"$output" | sort -u | xargs)" "IBVERBS_1.1 IBVERBS_1.6"
	equal "$(nm -D --defined-only build/libswroce.so)" ""
}

each_served_abi_has_a_name() {
	local stem abi count=0

	stage "$scratch/root"
	stem=$(sed -n 's/^driver //p' "$scratch/root/etc/libibverbs.d/swroce.driver")
	for abi in $(nm -D build/libswroce.so | sed -n 's/.* verbs_register_driver_//p'); do
		cmp build/libswroce.so "$scratch/root$stem-rdmav$abi.so"
		cmp build/libswroce.so "build/libswroce-rdmav$abi.so"
		count=$((count + 1))
	done
	at_least $count 5 "private ABIs"
}

speaks_only_to_an_unknown_library() {
	local load=(env LD_PRELOAD="$PWD/build/libswroce.so")

	exits 0 "${load[@]}" true
	equal "$output" ""
	make_future_library "$scratch"
	exits 0 "${load[@]}" LD_LIBRARY_PATH="$scratch" true
	equal "$output" "swroce: this libibverbs is newer than the provider, so it lists no swroce device; \
a newer swroce is needed"
}

uninstall_leaves_no_file() {
	stage "$scratch/root"
	make -s uninstall-provider DESTDIR="$scratch/root"
	equal "$(find "$scratch/root" ! -type d)" ""
}

check "it needs libibverbs and glibc 2.17, and nothing else" needs_an_old_glibc build/libswroce.so
check "it is tied to no private ABI, and exports nothing" has_no_private_version
check "it is installed under the name of each ABI that it serves" each_served_abi_has_a_name
check "it loads into an unknown library, and says one line" speaks_only_to_an_unknown_library
check "uninstall-provider leaves no file" uninstall_leaves_no_file
finish
