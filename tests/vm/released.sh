#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The last release's provider works with this module, and its module with this provider.
# long host
. tests/vm/lib/suite.sh

release=d36a431 old=$PWD/build/released

build_release() {
	rm -rf "$old"
	mkdir -p "$old"
	git archive $release | tar -x -C "$old"
	make -C "$old" -j "$(nproc)" provider
	"$old/scripts/build-module" "$(scripts/kernel 6.12)/build"
}

# mixed provider|module: which of the two is the release's.
mixed() { scripts/vm --kernel 6.12 --bare -- bash tests/vm/lib/mixed-releases "$1" "$old"; }

if git cat-file -e $release 2>/dev/null; then
	check "the release builds" build_release
	check "its provider works with this module" mixed provider
	check "its module works with this provider" mixed module
else
	skip "the last release" "this copy has no history"
fi
finish
