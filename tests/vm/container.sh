#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The container recipe, built and run by Buildah. The base image is made here, so no registry is asked.
# long host
. tests/vm/lib/suite.sh

buildah() { BUILDAH_ISOLATION=chroot command buildah --root "$scratch/storage" --runroot "$scratch/run" \
	--storage-driver vfs "$@"; }

recipe() {
	local container

	mmdebstrap --quiet --variant=minbase trixie "$scratch/base.tar" \
		"$(. scripts/lib.sh && debian_sources trixie)"
	container=$(buildah from scratch)
	buildah add --quiet "$container" "$scratch/base.tar" /
	buildah commit --quiet --rm "$container" debian:13
	buildah build --pull-never -t swroce-vm -f scripts/packaging/Containerfile .

	mkdir -m 777 "$scratch/work"
	container=$(buildah from --pull-never swroce-vm)
	exits 0 buildah run -v "$scratch/work:/work" --user 4242 "$container" \
		swroce-vm -- sh -c 'ibv_devinfo >devices'
	equal "$output" ""
	equal "$(grep -c PORT_ACTIVE "$scratch/work/devices")" 2
}

if ((EUID)); then
	skip "the container recipe" "making its base image takes root"
else
	check "the image builds, and boots a guest for any user with nothing more to fetch" recipe
fi
finish
