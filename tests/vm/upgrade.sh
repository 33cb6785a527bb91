#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# From the last release's packages to these, on a clean Debian system with NVMe-oF mounted.
# long host
. tests/vm/lib/suite.sh
. tests/vm/lib/debian.sh

release=d36a431

if ! git cat-file -e $release 2>/dev/null; then
	skip "the last release" "this copy has no history"
	finish
	exit
fi
use_debian
mkdir "$scratch/old" "$share/released"
git archive $release | tar -x -C "$scratch/old"
make -s -C "$scratch/old" -j "$(nproc)" deb >&2
make -s deb >&2
kernel=$(scripts/kernel 6.1)
for tree in "$scratch/old" .; do
	"$tree/scripts/build-module" "$kernel/build" >&2
	version=$(dpkg-deb --field "$tree"/build/swroce-dkms_*.deb Version)
	strip --strip-debug -o "$share/swroce-$version.ko" "$tree/build/$(<"$kernel/release")/swroce.ko"
done
cp "$scratch"/old/build/*.deb "$share/released"
cp build/swroce{,-dkms}_*.deb tests/vm/lib/storage "$share"
boot upgrade_packages
boot after_upgrading
finish
