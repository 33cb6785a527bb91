#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Podman runs rping between unchanged images of Debian 12 and 13, through the spec of swroce cdi.
# long host
. tests/vm/lib/suite.sh
. tests/provider/lib.sh

staged=$PWD/build/tests/provider/staged-for-podman

make_images() {
	tests/provider/userland image bookworm
	tests/provider/userland image trixie
}

if ((EUID)); then
	skip "podman" "making its images takes root"
	finish
	exit
fi
check "the images are made" make_images
check "the provider installs" stage "$staged"
if ((failures == 0)); then
	mapfile -t images < <(make_images)
	status=0
	scripts/vm --kernel 6.12 --bare --timeout 600 -- \
		bash tests/provider/with-podman "$staged" "${images[@]}" | grep -vx 'done' || status=$?
	check "the guest's suite ends well" equal $status 0
fi
finish
