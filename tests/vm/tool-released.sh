#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# From the last release: its links files mean the same, and reload replaces its module.
# long host
. tests/vm/lib/suite.sh

release=d36a431 old=$PWD/build/released-tool

build_release() {
	mkdir -p "$old"
	git archive $release | tar -x -C "$old"
	make -C "$old" -j "$(nproc)" tool
	"$old/scripts/build-module" "$(scripts/kernel 6.12)/build"
}

reads_files_alike() {
	local text

	while read -r text; do
		printf %b "$text" >"$scratch/links"
		equal "$(build/swroce links --json --file "$scratch/links" 2>&1 || echo failed)" \
			"$("$old/build/swroce" links --json --file "$scratch/links" 2>&1 || echo failed)"
	done <<-'EOF'
		swr0 eth0\nswr1 eth1 gso never max_window 16384 ecn 0 poll_ms 3600000\n
		\xef\xbb\xbf# caf\xe9\r\n\r\n\tswr0\teth0 # one\r\nswr1 eth1 max_window 0064#two
		swr0 eth0\r\rswr1 eth1 gso always\r
		swr0 eth0\n\xef\xbb\xbfswr1 eth1\n\x1a
		swr0\xc2\xa0eth0\nswr1 eth1 GSO never\nswr2 eth2 max_window 1.024\nswr3 eth3\nswr3 eth4
		\xff\xfes\x00
	EOF
}

if git cat-file -e $release 2>/dev/null; then
	check "the release builds" build_release
	check "its tool and this one read links files alike" reads_files_alike
	check "reload replaces its module" \
		scripts/vm --kernel 6.12 --bare -- bash tests/vm/lib/reload-released "$old"
else
	skip "the last release" "this copy has no history"
fi
finish
