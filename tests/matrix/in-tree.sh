#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Kconfig and kernel/ as a directory of Linux 6.12, by the steps in Documentation/install.md.
# host
. tests/vm/lib/suite.sh

source=$(scripts/kernel source)/source
driver=drivers/infiniband/sw/swroce
tree=$scratch/linux

kbuild() { make -s -C "$tree" -j "$(nproc)" ${llvm:+LLVM=1} "$@"; }
option() { "$tree/scripts/config" --file "$tree/.config" "$@"; }

drop_in() {
	# Links, so that the cached source stays as it is. sed -i replaces a link by a file.
	cp -rs "$source" "$tree"
	cp -r kernel "$tree/$driver"
	cp Kconfig "$tree/$driver"
	cp -r include/uapi "$tree/include"
	sed -i "\|/sw/siw/Kconfig|a source \"$driver/Kconfig\"" "$tree/drivers/infiniband/Kconfig"
	# shellcheck disable=SC2016 # for make
	sed -i '$a obj-$(CONFIG_RDMA_SWROCE) += swroce/' "$tree/drivers/infiniband/sw/Makefile"
}

# builds STATE OPTION...: in the smallest kernel that has the driver and these.
builds() {
	local state=$1 name

	shift
	kbuild tinyconfig
	option --disable IPV6
	for name in 64BIT NET INET INFINIBAND INFINIBAND_USER_ACCESS "$@"; do
		option --enable "$name"
	done
	option --set-val RDMA_SWROCE "$state"
	kbuild olddefconfig
	for name; do
		equal "$name $(option --state "$name")" "$name y"
	done
	equal "$(option --state RDMA_SWROCE)" "$state"

	kbuild prepare
	exits 0 kbuild W=1 $driver/
	equal "$output" ""
	if [[ $state == m ]]; then
		[[ -s $tree/$driver/swroce.o ]]
	else
		contains "$(ar t "$tree/$driver/built-in.a")" admin/link.o
	fi
}

with_clang() {
	llvm=yes builds m MODULES SMP IPV6 NETFILTER
	contains "$(readelf -p .comment "$tree/$driver/module.o")" clang
	exits 0 make -s -j "$(nproc)" BUILD=build/clang CC=clang CXX=clang++ provider tool
	equal "$output" ""
}

check "the files go into the tree" drop_in
check "it builds as a module" builds m MODULES SMP IPV6 NETFILTER
check "it builds into a kernel without modules, IPv6 or netfilter" builds y
check "it builds with clang, and so do the provider and the tool" with_clang
finish
