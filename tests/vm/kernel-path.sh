#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# scripts/vm --kernel PATH. vm/hosts has a kernel that a distribution installed.
# long host
. tests/vm/lib/suite.sh

# boots PATH RELEASE
boots() {
	exits 0 scripts/vm --kernel "$1" -- sh -c 'uname -r; modinfo -F vermagic swroce; ibv_devinfo'
	contains "$output" "$2"$'\n'"$2 "
	contains "$output" PORT_ACTIVE
}

built_tree() {
	local folder

	folder=$(scripts/kernel debug)
	boots "$folder/build" "$(<"$folder/release")"
}

# Laid out as a package is, and then with one thing after another missing.
unpacked_image() {
	local folder release modules image=$scratch/root/boot/kernel

	folder=$(scripts/kernel 6.1)
	release=$(<"$folder/release")
	modules=$scratch/root/lib/modules/$release
	mkdir -p "$scratch"/root/{boot,lib/modules}
	cp "$folder/vmlinuz" "$image"
	cp -rs "$folder/lib/modules/$release" "$modules"
	ln -s "$folder/build" "$modules"
	boots "$image" "$release"

	rm "$modules"/kernel/fs/9p/9p.ko
	exits 125 scripts/vm --kernel "$image" -- true
	contains "$output" "lacks modules that the guest needs: 9p"
	rm "$modules/build"
	exits 125 scripts/vm --kernel "$image" -- true
	contains "$output" "the headers of Linux $release are not in"
	rm -r "$modules"
	exits 125 scripts/vm --kernel "$image" -- true
	contains "$output" "the modules of $image are not in"
}

check "a built tree boots, with a module to match" built_tree
check "so does an image, and what it lacks is named" unpacked_image
finish
